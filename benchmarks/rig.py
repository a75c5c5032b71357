"""Servers, corpora and measuring, for all the benchmarks."""

import gc
import gzip
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil
import redis
import urllib3
from more_itertools import always_iterable

from streamterm import Monitor
from streamterm.cli import WRONG_USAGE
from streamterm.sources.records import to_document

HERE = Path(__file__).parent
LOCAL = HERE.parent / "deploy/local.sh"
CHINESE = "chinanews-2023"
MB = 1e6
OURS = [sys.executable, "-m", "streamterm"]


class Cost(NamedTuple):
    seconds: float
    """Of CPU time."""
    memory: float | None = None
    """The peak of the largest process, in bytes."""


class Rig(ExitStack):
    def __init__(self, corpora, released=None, opensearch=None):
        super().__init__()
        gc.set_threshold(100_000)  # as the command does, and for the baselines too
        self.corpora, self._namespaces = corpora.absolute(), count()
        self.released, self.opensearch = released and [released.absolute()], opensearch
        self.versions = [OURS, self.released] if released else [OURS]
        self.folder = Path(self.enter_context(TemporaryDirectory()))
        self.callback(subprocess.run, [LOCAL, "down", self.folder], check=True)
        exports = subprocess.check_output([LOCAL, "up", self.folder], text=True)
        self.kafka, self.store = (line.partition("=")[2] for line in exports.splitlines())
        os.environ["XDG_CACHE_HOME"] = str(self.folder)  # where the index of a Redis store goes
        self.redis = redis.from_url(self.store, socket_timeout=None)  # baselines block it for long
        self.log = self.enter_context((self.folder / "streamterm.log").open("a"))
        self.records = cache(self._records)

    def path(self, corpus):
        return self.corpora / corpus / "docs.jsonl.gz"

    def _records(self, corpus):
        """In order of time, as a stream would bring them."""
        with gzip.open(self.path(corpus)) as lines:
            return sorted(map(json.loads, lines), key=lambda record: record.get("time", ""))

    def fresh(self, *, kafka=False, **settings):
        """Settings for a new namespace in an empty Redis."""
        self.redis.flushall()
        namespace = f"bench{next(self._namespaces)}"
        usual = {"store": self.store, "namespace": namespace, "timezone": "Asia/Shanghai"}
        return usual | ({"kafka": self.kafka} if kafka else {}) | settings

    def write(self, name, records):
        """Return a new file of JSON lines."""
        with (path := self.folder / f"{name}.jsonl").open("w") as file:
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        return path

    def start(self, settings, *arguments, command=None, stdout=subprocess.DEVNULL):
        """The real command, which is stopped when the run ends."""
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not (name == "PYTHONPATH" and self._is_released(command))
        }
        process = psutil.Popen(
            list(map(str, [*(command or OURS), *arguments])),
            cwd=self.folder,
            env=inherited | {f"STREAMTERM_{name.upper()}": v for name, v in settings.items()},
            stdout=stdout,
            stderr=self.log,
        )
        self.callback(stop, process)
        return process

    def output(self, settings, *arguments, command=None):
        """Return what a command prints, or None if it does not know its arguments."""
        process = self.start(settings, *arguments, command=command, stdout=subprocess.PIPE)
        printed, _ = process.communicate()
        if process.returncode == WRONG_USAGE and self._is_released(command):
            return None
        if process.returncode:
            sys.exit(f"{arguments} failed: {self.last_lines()}")
        return printed.decode()

    def last_lines(self):
        return Path(self.log.name).read_text()[-4000:]

    def cost(self, settings, *arguments, command=None):
        """Return what a command costs, with its workers and Redis, or None if there is none."""
        measured = [sys.executable, "-I", HERE / "usage.py", *(command or OURS)]
        before = self.redis_cpu()
        if (printed := self.output(settings, *arguments, command=measured)) is None:
            return None
        seconds, memory = map(float, printed.split())
        in_redis = self.redis_cpu() - before if settings["store"] == self.store else 0
        return Cost(seconds + in_redis, memory)

    def cpu(self, work):
        """The CPU seconds that `work` takes, in this process and in Redis."""
        before = time.process_time() + self.redis_cpu()
        work()
        return time.process_time() + self.redis_cpu() - before

    def _is_released(self, command):
        folders = {Path(word).parent for word in command or ()}
        return bool(self.released) and self.released[0].parent in folders

    def redis_cpu(self):
        server = self.redis.info("cpu")
        return server["used_cpu_sys"] + server["used_cpu_user"]

    def redis_memory(self):
        return self.redis.info("memory")["used_memory"]


@contextmanager
def serving(rig, settings, command=None):
    """Run `serve`, and lend its process and a function that gets a route with some parameters."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = rig.start(settings, "serve", "--port", port, command=command)
    pool = urllib3.HTTPConnectionPool("127.0.0.1", port, timeout=3600)
    pool.request("GET", "/", retries=urllib3.Retry(200, backoff_factor=0.1, backoff_max=0.2))
    yield server, lambda route, **fields: pool.request("GET", route, fields=_pairs(fields))
    stop(server)


def until_idle(process):
    """Wait until a process has done what it does in the background, such as indexing."""
    while process.cpu_percent(interval=6) > 15:
        pass


def _pairs(fields):
    return [(name, one) for name, values in fields.items() for one in always_iterable(values)]


def take(monitor: Monitor, records):
    """Count records, or send them to Kafka, with no scoring."""
    return monitor.ingester.take(to_document(record, monitor.settings) for record in records)


def text_of(record):
    return f"{record.get('title', '')}\n{record['text']}"


def stop(process):
    if process.poll() is None:
        process.terminate()
    process.wait()


def report(what, figure):
    print(f"  {what:66}{figure}", flush=True)


def compare(what, ours, theirs=None):
    """Print one cost, and beside it the release's and the ratio of their times."""

    def shown(cost):
        memory = f"{cost.memory / MB:,.0f} MB" if cost.memory else ""
        return f"{cost.seconds:8.3f} s {memory:>8}"

    ratio = theirs and ours.seconds and f"{theirs.seconds / ours.seconds:7.1f} times as fast"
    report(what, f"{shown(ours)} | {shown(theirs)} {ratio or ''}" if theirs else shown(ours))
