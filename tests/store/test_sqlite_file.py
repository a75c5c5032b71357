"""A store's file when it is read-only, raced for, deleted or replaced; and the oldest SQLite."""

import ctypes
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

from streamterm import Monitor
from streamterm.errors import Unavailable
from streamterm.store import sqlite_file
from streamterm.store.sqlite import SqliteStore
from tests.cli.records import note
from tests.servers import ROOT, installed
from tests.shell import Shell, get

FORMAT_1 = Path(__file__).with_name("format-1") / "sqlite.db"
PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1


class Reader(Shell):
    """Its commands obey the modes of files, even if the tests run as root."""

    def start(self, *arguments):
        prctl = ctypes.CDLL(None).prctl if os.geteuid() == 0 else lambda *_: 0
        return super().start(
            *arguments, preexec_fn=lambda: prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0)
        )


@pytest.fixture
def reader(tmp_path):
    reader = Reader(tmp_path)
    yield reader
    for process in reader.started:
        process.kill()
        process.wait()
    tmp_path.chmod(0o755)


def add(*numbers, path="streamterm.db"):
    with Monitor(store=f"sqlite:///{path}") as monitor:
        monitor.add(map(note, numbers))


def set_modes(folder, of_files=0o444, of_folder=0o555):
    for file in folder.iterdir():
        file.chmod(of_files)
    folder.chmod(of_folder)


@pytest.mark.parametrize("modes", [(0o444, 0o555), (0o644, 0o555), (0o444, 0o755)])
def test_a_store_that_cannot_be_written_is_read_and_left_as_it_is(reader, modes):
    add(1, 2)
    set_modes(reader.folder, *modes)
    (found,) = reader.json("top", "--at", "2024-05-08")  # which would save the day's list
    assert found["documents"] == 2
    assert "is read-only" in reader.error("reset", "--yes")
    assert [file.name for file in reader.folder.iterdir()] == ["streamterm.db"]


@pytest.mark.parametrize("suffixes", [["", "-wal"], ["", "-wal", "-shm"]])
def test_a_read_only_copy_is_read_with_what_is_still_in_its_log(reader, tmp_path_factory, suffixes):
    add(1, path=(live := tmp_path_factory.mktemp("live") / "streamterm.db"))
    with closing(sqlite3.connect(live)) as other:
        other.execute("SELECT * FROM sqlite_master").fetchall()  # from now on, the log stays
        add(2, path=live)
        for suffix in suffixes:
            shutil.copy(f"{live}{suffix}", reader.folder)
    set_modes(reader.folder)
    assert reader.json("status")[0]["documents"] == 2


def test_a_read_only_store_of_format_1_is_read(reader):
    shutil.copy(FORMAT_1, "streamterm.db")
    set_modes(reader.folder)
    assert reader.json("top", "ports", "--method", "flr")[0]["documents"] == 3
    assert Path("streamterm.db").read_bytes() == FORMAT_1.read_bytes()


def test_a_read_without_locks_is_done_again_if_the_file_was_written_meanwhile(monkeypatch):
    path, seen = Path("streamterm.db").resolve(), []
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.execute("CREATE TABLE numbers (n)")

        def count(connection):
            seen.append(connection.execute("SELECT count(*) FROM numbers").fetchone()[0])
            if len(seen) == 1:
                writer.execute("INSERT INTO numbers VALUES (zeroblob(9999))")
            return seen[-1]

        monkeypatch.setattr(sqlite_file, "is_read_only", lambda _: True)
        assert sqlite_file.SqliteFile(path, create=False).run(count) == 1


def test_a_store_that_another_process_is_creating_is_waited_for():
    with closing(sqlite3.connect("s.db", check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        (finishing := threading.Timer(0.3, other.rollback)).start()
        try:
            store = SqliteStore(Path("s.db"), "test", create=True)
        finally:
            finishing.join()
        assert store.index() == [] and other.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_a_store_that_stays_locked_is_not_blamed_on_the_disk(monkeypatch):
    add(1)
    monkeypatch.setattr(sqlite_file, "WAIT_SECONDS", 0)
    with closing(sqlite3.connect("streamterm.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(Unavailable, match="Another process is writing"):
            add(2)


def test_serve_follows_a_store_that_is_deleted_and_replaced(shell):
    add(1)
    serve = shell.service("serve", "--port", 0, "--metrics-port", 0)
    top, health = f"{serve.address('page')}/api/top", f"{serve.address('Metrics')}/health"

    def documents():
        return json.loads(get(top)[1])[0]["documents"]

    assert documents() == 1
    Path("streamterm.db").unlink()
    status, said = get(top)
    assert status == 503 and "There is no store" in said
    serve.until(lambda: get(health)[0] == 503)
    add(2, 3)
    assert documents() == 2
    add(4, 5, 6, path="next.db")
    Path("next.db").replace("streamterm.db")
    assert documents() == 3
    serve.until(lambda: get(health)[0] == 200)
    serve.stop()


def test_a_writer_does_not_go_on_in_a_deleted_store():
    with Monitor() as writer:
        writer.add([note(1)])
        Path("streamterm.db").unlink()
        writer.add([note(2), note(3)])
    with Monitor() as reader:
        assert reader.status().documents == 2


def with_sqlite(version, folder):
    """Variables that give Python another SQLite. What it lacks must never be called."""
    (folder / "sitecustomize.py").write_text(
        "import os, sys\nsys.setdlopenflags(os.RTLD_LAZY)\nimport sqlite3\n"
    )
    library = installed(f"sqlite={version}") / "lib/libsqlite3.so"
    return {"LD_PRELOAD": str(library), "PYTHONPATH": str(folder)}


@pytest.mark.skipif(sys.platform != "linux", reason="it preloads a library")
def test_the_oldest_sqlite_passes_the_tests_of_the_store(tmp_path):
    version = "{}.{}.0".format(*sqlite_file.OLDEST_SQLITE)
    wanted = "(test_contract or test_format) and not (redis or valkey or commands) or only_copy"
    code = "import sqlite3, sys, pytest; print(sqlite3.sqlite_version); sys.exit(pytest.main())"
    done = subprocess.run(
        [sys.executable, "-c", code, "-q", "tests/store", "-k", wanted],
        cwd=ROOT,
        env=os.environ | with_sqlite(version, tmp_path),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0 and done.stdout.startswith(version), done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="it preloads a library")
def test_an_older_sqlite_is_refused(shell):
    shell.env |= with_sqlite("3.19.3", shell.folder)
    assert "has SQLite 3.19.3. Use one with SQLite 3.22" in shell.error("feed", "--sample")
