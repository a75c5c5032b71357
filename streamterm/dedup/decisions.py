"""Takes each document through the three steps: its identity, its lines, and its story."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from streamterm.dedup.copies import Sketch, find_original, prefetch
from streamterm.dedup.features import Features, add_minhashes
from streamterm.dedup.fingerprints import Fingerprints
from streamterm.dedup.format_1 import already_counted
from streamterm.dedup.identity import Identity, claim_identity, recognise, record_key
from streamterm.dedup.lines import line_keys
from streamterm.models.rules import Rules
from streamterm.store.document_blobs import Role, StoredDocument

Repeat = Literal["duplicate", "changed"]


class _DomainKeys(NamedTuple):
    """A document's fingerprints in one of its domains."""

    domain: str
    identity: Identity
    lines: list[bytes]


def deduplicate(
    batch: Sequence[tuple[Features, int]], fingerprints: Fingerprints, rules: Rules
) -> Iterator[list[StoredDocument | Repeat]]:
    """For each document and its time, yield what is to be stored in each of its domains."""
    add_minhashes([features for features, _ in batch])
    planned, wanted = [], list[bytes]()
    for features, time in batch:
        by_domain = []
        for domain in features.document.domains:
            by_domain.append(keys := _keys(features, domain))
            wanted += *keys.identity.keys(), *keys.lines
        if len(by_domain) > 1:
            wanted.append(record_key(features.document))
        wanted += features.minhash.bands
        planned.append((features, time, by_domain))
    fingerprints.fetch(wanted)
    new = (plan[:2] for plan in planned if plan[2][0].identity.key not in fingerprints.known)
    prefetch(new, fingerprints)
    counted = already_counted((features.document for features, _ in batch), fingerprints, rules)
    for place, (features, time, by_domain) in enumerate(planned):
        outcomes: list[StoredDocument | Repeat] = []
        for domain, identity, lines in by_domain:
            if (place, domain) in counted:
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
    add_minhashes([features])
    _, identity, lines = _keys(features, stored.domain)
    identity_keys = identity.keys()
    fresh = StoredDocument(stored.document, stored.domain, stored.time)
    fresh.entry = fresh.entry._replace(arrival=entry.arrival)
    fresh.entry.identities.extend(key for key in entry.identities if key in identity_keys)
    fresh.entry.claimed.extend(key for key in entry.claimed if key in identity_keys)
    _weigh(fresh, features, identity.key, lines, fingerprints)
    return fresh


def _keys(features: Features, domain: str) -> _DomainKeys:
    lines = line_keys(features.document, domain, features.title, features.lines)
    return _DomainKeys(domain, Identity.of(features.document, domain), list(lines.values()))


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
    if lines:
        repeated = fingerprints.claim_all(dict.fromkeys(lines), stored.entry.claimed)
        stored.entry.matched.extend(repeated)
    find_original(stored, features, key, fingerprints)
    sketch = Sketch.of(stored, features).encode() if features.minhash.signature else b""
    fingerprints.known[key] = fingerprints.claimed[key] = sketch
