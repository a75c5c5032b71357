"""Bytes that a process needs again later, kept on disk so that they take no memory."""

import sqlite3
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from streamterm.errors import Unavailable


class Spool:
    """SQLite's temporary database has no name, so not even a kill leaves it behind."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._database.executescript(
            "PRAGMA page_size = 16384; PRAGMA cache_size = -16000; PRAGMA journal_mode = OFF;"
            "PRAGMA secure_delete = OFF; CREATE TABLE blobs (data BLOB)"
        )
        self.unused: deque[int | None] = deque()

    def put(self, data: bytes) -> "Spooled":
        """Keep bytes for as long as the handle that is returned lives."""
        with scratch_space():
            while self.unused:
                self._database.execute("DELETE FROM blobs WHERE rowid = ?", [self.unused.pop()])
            return Spooled(
                self, self._database.execute("INSERT INTO blobs VALUES (?)", [data]).lastrowid
            )

    def get(self, row: int | None, start: int, end: int | None) -> bytes:
        """Return some of the bytes behind a handle."""
        with (
            scratch_space(),
            self._database.blobopen("blobs", "data", row or 0, readonly=True) as blob,
        ):
            blob.seek(start)
            return blob.read(-1 if end is None else end - start)


class Spooled:
    """A handle on some bytes in a spool."""

    def __init__(self, spool: Spool, row: int | None) -> None:
        self._spool, self._row = spool, row

    def read(self, start: int = 0, end: int | None = None) -> bytes:
        """Return the bytes, or a stretch of them."""
        return self._spool.get(self._row, start, end)

    def __del__(self) -> None:
        self._spool.unused.append(self._row)


@contextmanager
def scratch_space() -> Iterator[None]:
    """Turn a failure to write a temporary file into an error that names the mend."""
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        raise Unavailable(
            f"Cannot write a temporary file: {error}. "
            "Check that the disk has room, or set TMPDIR to a folder on one that has."
        ) from error
