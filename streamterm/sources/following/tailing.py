"""Tails a file that grows, so that each of its rows counts once, and whole.

A last row with no line end may be finished or half written, and its bytes cannot tell which. It is
held back while the file is being written, and counts after that. Should it grow later all the
same, it is sent as a `Correction`, which replaces the half that was counted. If the file is
put back as it was, that half replaces the whole in turn.

The file is parsed from its start each time, so this works alike for every format.
"""

import io
import time
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, Final

from more_itertools import islice_extended
from pydantic import BaseModel, Field
from xxhash import xxh3_64

from streamterm.limits import MB
from streamterm.models.documents import Correction, Document, Parsed, digest_of, short_digest
from streamterm.sources.files import read_file, read_open
from streamterm.sources.formats.sniffing import TABLES, suffix_of
from streamterm.sources.problems import BadSource
from streamterm.sources.records import RecordOrigin

QUIET_SECONDS: Final = 10.0
"""A table that was modified more recently than this may still be being written."""
_LONGEST_TAIL: Final = 50
_MOST_REPLACED: Final = 10
_REJECTED: Final = "!"


class Bookmark(BaseModel):
    """A bookmark says how far a file has been read. It is stored as JSON."""

    size: int = 0
    digest: str = ""
    """A hash of the file's first `size` bytes."""
    settled: int = 0
    """The number of records before the tail."""
    settled_digest: str = xxh3_64().hexdigest()
    tail: list[str] = Field(default_factory=list)
    """The digests of the last records, which more bytes could still change."""
    halves: list[str] = Field(default_factory=list)
    """The digests of documents that have grown into a row which cannot be read yet."""
    replaced: list[str] = Field(default_factory=list)
    """The digests of the latest documents that were replaced."""
    has_held: bool = False
    """Whether the last row was left for the next reading."""


def read_with_bookmark(
    path: Path, origin: RecordOrigin, bookmarks: dict[str, Bookmark]
) -> Iterator[Parsed]:
    """Yield all of a file's records. A table keeps a bookmark while it ends in mid-line."""
    if suffix_of(path.name) in TABLES and path.is_file():
        key = short_digest(f"{path.resolve()}\0{origin.domain}")
        if key in bookmarks or _ends_in_mid_line(path, path.stat().st_size):
            yield from tail_file(path, origin, bookmarks.setdefault(key, Bookmark()), whole=True)
            if not _ends_in_mid_line(path, bookmarks[key].size):
                del bookmarks[key]
            return
    yield from read_file(path, origin)


def tail_file(
    path: Path,
    origin: RecordOrigin,
    bookmark: Bookmark,
    *,
    whole: bool = False,
    patient: bool = False,
) -> Iterator[Parsed]:
    """Yield the records after the bookmark, and move it. A file that was rewritten is read whole.

    With `whole`, the known records come too, and no row is held back. `patient` says that the
    bookmark is from the last poll, so that a file which has grown since is being written.
    """
    if not path.is_file():  # a named pipe has no past
        yield from read_file(path, origin)
        return
    size, file_digest, has_grown = _measure(path, bookmark)
    age = time.time() - path.stat().st_mtime
    is_fresh = suffix_of(path.name) in TABLES and 0 <= age < QUIET_SECONDS
    is_held = not whole and (is_fresh or (patient and has_grown)) and _ends_in_mid_line(path, size)
    damage: list[BadSource] = []
    records, trail = until_damage(_read_prefix(path, size, origin), damage), _Trail()
    if is_held:
        known = islice(records, bookmark.settled + len(bookmark.tail))
        records = chain(known, islice_extended(records, -1))
    digested = map(trail.add, records)

    settled = xxh3_64()
    halves = {digest for digest in bookmark.halves + bookmark.tail if digest[0] != _REJECTED}
    for digest, record in islice(digested, bookmark.settled):
        settled.update(digest.encode())
        halves.discard(digest)
        if whole:
            yield record
    tail = list(islice(digested, len(bookmark.tail)))
    digests = [digest for digest, _ in tail]
    halves.difference_update(digests)
    # A file that is cut back to its heading is being begun again, and what it held must stay.
    is_put_back = 2 * size > bookmark.size and not set(digests).isdisjoint(bookmark.replaced)
    is_continued = has_grown or is_put_back or digests == bookmark.tail
    if settled.hexdigest() == bookmark.settled_digest and is_continued:
        rest = [record for digest, record in tail if whole or digest not in bookmark.tail]
    else:  # it was rewritten
        halves.clear()
        rest = [record for _, record in tail]
        if not whole:
            yield from islice(until_damage(_read_prefix(path, size, origin), []), bookmark.settled)
    for record in chain(rest, (record for _, record in digested)):
        if halves and isinstance(record, Document):  # the first new document replaces them
            replaced, halves = sorted(halves - {digest_of(record)}), set()
            yield from (Correction(**dict(record), replaces=half) for half in replaced)
            if replaced:
                bookmark.replaced = [*bookmark.replaced, *replaced][-_MOST_REPLACED:]
                continue
        yield record

    bookmark.halves = sorted(halves)
    bookmark.size, bookmark.digest, bookmark.has_held = size, file_digest, is_held
    bookmark.settled, bookmark.settled_digest, bookmark.tail = trail.end()
    if damage:
        raise damage[0]


