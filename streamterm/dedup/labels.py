"""Whether two records are versions of one document. docs/guarantees.md has the rule.

The earlier record is known only by its label, which has hashes and no text. So the rule is the same
for one that is stored, one whose busy day is summarised, and one that is forgotten.
"""

import re
import struct
from collections.abc import Sequence
from typing import Final, NamedTuple, Self

from xxhash import xxh32_intdigest

from streamterm.dedup import minhash
from streamterm.dedup.copies import CLOSE_IN_TIME, SIMILAR, Sketch, short_hash
from streamterm.dedup.features import MOST_NAMES, Features
from streamterm.dedup.fingerprints import Fingerprints
from streamterm.models.parts import HOUR
from streamterm.store.encoding import ENCODING

DISTINCTIVE_BYTES: Final = 60
"""A shorter text may be the same by chance, as two replies that say "thanks" are."""
SENTENCE_BYTES: Final = 100
SIMILAR_PHRASE: Final = 0.35
"""One new word may leave only this share of a phrase's shingles. A sentence keeps SIMILAR."""
VERY_SIMILAR: Final = 0.75
"""Two texts that have less in common may be different ones above the same long footer."""
SAME_DAY: Final = 20 * HOUR
"""A daily report is further than this from the one before it, even if it is a little early."""

_PACKED: Final = struct.Struct("<12sIHIII?32s")
_NAME: Final = re.compile(rb"[A-Z0-9][A-Za-z0-9]*")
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
    names: Sequence[int]
    """The first capitalised words and figures. A figure's hash is odd."""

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


class _Agreement(NamedTuple):
    """How two labels compare in all but wording. A field that either lacks says nothing."""

    id: bool
    link: bool
    title: bool
    time: bool
    has_other_id: bool
    has_moved: bool
    seconds_apart: int

    @classmethod
    def of(cls, new: Label, old: Label) -> Self:
        return cls(
            bool(new.id) and new.id == old.id,
            bool(new.link) and new.link == old.link,
            bool(new.title) and new.title == old.title,
            bool(new.time) and new.time == old.time,
            bool(new.id and old.id) and new.id != old.id,
            bool(new.link and old.link) and new.link != old.link,
            abs(new.time - old.time) if new.time and old.time else 0,
        )

    @property
    def is_in_place(self) -> bool:
        """Say whether nothing names another document, and more than a link names this one."""
        return not (self.has_other_id or self.has_moved) and (self.id or self.title or self.time)


def is_version(new: Label, old: Label, features: Features, fingerprints: Fingerprints) -> bool:
    """Decide about two records that have the same id, or the same link but for its slug."""
    same = _Agreement.of(new, old)
    size = len((features.document.text or features.title)[:SENTENCE_BYTES].encode())
    is_distinctive, is_same_day = size >= DISTINCTIVE_BYTES, same.seconds_apart < SAME_DAY
    if same.has_other_id and same.seconds_apart > CLOSE_IN_TIME:
        return False
    if same.has_moved and not (same.id or (is_distinctive and is_same_day)):
        return False
    if new.text in (old.text, 0):  # it says nothing new, but perhaps in its title
        is_retitled = same.id and same.time and (same.link or (new.text and not same.has_moved))
        if same.title or (new.text and is_distinctive) or is_retitled:
            return True

    similarity = _similarity(features, old)
    length = min(1, size / SENTENCE_BYTES) if same.id or same.title else 1
    if similarity < max(SIMILAR_PHRASE, SIMILAR * length):
        return False
    is_very_similar = similarity >= VERY_SIMILAR
    if not (is_distinctive or same.id):  # short comments under one link are often alike
        is_headline = not new.text and (is_very_similar or not same.has_other_id)
        if not (is_same_day and (is_headline or (same.title and same.is_in_place))):
            return False

    # It is an edit, or else a form that is filled in again, with other names or figures.
    names, figures = _replaced(new, old, features)
    is_correction = same.is_in_place and (
        not same.seconds_apart
        or (is_very_similar and is_same_day)
        or (is_very_similar and same.seconds_apart <= CLOSE_IN_TIME and names + figures <= 1)
    )
    if is_correction and same.id and (is_distinctive or same.link or same.title):
        return True
    if names or (figures and not (is_correction and is_distinctive)):
        return False
    has_capitals = len(features.lead.encode()) < 1.5 * len(features.lead)
    if has_capitals and (same.id or same.is_in_place) and (is_very_similar or length < 1):
        return True
    fingerprints.fetch([old.key])  # a sketch has its opening, with the names that lack a capital
    sketch = fingerprints.known.get(old.key)
    return not sketch or features.has_words_of(Sketch.decode(sketch).lead.decode(ENCODING))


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


def _replaced(new: Label, old: Label, features: Features) -> tuple[int, int]:
    """Return how many names, and how many figures, stand in place of others in an opening."""
    lost = set(old.names).difference(_names("\n".join([features.title, *features.lines])))
    gained = set(new.names).difference(old.names)
    if old.names and old.names[-1] in new.names:  # what follows has only moved up into the opening
        gained.difference_update(new.names[new.names.index(old.names[-1]) :])
    names, figures = (
        min(sum(name & 1 == kind for name in side) for side in (lost, gained)) for kind in (0, 1)
    )
    return names, figures


def _names(text: str, most: int | None = None) -> list[int]:
    names = [*dict.fromkeys(_NAME.findall(text.encode()))][:most]
    return [xxh32_intdigest(name) & 0xFFFE | (name < b"A") for name in names]
