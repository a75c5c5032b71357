"""Takes each document through the three steps: its identity, its lines, and its story."""

from collections.abc import Iterator, Sequence
from typing import Literal

from streamterm.dedup import format_1
from streamterm.dedup.copies import Sketch, find_original
from streamterm.dedup.features import Features
from streamterm.dedup.fingerprints import Fingerprints
from streamterm.dedup.identity import Identity, claim_identity, recognise, record_key
from streamterm.dedup.lines import claim_lines, line_keys
from streamterm.store.document_blobs import Role, StoredDocument

Repeat = Literal["duplicate", "changed"]


def deduplicate(
    batch: Sequence[tuple[Features, int]], fingerprints: Fingerprints, *, migrated: bool
) -> Iterator[list[StoredDocument | Repeat]]:
    """For each document and its time, yield what is to be stored in each of its domains.

    `migrated` says that the store may hold fingerprints of format 1.
    """
    keys = [
        [
            (
                domain,
                Identity.of(one.document, domain),
                format_1.identities(one.document, domain) if migrated else [],
                list(line_keys(one.document, domain, one.title, one.lines).values()),
            )
            for domain in one.document.domains
        ]
        for one, _ in batch
    ]
    fingerprints.fetch(
        key
        for (one, _), by_domain in zip(batch, keys, strict=True)
        for _, identity, old, lines in by_domain
        for key in (*identity.keys(), *old, *lines, *one.bands)
    )
    for (features, time), by_domain in zip(batch, keys, strict=True):
        outcomes: list[StoredDocument | Repeat] = []
        for domain, identity, old, lines in by_domain:
            stamps = filter(None, map(fingerprints.known.get, old))
            if any(format_1.was_counted(features.document, stamp) for stamp in stamps):
                outcomes.append("duplicate")
            elif repeat := recognise(identity, features, fingerprints):
                outcomes.append(repeat)
            else:
                stored = StoredDocument(features.document, domain, time)
                claim_identity(identity, stored, fingerprints)
                _weigh(stored, features, identity.key, lines, fingerprints)
                outcomes.append(stored)
        yield outcomes


def reconsider(stored: StoredDocument, fingerprints: Fingerprints) -> StoredDocument:
    """Decide again about a stored document, among fingerprints that lack its own.

    Its identity stands: nothing that is removed could make it a duplicate.
    """
    features, entry = Features.of(stored.document), stored.entry
    identity = Identity.of(stored.document, stored.domain)
    own = identity.keys()
    fresh = StoredDocument(stored.document, stored.domain, stored.time)
    fresh.entry = fresh.entry._replace(arrival=entry.arrival)
    fresh.entry.identities.extend(key for key in entry.identities if key in own)
    fresh.entry.claimed.extend(key for key in entry.claimed if key in own)
    lines = line_keys(stored.document, stored.domain, features.title, features.lines)
    _weigh(fresh, features, identity.key, list(lines.values()), fingerprints)
    return fresh


def _weigh(
    stored: StoredDocument,
    features: Features,
    key: bytes,
    lines: list[bytes],
    fingerprints: Fingerprints,
) -> None:
    """Find what a new document repeats, and leave a sketch of it under its key."""
    if len(stored.document.domains) > 1:
        fingerprints.fetch([shared := record_key(stored.document)])
        if not fingerprints.claim(shared, stored.entry.identities):
            stored.entry.matched.append(shared)
            stored.role |= Role.SHARED | Role.ECHO
    claim_lines(lines, stored.entry, fingerprints)
    find_original(stored, features, key, fingerprints)
    sketch = Sketch.of(stored, features).encode() if features.signature else b""
    fingerprints.known[key] = fingerprints.claimed[key] = sketch
