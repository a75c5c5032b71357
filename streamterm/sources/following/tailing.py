"""Tails a file that has grown: it yields the new rows, and a last row that was half written.

The file is parsed from its start each time, so this works alike for every format.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Final, TypeAlias

from pydantic import BaseModel, Field
from xxhash import xxh3_64, xxh3_64_hexdigest

from streamterm.limits import MB
from streamterm.models.documents import Correction, Document, Parsed, Rejection, digest_of
from streamterm.sources.problems import BadSource

Record: TypeAlias = Parsed

_LONGEST_TAIL: Final = 50
_REJECTED: Final = "!"


class Bookmark(BaseModel):
    """A bookmark says how far a file has been read."""

    size: int = 0
    digest: str = ""
    """Of those bytes."""
    settled: int = 0
    """The number of records before the tail."""
    settled_digest: str = xxh3_64().hexdigest()
    tail: list[str] = Field(default_factory=list)
    """The marks of the last records, which more bytes could still change."""
    halves: list[str] = Field(default_factory=list)
    """The marks of documents that have grown into a row which cannot be read yet."""
    has_held: bool = False
    """Whether the last row was left for the next reading."""


def record_digest(record: Record) -> str:
    """Return a digest of exactly this record. A bookmark keeps these as its *marks*."""
    if isinstance(record, Document):
        return digest_of(record)
    said = f"{record.where}\0{record.reason}"
    return _REJECTED + xxh3_64_hexdigest(said.encode(errors="replace"))


def ends_in_mid_line(path: Path, size: int) -> bool:
    """Say whether the first `size` bytes of a file stop short of a line's end."""
    with path.open("rb") as file:
        file.seek(max(0, size - 2))
        last = file.read(min(2, size)).rstrip(b"\0")  # which UTF-16 puts after a line's end
    return bool(last) and path.suffix != ".gz" and not last.endswith((b"\n", b"\r"))


def tail_file(
    path: Path,
    read: Callable[[int], Iterable[Record]],
    bookmark: Bookmark,
    *,
    whole: bool = False,
    patient: bool = False,
) -> Iterator[Record]:
    """Yield the records after the bookmark, and move it. A file that was rewritten is read whole.

    `read` gives the records in so many of the file's first bytes. A record that has grown comes as
    a Correction. With `whole`, the known records come too. With `patient`, a new last row with no
    line end waits for the next reading, since a correction makes the store search its documents.
    """
    size, digest, has_grown = _measure(path, bookmark)
    damage: list[BadSource] = []
    records, trail = _until_damage(read(size), damage), _Trail()
    is_held = patient and has_grown and ends_in_mid_line(path, size)
    if is_held:
        records = _without_last(records, bookmark.settled + len(bookmark.tail))
    marked = map(trail.add, records)

    settled = xxh3_64()
    halves = {mark for mark in bookmark.halves + bookmark.tail if not mark.startswith(_REJECTED)}
    for mark, record in islice(marked, bookmark.settled):
        settled.update(mark.encode())
        halves.discard(mark)
        if whole:
            yield record
    tail = list(islice(marked, len(bookmark.tail)))
    marks = [mark for mark, _ in tail]
    halves.difference_update(marks)
    if settled.hexdigest() == bookmark.settled_digest and (has_grown or marks == bookmark.tail):
        new = [record for mark, record in tail if whole or mark not in bookmark.tail]
        yield from _corrected(new, halves)
    else:
        halves.clear()
        again = islice(_until_damage(read(size), damage), bookmark.settled)
        yield from chain(() if whole else again, (record for _, record in tail))
    yield from _corrected((record for _, record in marked), halves)

    bookmark.halves = sorted(halves)
    bookmark.size, bookmark.digest, bookmark.has_held = size, digest, is_held
    bookmark.settled, bookmark.settled_digest, bookmark.tail = trail.end()
    if damage:
        raise damage[0]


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


def _corrected(records: Iterable[Record], halves: set[str]) -> Iterator[Record]:
    """Yield the records. The first document replaces the halves, which empties that set."""
    for record in records:
        if not halves or isinstance(record, Rejection):
            yield record
            continue
        others = sorted(halves - {digest_of(record)})
        halves.clear()
        yield from (Correction(**dict(record), replaces=half) for half in others)
        if not others:
            yield record


def _until_damage(records: Iterable[Record], damage: list[BadSource]) -> Iterator[Record]:
    """A JSON array or a feed that is still being written is cut short, but its start counts."""
    try:
        yield from records
    except BadSource as error:
        damage.append(error)


def _without_last(records: Iterator[Record], known: int) -> Iterator[Record]:
    """Leave out the last record, unless it is among the first `known`."""
    yield from islice(records, known)
    previous = next(records, None)
    for record in records:
        yield previous or record
        previous = record


class _Trail:
    """Sums up the records that pass, for the next bookmark."""

    def __init__(self) -> None:
        self._count, self._digest, self._tail = 0, xxh3_64(), deque[str]()

    def add(self, record: Record) -> tuple[str, Record]:
        self._tail.append(mark := record_digest(record))
        if len(self._tail) > _LONGEST_TAIL:
            self._settle()
        return mark, record

    def end(self) -> tuple[int, str, list[str]]:
        # A quoted cell that is cut short is rejected, and its further lines pass for rows.
        while len(self._tail) > 1 and not self._tail[0].startswith(_REJECTED):
            self._settle()
        return self._count, self._digest.hexdigest(), list(self._tail)

    def _settle(self) -> None:
        self._digest.update(self._tail.popleft().encode())
        self._count += 1
