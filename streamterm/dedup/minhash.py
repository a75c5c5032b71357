"""Short hashes by which a repeated line, or a lightly edited copy, is known again."""

import re
from typing import Final

import numpy as np
from xxhash import xxh3_64_digest

from streamterm.analysis import languages
from streamterm.models.strings import Ints, Mask

SHORTEST_STORY: Final = 60
"""In letters, a Chinese character being three. Shorter texts can be alike by chance."""
SHORT_BODY: Final = 240
"""Below this, the title is part of the story. Above it, outlets may retitle as they like."""
SIMILAR: Final = 0.6
"""The share of their shingles that a copy and its original have in common."""

_MIXERS: Final = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)
_BINS: Final = 128
_BIN_STARTS: Final = np.arange(_BINS, dtype=np.uint32) << 25
_BANDS: Final = np.arange(18).reshape(6, 3) * 7
_KEPT_BITS: Final = np.array([2, 1], np.uint32)
_CHANCE: Final = 1 / 4  # that two unrelated bins agree in the two bits that are kept
_TITLE_BREAK: Final = re.compile(r" [-–—] | ?[|_] ?")
_CLOCK: Final = re.compile(r"\d:\d\d")
_DIGITS: Final = re.compile(r"\d+")


def passages(text: str, *, has_source: bool) -> list[str]:
    """The text's lines. Outer sentences stand apart, since a publisher may just add its own."""
    lines = [line for line in map(str.strip, text.split("\n")) if line]
    if not (lines and has_source):
        return lines
    lines[:1] = filter(None, languages.SENTENCE_END.split(lines[0], 1))
    sentences = languages.SENTENCE_END.split(lines.pop())
    return [p.strip() for p in [*lines, "".join(sentences[:-2]), *sentences[-2:]] if p.strip()]


def title_parts(title: str) -> list[str]:
    """A site's name or section often follows the title itself."""
    return _TITLE_BREAK.split(title)


def timeless(line: str) -> str:
    """A short line with a time of day is the same line at any other time."""
    is_timed = ":" in line and len(line) < 200 and _CLOCK.search(line)
    return _DIGITS.sub("0", line) if is_timed else line


def minhash(title: str, lines: list[str]) -> Ints | None:
    """The least shingle hash in each of 128 ranges, or None for a short text."""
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
    folded = languages.letter_folding().take(np.frombuffer(text.encode("utf-16-le"), "<u2"))
    letters = folded[folded != 0]
    return letters, len(letters) + 2 * int(np.count_nonzero(languages.is_unspaced(letters)))


def bands(hashes: Ints) -> list[bytes]:
    """Similar texts very likely share one of these, and others hardly ever."""
    return list(map(xxh3_64_digest, hashes[_BANDS].astype("<u4").view("V12").ravel().tolist()))


def signature(hashes: Ints) -> bytes:
    """Two bits of each bin: enough to check a match that `bands` suggests."""
    return np.packbits(hashes[:, None] & _KEPT_BITS).tobytes()


def agreement(one: bytes, other: bytes) -> Mask:
    """The bins in which two signatures agree."""
    different = np.unpackbits(np.frombuffer(one, np.uint8) ^ np.frombuffer(other, np.uint8))
    agreeing: Mask = different[0::2] | different[1::2] == 0
    return agreeing


def similarity(agreeing: Mask) -> float:
    """An estimate of the Jaccard similarity of the shingles behind these bins."""
    return (float(agreeing.mean()) - _CHANCE) / (1 - _CHANCE)
