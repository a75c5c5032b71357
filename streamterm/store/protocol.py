"""What the monitor asks of a store. Parts and fingerprints are opaque bytes to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Final, NamedTuple, Protocol

from streamterm.errors import StreamtermError

FORMAT: Final = "1"
"""The version of the stores' layout, and of the parts and fingerprints in them."""
SOURCES: Final = "sources"
"""The kind of note that holds each polled source's state."""
UNDATED: Final = 0
"""The hour of documents that have no time. No dated document has it, since 1970 means no time."""


class Bucket(NamedTuple):
    """One domain's counters for one UTC hour."""

    domain: str
    hour: int
    """Hours since the epoch, or UNDATED."""


class BucketInfo(NamedTuple):
    version: str
    """Changes with the bucket, and never repeats, even after the store is rolled back."""
    parts: int
    documents: int
    shared: int
    """Of `documents`, those whose record lists another domain first."""
    written_at: float


class Contents(NamedTuple):
    """A bucket as it was at one moment."""

    version: str
    parts: list[bytes]
    """Oldest first."""


@dataclass(frozen=True)
class Addition:
    """What one batch adds to one bucket."""

    bucket: Bucket
    part: bytes
    documents: int
    shared: int
    fingerprints: Mapping[bytes, bytes]
    """Each must be new to the store. They go when the bucket goes. A value may be empty."""


@dataclass(frozen=True)
class Batch:
    """Everything that one commit writes, apart from offsets."""

    additions: Sequence[Addition] = ()
    relied_on: Sequence[bytes] = ()
    """Stored fingerprints that made the batch skip something, so they must still be there."""
    tallies: Mapping[str, int] = field(default_factory=dict)
    """Added to the running totals that `status` shows."""


class Move(NamedTuple):
    """A partition's offset, as it was last read from the store and as it is to be."""

    expected: str | None
    new: str


class Outcome(StrEnum):
    COMMITTED = "committed"
    OFFSETS_DIFFER = "offsets"
    FINGERPRINTS_DIFFER = "fingerprints"


class Store(Protocol):
    """One namespace. Methods are thread-safe, and raise Unavailable during an outage."""

    def check(self) -> None:
        """Raise unless it is safe to count into this store."""

    def lookup(self, fingerprints: Sequence[bytes]) -> dict[bytes, bytes]:
        """Those of `fingerprints` that are stored, with their values."""

    def offsets(self) -> dict[str, str]: ...

    def commit(self, batch: Batch, moves: Mapping[str, Move], now: float) -> Outcome:
        """Write all of it, or none."""

    def revision(self) -> str:
        """A cheap token that differs whenever any bucket does."""

    def domains(self) -> list[str]:
        """Those that have a bucket, sorted."""

    def index(self) -> dict[Bucket, BucketInfo]:
        """Every bucket. Changes made during the call may be missing."""

    def read(self, buckets: Sequence[Bucket]) -> dict[Bucket, Contents]:
        """Each bucket that still exists, read atomically."""

    def tallies(self) -> dict[str, int]: ...

    def merge(self, bucket: Bucket, version: str, kept: int, part: bytes) -> bool:
        """Put `part` in place of all but the first `kept` parts, unless the version differs."""

    def drop(self, bucket: Bucket, version: str) -> bool:
        """Forget the bucket and its fingerprints, unless the version differs."""

    def restart(self) -> None:
        """Forget the tallies, and the analysis too if no bucket is left. Offsets stay."""

    def notes(self, kind: str, names: Sequence[str] | None = None) -> dict[str, bytes]:
        """Small named records: the ones asked for, read at one moment, or else all."""

    def put_notes(self, kind: str, notes: Mapping[str, bytes | None]) -> None:
        """Write them at one moment. None deletes."""

    def lease(self, holder: str, seconds: float) -> bool:
        """Take or renew the scorer's lease, unless another holds it. Zero gives it up."""

    def close(self) -> None: ...


def time_of(hour: int) -> datetime:
    """When a bucket's hour begins."""
    return datetime.fromtimestamp(0, UTC) + timedelta(hours=hour)


def require_format(stored: str | None) -> None:
    if stored not in (None, FORMAT):
        raise StreamtermError(
            f"The store has format {stored}, and this streamterm knows format {FORMAT}. "
            "Upgrade streamterm, or use another namespace."
        )


def require_analysis(stored: str | None, wanted: str) -> None:
    if stored not in (None, wanted):
        raise StreamtermError(
            f'The store was counted with analysis = "{stored}", not "{wanted}". '
            f'Set analysis = "{stored}", or use another namespace.'
        )


def join_fingerprints(fingerprints: Mapping[bytes, bytes]) -> bytes:
    """The keys, each after its length, as a store keeps them for the day their bucket goes."""
    return b"".join([len(key).to_bytes() + key for key in fingerprints])
