"""Whether a record is a document that is already stored. docs/guarantees.md has the rule.

Neither an id nor an address is proof by itself: exports share ids, and comments share addresses.
Each only leads to an earlier document, which must then agree in more.
"""

import struct
from datetime import datetime
from typing import Final, Literal, NamedTuple, Self

from xxhash import xxh3_64_digest, xxh3_128_digest

from streamterm.dedup.copies import Sketch, are_close, short_hash, tells_the_same
from streamterm.dedup.features import Features
from streamterm.dedup.fingerprints import Fingerprints
from streamterm.models.documents import Document
from streamterm.store.document_blobs import StoredDocument

KEY_BYTES: Final = 12
DISTINCTIVE_BYTES: Final = 60
"""A shorter text may be the same by chance, as two replies that say "thanks" are."""
_LABEL: Final = struct.Struct(f"<{KEY_BYTES}sIIIHi")


class Identity(NamedTuple):
    """The fingerprints by which a document is known again in one domain."""

    key: bytes
    """Stands for the whole record."""
    by_id: bytes | None
    by_url: bytes | None
    label: bytes
    """What those two lead to, which is a packed `_Label`."""

    @classmethod
    def of(cls, document: Document, domain: str) -> Self:
        """Work out a document's identity in one of its domains."""
        url, identifier = canonical_url(document.url), canonical_url(document.id)
        if document.id_scope:
            identifier = f"{document.id_scope}\0{identifier}"
        time = int(document.time.timestamp()) if isinstance(document.time, datetime) else 0
        scope, title, text = f"{domain}\0{document.source or ''}", document.title, document.text
        # A time tells documents apart only where no id does, since a poller may stamp each anew.
        key = _key(scope, identifier or str(time), url, title, text)
        is_distinctive = len(text) >= DISTINCTIVE_BYTES or len(text.encode()) >= DISTINCTIVE_BYTES
        label = _LABEL.pack(
            key,
            short_hash(text if is_distinctive else title and f"{title}\0{text}"),
            short_hash(title),
            short_hash(document.url),
            short_hash(url) & 0xFFFF,
            min(max(time // 60, -(2**31)), 2**31 - 1),
        )
        by_id = _key(scope, "id", identifier) if identifier else None
        return cls(key, by_id, xxh3_64_digest(f"{scope}\0\0{url}".encode()) if url else None, label)

    def keys(self) -> list[bytes]:
        """Return the fingerprints to look up."""
        return list(filter(None, self[:3]))


class _Label(NamedTuple):
    """Hashes of an earlier document's fields, each 0 for nothing, and its own time in minutes."""

    key: bytes
    words: int
    title: int
    url: int
    canonical_url: int
    minute: int


def canonical_url(url: str | None) -> str:
    """Return a link without its scheme and tracking parameters. Other text stays as it is."""
    if not url or not url.startswith(("http://", "https://")):
        return url or ""
    if "?" in url or "#" in url:  # the library is slow to load, and has nothing to do otherwise
        from courlan import normalize_url

        try:
            url = normalize_url(url)
        except ValueError:
            return url
    host, _, path = url.partition("://")[2].partition("/")
    return f"{host.lower().removeprefix('www.')}/{path.rstrip('/')}"


def record_key(document: Document) -> bytes:
    """Return a key for the record whatever its domain, by which its domains share it."""
    return Identity.of(document, "").key


def recognise(
    identity: Identity, features: Features, fingerprints: Fingerprints
) -> Literal["duplicate", "changed"] | None:
    """Say whether the document is stored already: as it is, or in another version."""
    if identity.key in fingerprints.known:
        return "duplicate"
    for key in (identity.by_id, identity.by_url):
        if not (value := key and fingerprints.known.get(key)):
            continue
        new, old = _Label(*_LABEL.unpack(identity.label)), _Label(*_LABEL.unpack(value))
        if old.key == new.key:
            return "duplicate"
        if _is_version(new, old, key == identity.by_id, features, fingerprints):
            return "duplicate" if new[1:3] == old[1:3] and new.words else "changed"
    return None


def claim_identity(identity: Identity, stored: StoredDocument, fingerprints: Fingerprints) -> None:
    """Claim a new document's fingerprints. Its own key gets its value when copies are sought."""
    entry, label = stored.entry, identity.label
    has_id = identity.by_id and fingerprints.claim(identity.by_id, entry.identities, label)
    fingerprints.claim(identity.key, entry.claimed if has_id else entry.identities)
    if identity.by_url:
        fingerprints.claim(identity.by_url, entry.claimed, label)


def _is_version(
    new: _Label, old: _Label, has_same_id: bool, features: Features, fingerprints: Fingerprints
) -> bool:
    """Decide about two records that have the same id, or else the same address."""
    words, title, url, time = (
        bool(new[n] and new[n] == old[n])
        for n in map(_Label._fields.index, ("words", "title", "url", "minute"))
    )
    if new.canonical_url and old.canonical_url and new.canonical_url != old.canonical_url:
        return words and new.title == old.title  # the same page has moved
    is_close = are_close(60 * new.minute, 60 * old.minute)
    if words and (has_same_id or is_close or not features.document.id):
        return True
    is_timeless = not (new.minute or old.minute)
    if has_same_id and is_close and url + title + (time or (url and is_timeless)) >= 2:
        return True
    if not (has_same_id or is_close):
        return False
    fingerprints.fetch([old.key])
    sketch = fingerprints.known.get(old.key)
    return bool(sketch and tells_the_same(features, Sketch.decode(sketch)))


def _key(*fields: str) -> bytes:
    return xxh3_128_digest("\0".join(fields).encode())[:KEY_BYTES]
