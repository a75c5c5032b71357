"""What the monitor asks of a store. Parts and fingerprints are opaque bytes to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final, NamedTuple, Protocol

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
    """Of `documents`, those whose record was also counted in another of its listed domains."""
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


class Store(Protocol):
    def lookup(self, fingerprints: Sequence[bytes]) -> dict[bytes, bytes]:
        """Those of `fingerprints` that are stored, with their values."""

    def revision(self) -> str:
        """A cheap token that differs whenever any bucket does."""

    def index(self) -> dict[Bucket, BucketInfo]:
        """Every bucket."""

    def read(self, buckets: Sequence[Bucket]) -> dict[Bucket, Contents]:
        """Each bucket that still exists, read atomically."""
