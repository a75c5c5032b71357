"""Real Kafka and Redis for the tests, through deploy/local.sh."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PROGRAMS = {"kafka": ["java", "mvn"], "redis": ["redis-server"]}


def missing(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def eventually(condition, seconds=90):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return value


class Server:
    def __init__(self, name, folder):
        self.name, self.folder = name, folder
        for program in PROGRAMS[name]:
            if not shutil.which(program):
                missing(f"{name} needs {program}, which is not installed")
        self._script("init")

    def up(self):
        self.address = self._script("up").strip().partition("=")[2]
        return self

    def down(self):
        self._script("down")

    def kill(self):
        os.kill(int((self.folder / f"{self.name}.pid").read_text()), signal.SIGKILL)
        self.down()

    def _script(self, verb):
        command = [ROOT / "deploy/local.sh", verb, self.folder, self.name]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if "could not fetch" in done.stderr:
            missing("Maven could not fetch Kafka")
        assert done.returncode == 0, done.stderr
        return done.stdout
