"""Finds the earlier documents of which a record may be a version. `labels` decides if it is.

Neither an id nor a link is proof by itself: exports share ids, and comments share links. Each is
only a *handle*, which leads to the label of the first document that had it. A later document under
the same handle is found by *anchors*, which are that handle joined to pieces of the document.
"""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Final, NamedTuple, Self

from xxhash import xxh3_64_digest, xxh3_128_digest

from streamterm.dedup.features import Features
from streamterm.dedup.fingerprints import Fingerprints
from streamterm.dedup.labels import (
    Label,
    Relation,
    figures_of,
    headline_hashes,
    is_reworded,
    relation,
)
from streamterm.dedup.links import canonical_url, without_slug
from streamterm.models.documents import Document
from streamterm.store.document_blobs import LedgerEntry

KEY_BYTES: Final = 12
HANDLE_BYTES: Final = 6
"""A handle can be short, since two documents that share one by chance are told apart as any are."""
_CLOSEST_FIRST: Final[tuple[Relation, ...]] = "duplicate", "changed", "extended"
_PLACEHOLDER: Final = re.compile(r"(?i)\W*|none|null|nil|n/?a|undefined|unknown|false|[\w.-]+/")


class Identity(NamedTuple):
    """The fingerprints by which a document is known again in one domain."""

    features: Features
    key: bytes
    """Stands for the whole record."""
    handles: list[bytes]
    """Its id's and then its link's, of those that it has."""
    by_slug: bytes | None
    """If its link is all that names it, a handle that lasts when a new headline changes that."""
    scope: str
    identifier: str
    link: str
    time: int

    @classmethod
    def of(cls, features: Features, domain: str) -> Self:
        """Work out a document's identity in one of its domains."""
        document, scope = features.document, scope_of(features.document, domain)
        link, identifier = canonical_url(document.url), canonical_url(document.id, fragment=True)
        key = whole_key(document, scope, identifier, link)
        if identifier and _PLACEHOLDER.fullmatch(identifier):
            identifier = ""
        is_named_by_link = document.text and identifier.partition("#")[0] in ("", link)
        stem = without_slug(link) if is_named_by_link else link
        by_slug = handle_of(scope, f"{stem}\0{features.lead[:32]}") if stem != link else None
        if identifier and document.id_scope:
            identifier = f"{document.id_scope}\0{identifier}"
        names = [identifier] if identifier == link else [identifier, link]
        handles = [handle_of(scope, name) for name in names if name]
        return cls(features, key, handles, by_slug, scope, identifier, link, own_time(document))

    def keys(self) -> list[bytes]:
        """Return the fingerprints to look up first."""
        return [self.key, *self.handles, *([self.by_slug] if self.by_slug else ())]

    def label(self) -> Label:
        """Return what the handles are to lead to."""
        return Label.of(self.features, self.identifier, self.link, self.time)

    def anchors(self) -> list[bytes]:
        """Return the first handle joined to each of some pieces, of which an edit leaves a few."""
        features = self.features
        text = (" ".join(features.lines) or features.title).encode()
        pieces = [text[:16], text[:96], text[-16:], *features.minhash.bands[:4]]
        pieces += b"%d" % self.time, b"%a" % figures_of(features)  # a form's words are all alike
        return [xxh3_64_digest(self.handles[0] + piece)[:HANDLE_BYTES] for piece in pieces]


def own_time(document: Document) -> int:
    """Return a document's own time in seconds, or 0 if it has none."""
    return int(document.time.timestamp()) if isinstance(document.time, datetime) else 0


def scope_of(document: Document, domain: str) -> str:
    """Return what a document's fingerprints begin with: ids and links hold within one source."""
    return f"{domain}\0{document.source or ''}\0"


def handle_of(scope: str, name: str) -> bytes:
    """Return the handle of an id or a link."""
    return xxh3_64_digest((scope + name).encode())[:HANDLE_BYTES]


