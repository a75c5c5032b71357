"""Whether two records are versions of one document. docs/guarantees.md has the rule.

The earlier record is known only by its label, which has hashes and no text. So the rule is the same
for one that is stored, one whose busy day is summarised, and one that is forgotten.
"""

import re
import struct
from typing import Final, NamedTuple, Self

from streamterm.dedup import minhash
from streamterm.dedup.copies import CLOSE_IN_TIME, SIMILAR, Sketch, short_hash
from streamterm.dedup.features import MOST_NAMES, Features
from streamterm.dedup.fingerprints import Fingerprints
from streamterm.models.parts import HOUR
from streamterm.store.encoding import ENCODING

DISTINCTIVE_BYTES: Final = 60
"""A shorter text may be the same by chance, as two replies that say "thanks" are."""
SENTENCE_BYTES: Final = 100
SIMILAR_SENTENCE: Final = 0.35
"""In a text of up to SENTENCE_BYTES, one new word may leave only this share of the shingles."""
VERY_SIMILAR: Final = 0.75
"""Two texts that have less in common may be different ones above the same long footer."""
SAME_DAY: Final = 20 * HOUR
"""A daily report is further than this from the one before it, even if it is a little early."""

_PACKED: Final = struct.Struct("<12sIHIII?32s")
_NAME: Final = re.compile(r"[A-Z0-9][A-Za-z0-9]*")
_WORD: Final = re.compile(r"\w+")


class Label(NamedTuple):
    """Hashes of a document's fields, each 0 for nothing."""

    key: bytes
    id: int
    link: int
    title: int
    text: int
    time: int
    """Its own time in seconds, modulo 2**32."""
    is_short: bool
    wording: bytes
    """A set of shingles if it is short, or else a MinHash signature."""
    names: tuple[int, ...]
    """The first capitalised words and figures."""

    @classmethod
    def of(cls, features: Features, key: bytes, identifier: str, link: str, time: int) -> Self:
        """Label a document that has its MinHash."""
        document, hashes = features.document, features.minhash
        return cls(
            key,
            short_hash(identifier),
            short_hash(link) & 0xFFFF,
            short_hash(document.title),
            short_hash(document.text),
            time % 2**32,
            hashes.is_short,
            hashes.shingles if hashes.is_short else hashes.signature,
            _names(features.lead, MOST_NAMES),
        )

    @classmethod
    def decode(cls, value: bytes) -> Self:
        """Read a stored label."""
        names = struct.unpack_from(f"<{(len(value) - _PACKED.size) // 2}H", value, _PACKED.size)
        return cls._make((*_PACKED.unpack_from(value), names))

    def encode(self) -> bytes:
        """Return the label as the store keeps it."""
        return _PACKED.pack(*self[:-1]) + struct.pack(f"<{len(self.names)}H", *self.names)


def is_version(new: Label, old: Label, features: Features, fingerprints: Fingerprints) -> bool:
    """Decide about two records that have the same id, or the same link but for its slug."""
    has_id, has_link, has_title, has_time = (
        bool(ours and ours == theirs)
        for ours, theirs in zip(
            (new.id, new.link, new.title, new.time),
            (old.id, old.link, old.title, old.time),
            strict=True,
        )
    )
    has_other_id = bool(new.id and old.id and not has_id)
    has_moved = bool(new.link and old.link and not has_link)
    apart = abs(new.time - old.time) if new.time and old.time else 0
    size = len((features.document.text or features.title)[:SENTENCE_BYTES].encode())
    is_distinctive = size >= DISTINCTIVE_BYTES
    if has_moved and not has_id and not (new.text and is_distinctive and apart < SAME_DAY):
        return False
    if has_other_id and apart > CLOSE_IN_TIME:
        return False
    if new.text in (old.text, 0) and (  # it says nothing new, but perhaps in its title
        has_title
        or (new.text and is_distinctive)
        or (has_id and (has_link or (new.text and not has_moved)) and new.time == old.time)
    ):
        return True

    similarity = _similarity(features, old)
    if similarity < (SIMILAR_SENTENCE if size < SENTENCE_BYTES else SIMILAR):
        return False
    is_in_place = not (has_other_id or has_moved) and (has_id or has_title or has_time)
    if not (is_distinctive or (has_id and is_in_place)):  # comments under one link are often alike
        is_headline = not new.text and (has_id or similarity >= VERY_SIMILAR)
        if apart >= SAME_DAY or not (is_headline or (has_title and (has_id or is_in_place))):
            return False
    replaced = _replaced_names(new, old, features)
    if is_in_place and (is_distinctive or has_link or has_title):
        is_soon = apart < SAME_DAY or (apart <= CLOSE_IN_TIME and replaced <= 1)
        if new.time == old.time or (is_soon and similarity >= VERY_SIMILAR):
            return True
    # It may be a form that is filled in again. A sketch also has the names that have no capital.
    fingerprints.fetch([old.key])
    sketch = fingerprints.known.get(old.key)
    return not replaced and (
        not sketch or features.has_subject_of(Sketch.decode(sketch).lead.decode(ENCODING))
    )


def headline_hashes(title: str) -> bytes:
    """Return a hash of each of a title's first words. A name's or a figure's is odd."""
    words = [word for word in _WORD.findall(title) if len(word) > 3 or not word.islower()][:12]
    hashes = [short_hash(word) & 0xFFFE | (not word.islower()) for word in words]
    return struct.pack(f"<{len(hashes)}H", *hashes)


def is_reworded(new: bytes, old: bytes) -> bool:
    """Say whether two titles have half of their words in common, and no name for another."""
    ours, theirs = ({word for (word,) in struct.iter_unpack("<H", title)} for title in (new, old))
    is_renamed = all(any(word & 1 for word in own) for own in (ours - theirs, theirs - ours))
    return not is_renamed and 2 * len(ours & theirs) >= max(1, min(len(ours), len(theirs)))


def _similarity(features: Features, old: Label) -> float:
    """Estimate the share of their wording that two texts have in common, whatever their titles."""
    hashes = features.minhash
    if old.is_short:
        return minhash.set_similarity(hashes.shingles, old.wording)
    if hashes.is_short:  # its signature has the title too
        (hashes,) = minhash.minhashes([("", "".join(features.lines))])
    return minhash.similarity(hashes.signature, old.wording)


def _replaced_names(new: Label, old: Label, features: Features) -> int:
    """Return how many names and figures stand in place of others. Adding some replaces none."""
    every = _names("\n".join([features.title, *features.lines]))
    return min(len(set(old.names).difference(every)), len(set(new.names).difference(old.names)))


def _names(text: str, most: int | None = None) -> tuple[int, ...]:
    return tuple(
        [short_hash(name) & 0xFFFF for name in [*dict.fromkeys(_NAME.findall(text))][:most]]
    )
