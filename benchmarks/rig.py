"""Servers, corpora and measuring, for all the benchmarks."""

import gc
import gzip
import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import redis

from streamterm import Monitor
from streamterm.sources.records import to_document

LOCAL = Path(__file__).parent.parent / "deploy/local.sh"
CHINESE = "chinanews-2023"
MB = 1e6


class Rig(ExitStack):
    def __init__(self, corpora, released=None):
        super().__init__()
        gc.set_threshold(100_000)  # as the command does, and for the baselines too
        self.corpora, self._namespaces = corpora.absolute(), count()
        self.released = released and [released.absolute()]
        self.folder = Path(self.enter_context(TemporaryDirectory()))
        self.callback(subprocess.run, [LOCAL, "down", self.folder], check=True)
        exports = subprocess.check_output([LOCAL, "up", self.folder], text=True)
        self.kafka, self.store = (line.partition("=")[2] for line in exports.splitlines())
        self.redis = redis.from_url(self.store)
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

    def start(self, settings, *arguments, command=None):
        """The real command, which is stopped when the run ends."""
        process = psutil.Popen(
            [*(command or [sys.executable, "-m", "streamterm"]), *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | {f"STREAMTERM_{name.upper()}": v for name, v in settings.items()},
            stdout=subprocess.DEVNULL,
            stderr=self.log,
        )
        self.callback(stop, process)
        return process

    def run(self, settings, *arguments):
        """The seconds that the real command takes."""
        began = time.perf_counter()
        process = self.start(settings, *arguments)
        process.communicate()
        if process.returncode:
            raise SystemExit(f"streamterm {arguments} failed")
        return time.perf_counter() - began

    def cpu(self, work):
        """The CPU seconds that `work` takes, in this process and in Redis."""

        def used():
            server = self.redis.info("cpu")
            return time.process_time() + server["used_cpu_sys"] + server["used_cpu_user"]

        before = used()
        work()
        return used() - before

    def redis_memory(self):
        return self.redis.info("memory")["used_memory"]


def take(monitor: Monitor, records):
    """Count records, or send them to Kafka, with no scoring."""
    return monitor.intake.take(to_document(record, monitor.settings) for record in records)


def text_of(record):
    return f"{record.get('title', '')}\n{record['text']}"


def stop(process):
    if process.poll() is None:
        process.terminate()
    process.wait()


def report(what, figure):
    print(f"  {what:66}{figure}", flush=True)
