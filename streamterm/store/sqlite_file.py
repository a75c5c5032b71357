"""A SQLite file that may be read-only, or be created, deleted or replaced by another process.

It is opened for each transaction. A connection that stayed open would go on reading a deleted
file, and would keep that file's write-ahead log in place for its replacement to take as its own.
"""

import os
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import Final, TypeVar

from streamterm.errors import StreamtermError, Unavailable

T = TypeVar("T")

OLDEST_SQLITE: Final = (3, 22)
"""The first that reads a write-ahead log without the right to write it."""
WAIT_SECONDS: Final = 60
_RACE_SECONDS: Final = 1
_BUSY: Final = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PROTOCOL)


class Missing(Unavailable):
    """The file or the namespace is not there. A process that had it open waits for its return."""


def require_version() -> None:
    """Refuse a SQLite that is too old. Temporary files use it too, whatever the store is."""
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise StreamtermError(
            f"This Python has SQLite {sqlite3.sqlite_version}. "
            f"Use one with SQLite {OLDEST_SQLITE[0]}.{OLDEST_SQLITE[1]} or newer."
        )


def is_read_only(path: Path) -> bool:
    """Say whether a file is there but cannot be written. Its log needs the folder too."""
    return os.access(path, os.F_OK) and not all(
        os.access(place, os.W_OK) for place in (path, path.parent)
    )


def version_of(path: Path) -> list[tuple[int, int, int]]:
    """Return a value that differs once the file or its log has been written."""
    stamps = []
    for file in (path, _beside(path, "wal")):
        try:
            status = file.stat()
        except FileNotFoundError:
            continue
        stamps.append((status.st_ino, status.st_size, status.st_mtime_ns))
    return stamps


class SqliteFile:
    """Lends connections to one thread at a time."""

    def __init__(self, path: Path, *, create: bool) -> None:
        self._path, self._create = path, create
        self._kept: sqlite3.Connection | None = None

    def run(self, work: Callable[[sqlite3.Connection], T], *, keep: bool = False) -> T:
        """Do some work on a new connection, and do it again if another process got in its way.

        Successive calls with `keep` share a connection, which the next call without it closes.
        """
        path, started = self._path, time.monotonic()
        if not keep:
            self.close()
        while True:
            if not self._create and not os.access(path, os.F_OK):
                raise Missing(f"There is no store at {path}. Feed it first, or set --store.")
            before = version_of(path) if is_read_only(path) else None
            options = _read_only_options(path) if before else "mode=rw" + "c" * self._create
            has_locks = options.startswith("mode=")
            try:
                result = self._attempt(options, work, keep and not before)
                if has_locks or version_of(path) == before:
                    return result
            except sqlite3.DatabaseError as error:
                # SQLite does not wait for a lock where that could deadlock, as when two processes
                # create one file. And a writer's log may come or go under one that may only read.
                patience = WAIT_SECONDS if _code(error) in _BUSY else _RACE_SECONDS if before else 0
                if time.monotonic() - started >= patience:
                    raise _translate(path, error) from error
            time.sleep(0.01)

    def close(self) -> None:
        """Close the connection that was kept, if there is one."""
        if self._kept:
            self._kept.close()
        self._kept = None

    def _attempt(self, options: str, work: Callable[[sqlite3.Connection], T], keep: bool) -> T:
        connection = self._kept = self._kept or connect(f"{self._path.as_uri()}?{options}")
        try:
            if "unix-none" in options:
                connection.execute("PRAGMA locking_mode = EXCLUSIVE")  # so it needs no -shm file
            # This overwrites most of what is deleted at once. `rewrite` reaches the rest.
            connection.execute("PRAGMA secure_delete = ON")
            return work(connection)
        finally:
            if not keep:
                self.close()


def connect(name: str) -> sqlite3.Connection:
    """Open a database by its URI. One with no name is temporary."""
    return sqlite3.connect(
        name, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
    )


def rewrite(connection: sqlite3.Connection) -> None:
    """Write the file afresh and empty its log, so that neither holds any of a deleted row.

    `secure_delete` misses the copies that a row leaves behind when it moves to another page.
    """
    connection.execute("VACUUM")
    if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise Unavailable("Another program is reading it. Close that, and try again.")


def _translate(path: Path, error: sqlite3.DatabaseError) -> StreamtermError:
    cause = f"Cannot use the store {path}: {error}."
    if _code(error) in _BUSY:
        return Unavailable(f"{cause} Another process is writing to it. Try again.")
    if _code(error) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return Unavailable(
            f"{cause} What it holds is intact. Check that the disk has room, and try again."
        )
    return StreamtermError(f"{cause} Check the file and its folder.")


def _read_only_options(path: Path) -> str:
    """SQLite's locks are in the -shm file. Where a reader cannot make that, it does without."""
    if not _beside(path, "wal").exists():
        return "immutable=1"
    if _beside(path, "shm").exists() or os.access(path.parent, os.W_OK):
        return "mode=ro"
    return "vfs=unix-none&mode=ro"  # a copy of a store and its log


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(f"{path.name}-{suffix}")


def _code(error: sqlite3.DatabaseError) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF
