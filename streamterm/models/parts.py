"""Defines the entries of a store's catalogue, and the spans of time that they are chosen by."""

import math
from datetime import UTC, datetime, timedelta
from enum import IntEnum
from typing import TYPE_CHECKING, Final, NamedTuple, Self

import msgpack

if TYPE_CHECKING:
    from streamterm.models.strings import Ints, Mask

HOUR: Final = 3600
DAY: Final = 24 * HOUR
UNDATED: Final = 0
"""The time, hour and day of documents that have none. Elsewhere, 1 January 1970 means no time."""

COUNTERS: Final = "counters"
DOCUMENTS: Final = "documents"
LEDGER: Final = "ledger"


class State(IntEnum):
    """A state says what a part holds. A busy day's parts go through the first four in turn."""

    COUNTED = 0
    """It has documents, their ledger and their counters."""
    SUMMARISED = 1
    """Its day's summary includes it, so windows read that instead."""
    PRUNED = 2
    """Its own counters are deleted."""
    TRIMMED = 3
    """Those of its fingerprints of lines and stories that nothing repeated are deleted too."""
    MIGRATED = 4
    """It has the counters and fingerprints of a bucket of format 1, and no documents."""
    SUMMARY = 5
    """It has no documents, but the pruned counters of all domains for one day."""


class Part(NamedTuple):
    """A part is some documents of one domain and one UTC hour. All such parts are a *bucket*."""

    id: str
    domain: str
    hour: int
    """Hours since the epoch, or UNDATED."""
    state: int
    blobs: tuple[str, ...]
    """The names of its blobs."""
    stored: int
    """Its documents, copies included."""
    documents: int
    """Those that are no copies."""
    shared: int
    """Those of `documents` that are also stored under another domain, which has them first."""
    first: int
    """The time of its earliest document, in seconds since the epoch."""
    last: int
    characters: int
    written_at: float
    tag: int
    """A random number for what it holds. Merged parts XOR theirs, so merging changes no XOR."""
    generation: int
    """The number of recounts that the store had had when this part was counted."""
    languages: tuple[str, ...] = ()
    """The codes of the languages that it counts, other than Chinese and English."""
    uncounted: tuple[tuple[str, int], ...] = ()
    """The languages that it does not count, each with the number of its `documents` in that."""

    @property
    def day(self) -> int:
        """Return its UTC day, in days since the epoch."""
        return self.hour // 24

    @property
    def is_summarised(self) -> bool:
        """Say whether its day's summary stands in for its counters."""
        return State.SUMMARISED <= self.state <= State.TRIMMED

    @property
    def counter_blobs(self) -> list[str]:
        """Return the names of its blobs of counters. A migrated part may have several."""
        return [name for name in self.blobs if name.startswith(COUNTERS)]

    @property
    def bucket(self) -> str:
        """Return its bucket's name, for a message."""
        hour = "undated" if self.hour == UNDATED else f"{moment(self.hour * HOUR):%Y-%m-%d %H:00Z}"
        return f"{self.domain}, {hour}"

    def key(self, blob: str) -> str:
        """Return the key under which one of its blobs is stored."""
        return f"{self.id}:{blob}"

    def encode(self) -> bytes:
        """Return the entry as the catalogue holds it, which is how a commit knows it again."""
        entry: bytes = msgpack.packb(self if self.languages or self.uncounted else self[:-2])
        return entry

    @classmethod
    def decode(cls, entry: bytes) -> Self:
        """Read an entry of the catalogue."""
        return cls(*msgpack.unpackb(entry, use_list=False))


class Span(NamedTuple):
    """A span is the times from `start` up to `end`, in seconds since the epoch."""

    start: float = -math.inf
    end: float = math.inf
    undated: bool = False
    """Whether undated documents belong to it too."""

    def has(self, time: int) -> bool:
        """Say whether a document of that time belongs to the span."""
        return self.undated if time == UNDATED else self.start <= time < self.end

    def marks(self, times: "Ints") -> "Mask":
        """Mark the times at which a document belongs to the span."""
        is_dated = times != UNDATED
        marks: Mask = (
            is_dated & (self.start <= times) & (times < self.end) | ~is_dated & self.undated
        )
        return marks

    def covers(self, part: Part) -> bool:
        """Say whether all of a part's documents belong to the span."""
        return self.has(part.first) and self.has(part.last)

    def touches(self, part: Part) -> bool:
        """Say whether any of a part's documents may belong to the span."""
        if part.hour == UNDATED:
            return self.undated
        return part.first < self.end and self.start <= part.last

    def moments(self) -> tuple[datetime, datetime] | tuple[None, None]:
        """Return its start and end, which are None if no document has a time."""
        if not (self.start or self.end):
            return None, None
        return moment(self.start), moment(self.end)


def moment(seconds: float) -> datetime:
    """Return the time that is that many seconds after the epoch, or before it."""
    return datetime.fromtimestamp(0, UTC) + timedelta(seconds=seconds)
