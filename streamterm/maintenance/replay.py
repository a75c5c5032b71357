"""Decides again about the documents that a removal affects, in the order that they arrived.

A document is affected if it has a fingerprint that is *unsettled*: one that a doomed document
claimed, or the sketch of a document that turns from a copy into an original, or back. A part
whose ledger is damaged cannot say what it claimed, so `find_orphans` works that out first.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial

from streamterm.dedup.decisions import own_keys, possible_claims, reconsider
from streamterm.dedup.fingerprints import Fingerprints
from streamterm.errors import Damaged
from streamterm.models.parts import LEDGER, Part, State
from streamterm.store.document_blobs import LedgerEntry, Role, StoredDocument, decode_ledger
from streamterm.store.protocol import Store
from streamterm.store.snapshot import (
    read_blobs,
    read_blocks,
    read_ledgers,
    read_stored,
    report_loss,
)


class Replay:
    """What must change besides the doomed documents' going. It only reads the store."""

    def __init__(
        self,
        store: Store,
        parts: Sequence[Part],
        doomed: Mapping[Part, set[int]],
        orphans: Mapping[Part, set[bytes]],
        unsettled: Iterable[bytes],
        progress: Callable[[], None],
    ) -> None:
        self._store, self._doomed, self._progress = store, doomed, progress
        self._parts = [part for part in parts if len(doomed.get(part, ())) < part.stored]
        self._read = lru_cache(16)(partial(read_stored, store))
        self.changed: dict[Part, dict[int, StoredDocument]] = {}
        """The documents that are decided otherwise, by their places."""
        self.values: dict[bytes, bytes] = {}
        """The fingerprints that were claimed again, with their values."""
        self.owned: set[bytes] = set()
        """All fingerprints of the documents that were decided again."""
        self.unsettled = set(unsettled)
        released = {
            key
            for part, ledger in read_ledgers(store, list(doomed))
            for place, entry in enumerate(ledger)
            if place in doomed[part]
            for key in entry.owned
        }.union(*orphans.values())
        while released or self.unsettled:
            released = self._replay(self._affected(released)) - self.unsettled
            if not released:
                break
            self.unsettled |= released

    def _affected(self, released: set[bytes]) -> list[tuple[int, Part, int, set[bytes]]]:
        """Return each affected document: its arrival, its part and its place.

        Each also has its unsettled keys, if it only matched them and owns none.
        """
        affected, keys = [], released | self.unsettled
        for part, ledger in read_ledgers(self._store, self._parts):
            self._progress()
            doomed = self._doomed.get(part, ())
            for place, entry in enumerate(ledger):
                held = keys.intersection(entry.matched + entry.claimed + entry.identities)
                if held and place not in doomed:
                    self.unsettled |= held
                    only_matched = held if held.isdisjoint(entry.owned) else set()
                    affected.append((entry.arrival, part, place, only_matched))
        return sorted(affected, key=lambda row: row[:3])

    def _replay(self, affected: list[tuple[int, Part, int, set[bytes]]]) -> set[bytes]:
        """Decide about each in turn, and return the sketches of those whose role turned."""
        fingerprints, turned = Fingerprints(lambda _: {}), set[bytes]()
        changed: dict[Part, dict[int, StoredDocument]] = defaultdict(dict)
        given_up, self.owned = set(self.unsettled), set()
        for _, part, place, only_matched in affected:
            # Most only repeat a line, which an earlier one has taken over by now.
            if only_matched and all(fingerprints.known.get(key) == b"" for key in only_matched):
                continue
            self._progress()
            try:
                old = self._read(part)[place]
            except Damaged:
                report_loss(part)
                continue
            # It sees only what it saw when it arrived, so nothing later can suppress it.
            if earlier := [key for key in old.entry.matched if key not in given_up]:
                fingerprints.known |= self._store.lookup(earlier)
            new = reconsider(old, fingerprints)
            if part.state == State.TRIMMED:
                keep = self.unsettled.union(old.entry.claimed)
                new.entry.claimed[:] = [key for key in new.entry.claimed if key in keep]
            given_up.update(old.entry.owned)
            self.owned.update(new.entry.owned)
            if new.role != old.role or _sets(new.entry) != _sets(old.entry):
                changed[part][place] = new
            if (new.role ^ old.role) & Role.COPY:
                turned.update(set(own_keys(old)).intersection(old.entry.owned))
        self.changed, self.values = dict(changed), fingerprints.claimed
        return turned


def _sets(entry: LedgerEntry) -> tuple[object, ...]:
    return set(entry.owned), set(entry.matched), entry.original


def find_orphans(
    store: Store, doomed: Sequence[Part], every: Sequence[Part], progress: Callable[[], None]
) -> dict[Part, set[bytes]]:
    """Return the fingerprints of each doomed part that has a damaged ledger.

    They are all that its documents could have claimed, less those that another part has. Left
    behind, they would have those documents taken for duplicates when they are fed again.
    """
    orphans = {part: set[bytes]() for part in _damaged(store, doomed)}
    for part, block in read_blocks(store, list(orphans)):
        progress()
        for place, time in enumerate(block.times):
            stored = StoredDocument(block.document(place, part.domain), part.domain, time)
            orphans[part].update(possible_claims(stored))
    for _, ledger in read_ledgers(store, every if orphans else []):
        progress()
        owned = {key for entry in ledger for key in entry.owned}
        for keys in orphans.values():
            keys -= owned
    return orphans


def _damaged(store: Store, parts: Sequence[Part]) -> Iterator[Part]:
    for part, (blob,) in read_blobs(store, parts, LEDGER):
        try:
            decode_ledger(blob)
        except Damaged:
            yield part
