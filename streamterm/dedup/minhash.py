"""MinHash, by which a lightly edited copy of a text is known again."""

from functools import cache
from typing import Final

import numpy as np
from xxhash import xxh3_64_digest

from streamterm.analysis import languages
from streamterm.models.strings import Ints

SHORTEST_STORY: Final = 60
"""In letters, a Chinese character being three. Shorter texts can be alike by chance."""
SHORT_BODY: Final = 240
"""Below this, the title is part of the story. Above it, outlets may retitle as they like."""

_MIXERS: Final = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)
_BINS: Final = 128
_BIN_STARTS: Final = np.arange(_BINS, dtype=np.uint32) << 25
_BANDS: Final = np.arange(18).reshape(6, 3) * 7
_KEPT_BITS: Final = np.array([2, 1], np.uint32)
_EVERY_OTHER_BIT: Final = int("01" * _BINS, 2)
_CHANCE: Final = 1 / 4  # that two unrelated bins agree in the two bits that are kept


def minhash(title: str, lines: list[str]) -> Ints | None:
    """Return the least shingle hash in each of 128 ranges, or None for a short text."""
    letters, size = _letters("".join(lines))
    if size < SHORT_BODY:
        letters, size = _letters("".join([title, *lines]))
    if size < SHORTEST_STORY:
        return None
    # A shingle is four Chinese characters or twelve letters. Views read them all without copying.
    width, length = (2, 8) if size > 1.5 * len(letters) else (1, 12)
    data = letters.astype(f"<u{width}", copy=False).tobytes()
    shingles = (len(data) - length) // width + 1
    heads = np.ndarray(shingles, "<u8", data, 0, (width,))
    tails = np.ndarray(shingles, "<u8", data, length - 8, (width,))
    mixed = heads * _MIXERS[0]
    mixed ^= mixed >> 29
    mixed ^= tails
    mixed *= _MIXERS[1]
    mixed >>= 32
    hashes = mixed.astype(np.uint32)
    hashes.sort()
    least: Ints = hashes.take(hashes.searchsorted(_BIN_STARTS), mode="wrap")
    return least


def _letters(text: str) -> tuple[Ints, int]:
    """Without case, script, spaces or punctuation; and their size."""
    folded = _letter_folding().take(np.frombuffer(text.encode("utf-16-le"), "<u2"))
    letters = folded[folded != 0]
    return letters, len(letters) + 2 * int(np.count_nonzero(languages.is_unspaced(letters)))


@cache
def _letter_folding() -> Ints:
    is_letter = np.fromiter(map(str.isalnum, map(chr, range(1 << 16))), np.bool_)
    folding: Ints = languages.character_folding() * is_letter
    return folding


def bands(hashes: Ints) -> list[bytes]:
    """Return six keys. Similar texts very likely share one, and others hardly ever."""
    return list(map(xxh3_64_digest, hashes[_BANDS].astype("<u4").view("V12").ravel().tolist()))


def signature(hashes: Ints) -> bytes:
    """Return two bits of each bin, which are enough to check a match that `bands` suggests."""
    return np.packbits(hashes[:, None] & _KEPT_BITS).tobytes()


def similarity(one: bytes, other: bytes) -> float:
    """Estimate the Jaccard similarity of two texts' shingles from their signatures."""
    if not (one and other):
        return 0.0
    different = int.from_bytes(one) ^ int.from_bytes(other)
    disagreeing = ((different | different >> 1) & _EVERY_OTHER_BIT).bit_count()
    return (1 - disagreeing / _BINS - _CHANCE) / (1 - _CHANCE)
