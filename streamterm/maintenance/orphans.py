"""Finds the fingerprints of a part whose ledger is damaged, so that they can go with it.

Left behind, they would have its documents taken for duplicates when they are fed again.
"""

from collections.abc import Callable, Iterator, Sequence

from streamterm.dedup.decisions import reconsider
from streamterm.dedup.fingerprints import Fingerprints
from streamterm.dedup.identity import Identity
from streamterm.errors import Damaged
from streamterm.models.parts import LEDGER, Part
from streamterm.store.document_blobs import StoredDocument, decode_ledger
from streamterm.store.protocol import Store
from streamterm.store.snapshot import read_blobs, read_blocks, read_ledgers


def find_orphans(
    store: Store, doomed: Sequence[Part], every: Sequence[Part], progress: Callable[[], None]
) -> dict[Part, set[bytes]]:
    """Return the fingerprints of each doomed part that has a damaged ledger.

    They are all that its documents could have claimed, less those that another part has.
    """
    orphans = {part: set[bytes]() for part in _damaged(store, doomed)}
    for part, block in read_blocks(store, list(orphans)):
        progress()
        for place, time in enumerate(block.times):
            stored = StoredDocument(block.document(place, part.domain), part.domain, time)
            orphans[part].update(_possible_claims(stored))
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


def _possible_claims(stored: StoredDocument) -> list[bytes]:
    fingerprints = Fingerprints(lambda _: {})
    for _ in range(2):  # once as the first of its kind, and once as if it came after another
        reconsider(stored, fingerprints)
    return [*Identity.of(stored.document, stored.domain).keys(), *fingerprints.claimed]
