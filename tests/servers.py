"""Real Kafka and Redis for the tests, through deploy/local.sh, and other versions of programs."""

import fcntl
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import weakref
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PROGRAMS = {"kafka": ["java", "mvn"], "redis": ["redis-server"]}
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "streamterm"
# The oldest that conda-forge has.
VERSIONS = {"old_redis": "redis-server=6.2.5", "valkey": "valkey-server=9.0.3"}


def missing(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def eventually(condition, seconds=90):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return value


@contextmanager
def exclusive(name):
    """Keeps the tests' other processes from something that they share, such as a download."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@exclusive("conda")
def installed(package):
    """The folder of a package from conda-forge, such as `sqlite=3.22.0`. It is fetched once."""
    folder = CACHE / package.replace("=", "-")
    if not (folder / ".complete").exists():
        if not shutil.which("micromamba"):
            missing(f"{package} needs micromamba, which is not installed")
        shutil.rmtree(folder, ignore_errors=True)
        command = ["micromamba", "create", "-qy", "--override-channels", "-c", "conda-forge"]
        if subprocess.run([*command, "-p", folder, package], check=False).returncode:
            missing(f"micromamba could not fetch {package}")
        (folder / ".complete").touch()
    return folder


class Server:
    def __init__(self, name, folder, version=None):
        self.name, self.folder, self.env = (
            name,
            folder,
            os.environ | {"XDG_CACHE_HOME": str(CACHE.parent)},
        )
        if package := VERSIONS.get(version):
            self.env["REDIS_SERVER"] = str(installed(package) / "bin" / package.partition("=")[0])
        for program in PROGRAMS[name]:
            if not shutil.which(program):
                missing(f"{name} needs {program}, which is not installed")
        self._script("init")
        self.ports = [int(port) for port in (folder / "ports").read_text().split()]
        self.port = self.ports[0 if name == "kafka" else 2]
        self._reserve_ports()
        if name == "kafka":
            with exclusive("maven"):
                self._jars = self._script("jars").strip()

    def configure(self, *lines):
        name = "kafka.properties" if self.name == "kafka" else "redis.conf"
        with (self.folder / name).open("a") as settings:
            settings.writelines(f"{line}\n" for line in lines)
        return self

    def add_plugin(self, source):
        if not shutil.which("javac"):
            missing("a plugin for Kafka needs javac, which is not installed")
        subprocess.run(
            ["javac", "-cp", f"{self._jars}/*", "-d", self.folder / "plugins", source], check=True
        )

    def up(self):
        self.address = self._script("up").strip().partition("=")[2]
        return self

    def down(self):
        self._script("down")

    def kill(self):
        os.kill(int((self.folder / f"{self.name}.pid").read_text()), signal.SIGKILL)
        self.down()

    def _reserve_ports(self):
        """So that no other test is given one of them while this server is starting, or is down."""
        if sys.platform == "linux":  # where a server can still listen on a port that is so held
            for port in self.ports:
                held = socket.socket()
                held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                held.bind(("127.0.0.1", port))
                weakref.finalize(self, held.close)

    def _script(self, verb):
        command = [ROOT / "deploy/local.sh", verb, self.folder, self.name]
        done = subprocess.run(command, capture_output=True, text=True, check=False, env=self.env)
        if "could not fetch" in done.stderr:
            missing("Maven could not fetch Kafka")
        assert done.returncode == 0, done.stderr
        return done.stdout