def until_damage(records: Iterable[Parsed], damage: list[BadSource]) -> Iterator[Parsed]:
    """Yield the records that come before any BadSource, and add that to `damage`.

    A JSON array or a feed that is still being written is cut short, but its start counts.
    """
    try:
        yield from records
    except BadSource as error:
        damage.append(error)


def _ends_in_mid_line(path: Path, size: int) -> bool:
    """Say whether the first `size` bytes of a file stop short of a line's end."""
    with path.open("rb") as file:
        file.seek(max(0, size - 2))
        last = file.read(min(2, size)).rstrip(b"\0")  # which UTF-16 puts after a line's end
    return bool(last) and path.suffix != ".gz" and not last.endswith((b"\n", b"\r"))


def _measure(path: Path, bookmark: Bookmark) -> tuple[int, str, bool]:
    """Return the file's size and digest, and whether it is the bookmarked one with more bytes."""
    digest, size, is_same = xxh3_64(), 0, False
    with path.open("rb") as file:
        while block := file.read(min(MB, bookmark.size - size) if size < bookmark.size else MB):
            digest.update(block)
            size += len(block)
            if size == bookmark.size:
                is_same = digest.hexdigest() == bookmark.digest
    return size, digest.hexdigest(), is_same and size > bookmark.size


def _read_prefix(path: Path, size: int, origin: RecordOrigin) -> Iterator[Parsed]:
    """Yield the records in a file's first `size` bytes, whatever a writer adds meanwhile."""

    class Prefix(io.FileIO):
        def readinto(self, buffer: Any) -> int:
            return super().readinto(memoryview(buffer)[: max(0, size - self.tell())])

    with io.BufferedReader(Prefix(path)) as file:
        yield from read_open(file, suffix_of(path.name), origin)


class _Trail:
    """Hashes the records as they pass, for the next bookmark."""

    def __init__(self) -> None:
        self._count, self._digest, self._tail = 0, xxh3_64(), deque[str]()

    def add(self, record: Parsed) -> tuple[str, Parsed]:
        digest = digest_of(record) if isinstance(record, Document) else _REJECTED + record.digest
        self._tail.append(digest)
        if len(self._tail) > _LONGEST_TAIL:
            self._settle()
        return digest, record

    def end(self) -> tuple[int, str, list[str]]:
        # A quoted cell that is cut short is rejected, and its further lines pass for rows.
        while len(self._tail) > 1 and self._tail[0][0] != _REJECTED:
            self._settle()
        return self._count, self._digest.hexdigest(), list(self._tail)

    def _settle(self) -> None:
        self._digest.update(self._tail.popleft().encode())
        self._count += 1
