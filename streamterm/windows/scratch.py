"""Holds what a process needs again later in temporary files, so that it takes no memory.

The files have no names, so not even a kill leaves them behind.
"""

import mmap
import sqlite3
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, Final

import numpy as np
from numpy.typing import DTypeLike, NDArray

from streamterm.errors import Unavailable
from streamterm.limits import MB
from streamterm.models.strings import with_room

MEMORY_BYTES: Final = 8 * MB
"""An arena that is no larger than this needs no file."""


class Arena:
    """Arrays that are only added to, and are all freed together."""

    def __init__(self) -> None:
        self.size, self._memory = 0, np.zeros(0, np.uint8)
        self._file: IO[bytes] | None = None

    def put(self, array: NDArray[Any]) -> int:
        """Add an array's bytes at the end, and return where they start."""
        start, data = self.size, np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        end = start + len(data) + -len(data) % 8  # so that the next one is aligned
        if end <= MEMORY_BYTES:
            self._memory = with_room(self._memory, end)
            self._memory[start : start + len(data)] = data
        else:
            with _scratch_space():
                if self._file is None:
                    self._file = tempfile.TemporaryFile()  # noqa: SIM115
                    self._file.write(self._memory[:start].data)
                    self._memory = self._memory[:0].copy()
                self._file.writelines([data.data, bytes(end - start - len(data))])
                self._file.flush()
        self.size = end
        return start

    def view(self, kind: DTypeLike = np.uint8) -> NDArray[Any]:
        """Return all that it holds. A file is mapped for only as long as the array lives."""
        if self._file is None:
            return self._memory[: self.size].view(kind)
        return np.frombuffer(mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ), kind)

    def __del__(self) -> None:
        if self._file:
            self._file.close()


class Spool:
    """Blobs that are freed one by one, in SQLite's temporary database."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._database.executescript(
            "PRAGMA page_size = 16384; PRAGMA cache_size = -16000; PRAGMA journal_mode = OFF;"
            "PRAGMA secure_delete = OFF; CREATE TABLE blobs (data BLOB)"
        )
        self.unused: deque[int | None] = deque()

    def put(self, data: bytes) -> "Spooled":
        """Keep bytes for as long as the handle that is returned lives."""
        with _scratch_space():
            while self.unused:
                self._database.execute("DELETE FROM blobs WHERE rowid = ?", [self.unused.pop()])
            return Spooled(
                self, self._database.execute("INSERT INTO blobs VALUES (?)", [data]).lastrowid
            )

    def get(self, row: int | None, start: int, end: int | None) -> bytes:
        """Return some of the bytes behind a handle."""
        with (
            _scratch_space(),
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
def _scratch_space() -> Iterator[None]:
    """Turn a failure to write a temporary file into an error that names the mend."""
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        raise Unavailable(
            f"Cannot write a temporary file: {error}. "
            "Check that the disk has room, or set TMPDIR to a folder on one that has."
        ) from error
