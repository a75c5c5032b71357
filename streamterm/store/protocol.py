"""What streamterm asks of a store. Blobs and fingerprints are opaque bytes to the store."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Final, NamedTuple, Protocol, TypeAlias

from streamterm.errors import StreamtermError
from streamterm.models.parts import Part
from streamterm.models.rules import Rules

FORMAT: Final = "3"
"""The version of the stores' layout, and of the blobs and fingerprints in them.

Format 2 is read as it is. The first commit or fence marks it as format 3, so that the release which
wrote it, and does not know the new fingerprints, refuses it from then on.
"""
SOURCES: Final = "sources"
"""The kind of note that holds each polled source's state."""
SAVED: Final = "saved"
"""The kind of note that holds a list as it stood at the end of a day."""
STORIES: Final = "stories"
"""The kind of note that holds the ids of a day's stories."""
CHANCE: Final = "chance"
"""The kind of note that holds what a day's rising lists give by chance."""

Blobs: TypeAlias = Mapping[str, bytes]
NO_BLOBS: Final[Blobs] = {}


class Head(NamedTuple):
    """The store's few global values, as they were at one moment."""

    revision: str
    """Differs whenever any part does, and never repeats, even after a rollback."""
    epoch: str
    """Differs once `fence` has been called. A write that was planned before then is refused."""
    arrivals: int
    """More than the order of arrival of any stored document."""


class Move(NamedTuple):
    """A partition's offset, as it was last read from the store and as it is to be."""

    expected: str | None
    new: str


@dataclass(frozen=True)
class Change:
    """Everything that one atomic write does, and what must be true for it to be done."""

    epoch: str
    """The epoch under which it was planned."""
    added: Sequence[tuple[Part, Blobs]] = ()
    """A part with the id of a removed one keeps those of its blobs that are not given anew."""
    removed: Sequence[Part] = ()
    """Each must be in the catalogue, exactly as it is here."""
    claimed: Mapping[bytes, bytes] = field(default_factory=dict)
    """Fingerprints to add, with values of under 64 kB. Each must still be new."""
    overwritten: Mapping[bytes, bytes] = field(default_factory=dict)
    """Fingerprints to set, whether or not they are there."""
    released: Sequence[bytes] = ()
    """Fingerprints to delete."""
    present: Sequence[bytes] = ()
    """Fingerprints that made the batch skip something, so they must still be there."""
    tallies: Mapping[str, int] = field(default_factory=dict)
    """Added to the running totals that `status` shows."""
    moves: Mapping[str, Move] = field(default_factory=dict)
    arrivals: int = 0
    """The head's `arrivals` is raised to this."""

    def blobs(self) -> dict[str, bytes]:
        """Return the blobs to write, by their keys."""
        return {p.key(name): data for p, blobs in self.added for name, data in blobs.items()}

    def dead_blobs(self) -> list[str]:
        """Return the keys of the blobs that no part has after the change."""
        kept = {part.key(name) for part, _ in self.added for name in part.blobs}
        return [key for p in self.removed for name in p.blobs if (key := p.key(name)) not in kept]

    def dead_fingerprints(self) -> list[bytes]:
        """Return the released fingerprints that are not written anew, sorted."""
        return sorted(set(self.released).difference(self.claimed, self.overwritten))


class Outcome(StrEnum):
    """Whether a change was made, or else the first condition that it failed."""

    COMMITTED = "committed"
    EPOCH_DIFFERS = "epoch"
    OFFSETS_DIFFER = "offsets"
    PARTS_DIFFER = "parts"
    FINGERPRINTS_DIFFER = "fingerprints"


class Store(Protocol):
    """One namespace. Methods are thread-safe, and raise Unavailable during an outage."""

    def check(self) -> None:
        """Raise unless it is safe to count into this store."""

    def head(self) -> Head:
        """Return the store's global values. This is cheap."""

    def commit(self, change: Change) -> Outcome:
        """Make all of the change, or none of it. A full store still takes one that removes."""

    def rules(self) -> tuple[str, Rules]:
        """Return the epoch, and the rules that began it."""

    def fence(self, epoch: str, rules: Rules) -> str | None:
        """Store the rules and return a new epoch, unless the present one is not `epoch`."""

    def index(self) -> list[Part]:
        """Return the catalogue: every part, as they all were at one moment."""

    def read(self, keys: Sequence[str]) -> dict[str, bytes]:
        """Return those of the blobs that still exist."""

    def lookup(self, fingerprints: Sequence[bytes]) -> dict[bytes, bytes]:
        """Return those of the fingerprints that are stored, with their values."""

    def domains(self) -> list[str]:
        """Return the domains that have a part, sorted."""

    def offsets(self) -> dict[str, str]:
        """Return each partition's stored offset."""

    def tallies(self) -> dict[str, int]:
        """Return the running totals."""

    def clear(self, epoch: str) -> bool:
        """Delete all parts, fingerprints and tallies, unless the epoch differs. Offsets stay."""

    def scrub(self, *, if_due: bool = False) -> None:
        """Leave no deleted bytes in the store's files, as far as those can be reached.

        It is due once documents have gone, but at most daily, since it may hold writers up.
        """

    def notes(self, kind: str, names: Sequence[str] | None = None) -> dict[str, bytes]:
        """Return small named records: the ones asked for, read at one moment, or else all."""

    def note_kinds(self) -> list[str]:
        """Return the kinds that have a note, sorted. This may be slow."""

    def put_notes(self, kind: str, notes: Mapping[str, bytes | None]) -> None:
        """Write notes at one moment. None deletes one."""

    def lease(self, name: str, holder: str, seconds: float) -> bool:
        """Take or renew a lease, unless another holds it. Zero seconds give it up."""

    def close(self) -> None:
        """Let go of the file or the connections."""


def new_token() -> str:
    """Return a name that nothing has had before."""
    return secrets.token_hex(8)


def require_format(stored: str | None) -> None:
    """Refuse a store that a later release wrote."""
    if stored not in (None, "2", FORMAT):
        raise StreamtermError(
            f"The store has format {stored}, and this streamterm knows format {FORMAT}. "
            "Upgrade streamterm, or use another namespace."
        )
