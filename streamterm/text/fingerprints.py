"""Short hashes by which a repeated line, or a lightly edited copy, is known again."""

import re
from typing import Final

import numpy as np
from xxhash import xxh3_64_digest

from streamterm.counters.strings import Ints, Mask

SHORTEST_STORY_BYTES: Final = 60
"""Shorter texts can be alike by chance, so they are never copies."""
SIMILAR: Final = 0.7
"""The share of their shingles that a copy and its original have in common."""

_SHINGLE_BYTES: Final = 12  # four Chinese characters, or two English words
_MIXERS: Final = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)
_BINS: Final = 128
_BIN_STARTS: Final = np.arange(_BINS, dtype=np.uint32) << 25
_BANDS: Final = np.arange(18).reshape(6, 3) * 7
_KEPT_BITS: Final = np.array([2, 1], np.uint32)
_CHANCE: Final = 1 / 4  # that two unrelated bins agree in the two bits that are kept
_SENTENCE_END: Final = re.compile(r"(?<=[。！？])(?![”」）)])|(?<=[a-z]{3}[.!?] )")


def passages(text: str, *, has_source: bool) -> list[str]:
    """The text's lines. A publisher may just append its footer, so last sentences stand apart."""
    lines = [line for line in map(str.strip, text.split("\n")) if line]
    if not (lines and has_source):
        return lines
    sentences = _SENTENCE_END.split(lines.pop())
    return [p.strip() for p in [*lines, "".join(sentences[:-2]), *sentences[-2:]] if p.strip()]


def minhash(text: str) -> Ints | None:
    """The least shingle hash in each of 128 ranges, or None for a short text."""
    data = text.lower().encode()
    if len(data) < SHORTEST_STORY_BYTES:
        return None
    shingles = len(data) - _SHINGLE_BYTES + 1
    # Overlapping views read every shingle without copying it.
    heads = np.ndarray(shingles, "<u8", data, 0, (1,))
    tails = np.ndarray(shingles, "<u8", data, _SHINGLE_BYTES - 8, (1,))
    mixed = heads * _MIXERS[0]
    mixed ^= mixed >> 29
    mixed ^= tails
    mixed *= _MIXERS[1]
    mixed >>= 32
    hashes = mixed.astype(np.uint32)
    hashes.sort()
    least: Ints = hashes.take(hashes.searchsorted(_BIN_STARTS), mode="wrap")
    return least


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
