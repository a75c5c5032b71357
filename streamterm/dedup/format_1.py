"""Reads the fingerprints that a store of format 1 left, so that nothing in it counts twice."""

from collections.abc import Iterable
from datetime import datetime
from typing import Final

from xxhash import xxh3_64_digest, xxh3_64_hexdigest, xxh3_128_digest

from streamterm.dedup.fingerprints import Fingerprints
from streamterm.models.documents import Document, host_of
from streamterm.models.parts import DAY, HOUR, UNDATED
from streamterm.models.rules import Rules
from streamterm.store.migration import STAMP

_STORY_BYTES: Final = 40


def already_counted(
    documents: Iterable[Document], fingerprints: Fingerprints, rules: Rules
) -> set[tuple[int, str]]:
    """Return the place and the domain of each document that format 1 has counted."""
    if not rules.migrated:
        return set()
    candidates = [
        (place, document, domain, key)
        for place, document in enumerate(documents)
        for domain in document.domains
        for key in _identities(document, domain)
    ]
    fingerprints.fetch(key for *_, key in candidates)
    return {
        (place, domain)
        for place, document, domain, key in candidates
        if (stamp := fingerprints.known.get(key)) and _was_counted(document, stamp)
    }


def _identities(document: Document, domain: str) -> list[bytes]:
    """Return the keys that format 1 may have given a document: an id, else a link, else words."""
    if document.id_scope:
        return []  # format 1 read one topic, and that one's ids have no scope
    words = f"{document.title}\0{document.text}"
    if document.id:
        source = document.source if document.former_source is None else document.former_source
        plain = f"id\0{source or ''}\0{document.id}"
        names = [plain, f"{plain}\0{xxh3_64_hexdigest(words.encode())}"]  # for a numbered row
        if document.source and document.url:  # an aggregator's entry had the feed as its source
            names.append(f"id\0{host_of(document.url)}\0{document.id}")
        if document.url and document.id.isdigit():  # and for a numbered entry of a feed
            names.append(f"{plain}#{xxh3_64_hexdigest(document.url.encode())}")
    else:
        names = [f"url\0{document.url}" if document.url else f"text\0{words}"]
    return [xxh3_128_digest(f"{domain}\0{name}".encode()) for name in dict.fromkeys(names)]


def _was_counted(document: Document, stamp: bytes) -> bool:
    """Say whether this is the document that left a stamp, or may be.

    The key alone would for ever turn away each new comment under an old address. So the document
    must also belong in the bucket that owns the key.
    """
    hour, written_at = STAMP.unpack(stamp)
    if not isinstance(document.time, datetime):
        return True
    time = document.time.timestamp()
    if hour == UNDATED:  # format 1 may have failed to read its time, or found it far ahead
        return bool(time <= written_at or time > datetime.now(document.time.tzinfo).timestamp())
    came_early = written_at // HOUR == hour and written_at < time <= written_at + DAY
    return bool(time // HOUR == hour or came_early)


def story(value: bytes, domain: str) -> tuple[int, bool, bytes] | None:
    """Read a band's value of format 1: a time, whether it is the domain's, and a signature."""
    if len(value) != _STORY_BYTES + STAMP.size:
        return None
    hour, _ = STAMP.unpack(value[_STORY_BYTES:])
    return hour * HOUR, value[:4] == xxh3_64_digest(domain.encode())[:4], value[8:_STORY_BYTES]
