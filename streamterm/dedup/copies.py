"""Syndicated copies: documents that tell a story in nearly the words of an earlier one."""

from collections.abc import Iterable, Iterator
from typing import Final, NamedTuple, Self

import msgpack
from xxhash import xxh3_64_digest, xxh32_intdigest

from streamterm.dedup import format_1, minhash
from streamterm.dedup.features import Features
from streamterm.dedup.fingerprints import Fingerprints
from streamterm.models.parts import DAY, UNDATED
from streamterm.store.document_blobs import Role, StoredDocument
from streamterm.store.encoding import ENCODING

SIMILAR: Final = 0.6
"""The share of their shingles that a copy and its original have in common."""
CLOSE_IN_TIME: Final = 2 * DAY
TEMPLATE_BYTES: Final = 1200
"""One outlet's texts that are shorter, under different titles, are a form filled in again."""
REISSUED: Final = 0.9
"""So are its longer ones, unless they are this similar."""


class Sketch(NamedTuple):
    """What the store keeps of a document, under its own key, for later ones to be compared with."""

    time: int
    is_copy: bool
    domain: int
    """This and the next two are hashes, and 0 for nothing."""
    outlet: int
    title: int
    signature: bytes
    lead: bytes
    """Its opening. What that is about is worked out only if a similar document comes."""

    @classmethod
    def of(cls, stored: StoredDocument, features: Features) -> Self:
        """Sketch a document."""
        return cls(
            stored.time,
            stored.is_copy,
            short_hash(stored.domain),
            short_hash(stored.document.outlet),
            short_hash(features.title),
            features.minhash.signature,
            features.lead.encode(ENCODING),
        )

    @classmethod
    def decode(cls, value: bytes) -> Self:
        """Read a stored sketch."""
        return cls(*msgpack.unpackb(value))

    def encode(self) -> bytes:
        """Return the sketch as the store keeps it."""
        value: bytes = msgpack.packb(self)
        return value


def short_hash(text: str | None) -> int:
    """Return 32 bits that stand for a text, or 0 for none."""
    return xxh32_intdigest(text.encode()) if text else 0


def tells_the_same(features: Features, other: Sketch) -> bool:
    """Say whether a document has most of another's words, and is about the same names."""
    similarity = minhash.similarity(features.minhash.signature, other.signature)
    return similarity >= SIMILAR and features.has_subject_of(other.lead.decode(ENCODING))


def are_close(time: int, other: int, seconds: int = CLOSE_IN_TIME) -> bool:
    """Say whether two times are at most `seconds` apart. An undated one is close to any."""
    return UNDATED in (time, other) or abs(time - other) <= seconds


def bands_to_follow(batch: Iterable[tuple[Features, int]], known: Iterable[bytes]) -> list[bytes]:
    """Return what `find_original` would ask about these documents one by one."""
    seen, wanted = set(known), []
    for features, time in batch:
        bands = features.minhash.bands
        if not seen.isdisjoint(bands):
            wanted += (taken := [band for band in bands if band in seen])
            for domain in features.document.domains:
                wanted += _nearby(taken, domain, time)
        seen.update(bands)
    return wanted


def find_original(
    stored: StoredDocument, features: Features, key: bytes, fingerprints: Fingerprints
) -> None:
    """Mark a document that is a copy or an echo, and claim its bands, which then lead to `key`.

    A band leads to the first document that had it. That may be months old, or in another domain.
    So a document that finds a band taken also tries it within its own days, and its own domain.
    """
    entry, period = stored.entry, stored.time // CLOSE_IN_TIME
    if not (taken := fingerprints.claim_all(features.minhash.bands, entry.claimed, key)):
        return
    nearby = _nearby(taken, stored.domain, stored.time)
    fingerprints.fetch(nearby)
    values = (fingerprints.match(band, entry) for band in taken + nearby)
    leads = list(dict.fromkeys(filter(None, values)))
    fingerprints.claim_all(_narrowed(taken, stored.domain, period), entry.claimed, key)

    fingerprints.fetch(leads)
    new = Sketch.of(stored, features)
    for lead in leads:
        if sketch := fingerprints.match(lead, entry):
            other = Sketch.decode(sketch)
        elif old := format_1.story(lead, stored.domain):
            time, is_same_domain, signature = old
            other = Sketch(time, False, new.domain * is_same_domain, 0, 0, signature, b"")
        else:
            continue
        if _is_original(other, new, features):
            if other.domain != new.domain:
                stored.role |= Role.ECHO
            elif not stored.is_copy:
                stored.role |= Role.COPY
                stored.entry = entry._replace(original=lead if sketch else b"")


def _is_original(earlier: Sketch, new: Sketch, features: Features) -> bool:
    is_same_outlet = earlier.outlet == new.outlet
    # What one outlet says again a day later is news again, as a daily warning is.
    longest_gap = DAY - 1 if is_same_outlet else CLOSE_IN_TIME
    if earlier.is_copy or not are_close(new.time, earlier.time, longest_gap):
        return False
    if is_same_outlet and new.outlet and earlier.title != new.title:
        is_long = len(features.document.text.encode()) >= TEMPLATE_BYTES
        if not is_long or minhash.similarity(new.signature, earlier.signature) < REISSUED:
            return False
    return tells_the_same(features, earlier)


def _nearby(bands: list[bytes], domain: str, time: int) -> list[bytes]:
    period = time // CLOSE_IN_TIME
    return list(_narrowed(bands, domain, period - 1, period, period + 1))


def _narrowed(bands: list[bytes], domain: str, *periods: int) -> Iterator[bytes]:
    scopes = [f"{period}\0{name}".encode() for period in periods for name in ("", domain)]
    return (xxh3_64_digest(band + scope) for band in bands for scope in scopes)
