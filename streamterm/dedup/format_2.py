"""Reads the identities that version 0.2 left in a store, so that nothing in it counts twice.

It spelt links as courlan 1.5 does, and its labels say nothing of a document's wording.
"""

import re
import struct
from contextlib import suppress
from typing import Final, NamedTuple, Self
from urllib.parse import parse_qsl, quote, quote_plus, urlsplit

from xxhash import xxh3_64_digest, xxh3_128_digest

from streamterm.dedup.copies import REISSUED, SIMILAR, Sketch, are_close, short_hash, tells_the_same
from streamterm.dedup.fingerprints import Fingerprints
from streamterm.dedup.identity import KEY_BYTES, Identity, handle_of, scope_of, whole_key
from streamterm.dedup.labels import (
    DISTINCTIVE_BYTES,
    SAME_DAY,
    SENTENCE,
    SIMILAR_PHRASE,
    Repeat,
    figures_of,
)
from streamterm.dedup.minhash import similarity
from streamterm.models.documents import Document

_LABEL: Final = struct.Struct(f"<{KEY_BYTES}sIIIHi")
"""The key; hashes of the words, the title, the link as given and as spelt; the time in minutes."""
_TRACKER: Final = re.compile(
    r"^(?:(?:dc|fbc|gc|twc|yc|ysc)lid|(?:click|gbra|msclk|igsh|partner|wbra)id"
    r"|(?:ads?|mc|ga|gs|itm|mkt|ml|mtm|oly|pk|utm|vero)_)"
    r"|(?:\b|_)(?:aff|campaign|cl?id|eid|ga|gl|kwd|keyword|medium|ref|session|source|uid|xtor)"
)


class FormerIdentity(NamedTuple):
    """The fingerprints that version 0.2 would have given a document in one domain."""

    key: bytes
    by_id: bytes
    by_url: bytes

    @classmethod
    def of(cls, identity: Identity) -> Self:
        """Work them out. One that the document lacks is empty."""
        document, key, scope = identity.features.document, identity.key, identity.scope
        identifier, link = former_url(document.id), former_url(document.url)
        if (identifier, link) != (identity.identifier, identity.link):
            key = whole_key(document, scope, identifier, link)
        if document.id_scope:
            identifier = f"{document.id_scope}\0{identifier}"
        by_id = xxh3_128_digest(f"{scope}id\0{identifier}".encode()) if identifier else b""
        by_url = xxh3_64_digest(f"{scope}\0{link}".encode()) if link else b""
        return cls(key, by_id[:KEY_BYTES], by_url)

    def recognise(self, identity: Identity, fingerprints: Fingerprints) -> Repeat | None:
        """Say whether version 0.2 has stored the document: as it is, or in another version."""
        known, document = fingerprints.known, identity.features.document
        handles = [handle for handle in (self.by_id, self.by_url) if handle in known]
        if self.key in known:
            # The key that `/a?eid=7` had is that of `/a`, which may have been stored since.
            later = handle_of(identity.scope, former_url(document.url or document.id))
            fingerprints.fetch([later])
            if handles or later not in known:
                return "duplicate"
        for handle in handles:
            if repeat := self._compare(identity, known[handle], handle == self.by_id, fingerprints):
                return repeat
        return None

    def _compare(
        self, identity: Identity, label: bytes, has_id: bool, fingerprints: Fingerprints
    ) -> Repeat | None:
        key, words, title, _, link, minute = _LABEL.unpack(label)
        features, document = identity.features, identity.features.document
        text, own_link = document.text, short_hash(former_url(document.url)) & 0xFFFF
        if len(text.encode()) < DISTINCTIVE_BYTES:
            text = document.title and f"{document.title}\0{text}"
        has_title, has_time = title == short_hash(document.title), minute == identity.time // 60
        if key == self.key:
            return "duplicate"
        if link and own_link and link != own_link and not identity.identifier:
            return None  # all that they share is a placeholder
        if document.id and not (has_id or are_close(60 * minute, identity.time)):
            return None
        if words and words == short_hash(text):
            return "duplicate" if has_title else "changed"
        fingerprints.fetch([key])
        sketch = Sketch.decode(value) if (value := fingerprints.known.get(key)) else None
        is_same_day = are_close(60 * minute, identity.time, SAME_DAY)
        agreements = bool(title and has_title) + (has_time and bool(minute or link)) + bool(link)
        is_in_place = has_id and link == own_link and agreements > 1 and is_same_day
        if not sketch:  # it was too short for one, or else its busy day has been summarised
            has_outgrown = value == b"" and features.minhash.size >= SENTENCE
            return "changed" if is_in_place and not has_outgrown else None
        alike = similarity(features.minhash.signature, sketch.signature)
        if is_in_place and alike >= (SIMILAR if document.text else SIMILAR_PHRASE):
            return "changed"
        # A daily report may have its figures further down than a sketch reaches.
        is_reused = any(handle in fingerprints.known for handle in identity.handles)
        if not is_same_day and len(figures_of(features)) > 2 and (is_reused or alike < REISSUED):
            return None
        return "changed" if tells_the_same(features, sketch) else None


def former_record_key(document: Document) -> bytes:
    """Return the key by which a document's domains shared it."""
    identifier, link = former_url(document.id), former_url(document.url)
    return whole_key(document, scope_of(document, ""), identifier, link)


def former_url(url: str | None) -> str:
    """Return a link as version 0.2 spelt it. Other text stays as it is."""
    if not url or not url.startswith(("http://", "https://")):
        return url or ""
    if "?" in url or "#" in url:
        with suppress(ValueError):
            url = _normalised(url)
    host, _, path = url.partition("://")[2].partition("/")
    return f"{host.lower().removeprefix('www.')}/{path.rstrip('/')}"


def _normalised(url: str) -> str:
    scheme, host, path, query, fragment = urlsplit(re.sub("&amp;|&#0*38;|&#x0*26;", "&", url))
    host = host.lower().removesuffix(":443" if scheme == "https" else ":80").removesuffix(".")
    if "xn--" in host:
        with suppress(UnicodeError):
            host = host.encode().decode("idna")
    if "=" in fragment and "&" in fragment:
        fragment = _untracked(fragment)
    elif "=" in fragment and _TRACKER.search(fragment):
        fragment = ""
    path = re.sub(r"^(?:/\.\.(?![^/]))+", "", re.sub("/+", "/", path))
    path, fragment = (quote(part, safe="/%!=:,-") for part in (path, fragment))
    if query := _untracked(query):
        path = f"{path or '/'}?{query}"
    return f"{scheme}://{host}{path}{fragment and '#'}{fragment}"


def _untracked(query: str) -> str:
    pairs = [
        (name, value)
        for parameter in query.split("&")
        for name, value in parse_qsl(parameter, keep_blank_values=True, errors="surrogateescape")
        if (value or "=" not in parameter) and not _TRACKER.search(name.lower())
    ]
    return "&".join(
        "=".join(quote_plus(half, errors="surrogateescape") for half in pair).removesuffix("=")
        for pair in sorted(pairs, key=lambda pair: pair[0])
    )