def whole_key(document: Document, scope: str, identifier: str, link: str) -> bytes:
    """Return the key that stands for a record, given how its id and its link are spelt."""
    if document.id_scope:
        identifier = f"{document.id_scope}\0{identifier}"
    # A time tells documents apart only where no id does, since a poller may stamp each anew.
    name = identifier or str(own_time(document))
    fields = f"{scope}{name}\0{link}\0{document.title}\0{document.text}"
    return xxh3_128_digest(fields.encode())[:KEY_BYTES]


def record_key(document: Document) -> bytes:
    """Return a key for the record whatever its domain, by which its domains share it."""
    identifier = canonical_url(document.id, fragment=True)
    return whole_key(document, scope_of(document, ""), identifier, canonical_url(document.url))


def handles_to_follow(batch: Iterable[Identity], known: Mapping[bytes, bytes]) -> list[bytes]:
    """Return what must be followed before these documents are recognised or claim anything."""
    seen, wanted = set[bytes](), list[bytes]()
    for identity in batch:
        if (handles := identity.handles) and identity.key not in known:
            if handles[0] in seen or _may_be_anchored(identity, known):
                wanted += identity.anchors()
            wanted += filter(known.__contains__, handles)
            seen.update(handles)
    return wanted


def recognise(identity: Identity, fingerprints: Fingerprints) -> Relation | None:
    """Say whether the document is known already: as it is, or in another version."""
    if identity.key in fingerprints.known:
        return "duplicate"
    if not (earlier := _earlier(identity, fingerprints)):
        return None
    new = identity.label()
    relations = {relation(new, old, identity.features) for old in earlier}
    return next((kind for kind in _CLOSEST_FIRST if kind in relations), None)


def claim_identity(identity: Identity, entry: LedgerEntry, fingerprints: Fingerprints) -> None:
    """Claim a new document's fingerprints. Its own key gets its value when copies are sought.

    The first handle or anchor that is free gets its label, and the others point to that one.
    """
    handles, known = identity.handles, fingerprints.known
    is_first = bool(handles) and handles[0] not in known
    if handles and not is_first:
        handles = list(dict.fromkeys(handles + identity.anchors()))
    free = [handle for handle in handles if handle not in known]
    if free:
        fingerprints.claim(free[0], entry.identities, identity.label().encode())
        fingerprints.claim_all(free[1:], entry.identities, free[0])
    if len(free) < len(handles):
        entry.matched.extend(handle for handle in handles if handle not in free)
    if identity.by_slug and fingerprints.match(identity.by_slug, entry) is None and free:
        headline = headline_hashes(identity.features.title)
        fingerprints.claim(identity.by_slug, entry.identities, free[0] + headline)
    # A busy day's documents lose what they have only claimed. A label knows the same record.
    fingerprints.claim(identity.key, entry.claimed if is_first else entry.identities)


def _earlier(identity: Identity, fingerprints: Fingerprints) -> list[Label]:
    """Return the labels that a document's handles and anchors lead to."""
    known, keys = fingerprints.known, identity.handles
    if keys and _may_be_anchored(identity, known):
        keys = keys + identity.anchors()
    values = [known[key] for key in keys if key in known]
    value = identity.by_slug and known.get(identity.by_slug)
    if value and is_reworded(headline_hashes(identity.features.title), value[HANDLE_BYTES:]):
        values.append(value[:HANDLE_BYTES])
    if not values:
        return []
    fingerprints.fetch(filter(_is_pointer, values))
    labels = {known.get(value) if _is_pointer(value) else value for value in values}
    return [Label.decode(label) for label in labels if label]


def _may_be_anchored(identity: Identity, known: Mapping[bytes, bytes]) -> bool:
    """A handle is free again once its first document expires, but later ones' bands still show."""
    bands = identity.features.minhash.bands
    return not known.keys().isdisjoint([identity.handles[0], *bands])


def _is_pointer(value: bytes) -> bool:
    return len(value) == HANDLE_BYTES
