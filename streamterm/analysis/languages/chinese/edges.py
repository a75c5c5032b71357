"""Tells a word of two characters from the halves of its neighbours, as 华为 is in 中华为何.

Segmenting all text would double the cost of indexing it. So the rule looks only at the common
words of two characters that overlap the pair, and takes the likeliest reading of those. Longer
phrases and rare words need no rule, since they seldom arise by accident.
"""

from functools import cache
from typing import Final

import numpy as np

from streamterm.analysis.languages.chinese.script import has_chinese
from streamterm.analysis.languages.frequencies import frequency_bands
from streamterm.models.strings import Ints, Mask, code_points

_OVERLAPS: Final = 3
"""A chain of overlapping words is followed for this many characters on each side."""
_BANDS_A_STEP: Final = 5
"""A word's strength is kept in steps of this many of wordfreq's bands, so that it fits a byte."""


def is_common_pair(text: str) -> bool:
    """Say whether a folded text is a word that the rule applies to."""
    return len(text) == 2 and bool(has_chinese(text)) and bool(_strengths(code_points(text))[0])


def whole_pairs(characters: Ints) -> Mask:
    """Mark each place of a folded text where a common pair begins, and is read as one word."""
    strengths = np.append(_strengths(characters), 0).astype(np.int16)
    # What a pair adds to the best reading of the text before it, and of the text after it.
    before, after = strengths.copy(), strengths.copy()
    for _ in range(_OVERLAPS - 1):
        before[1:] = np.maximum(strengths[1:] - before[:-1], 0)
        after[:-1] = np.maximum(strengths[:-1] - after[1:], 0)
    is_whole: Mask = (strengths > 0) & (strengths >= np.roll(before, 1) + np.roll(after, -1))
    return is_whole


def splits_words(characters: Ints, starts: Ints, ends: Ints) -> Mask:
    """Mark the stretches of a folded text that only seem to be a word."""
    is_split = np.zeros(len(starts), np.bool_)
    pairs = np.flatnonzero((ends - starts == 2) & (characters[starts] >= ord("\u3400")))
    if len(pairs):
        reach = np.arange(-_OVERLAPS, _OVERLAPS + 2)
        contexts = characters.take(starts[pairs, None] + reach, mode="clip").ravel()
        middles = np.arange(len(pairs)) * len(reach) + _OVERLAPS
        is_split[pairs] = (_strengths(contexts)[middles] > 0) & ~whole_pairs(contexts)[middles]
    return is_split


def _strengths(characters: Ints) -> Ints:
    """Return, for each two neighbours, how much commoner they are as a word than by chance."""
    numbers, table = _pair_table()
    known = numbers.take(characters, mode="clip")
    strengths: Ints = table.take(known[:-1] * len(table) + known[1:])
    return strengths


@cache
def _pair_table() -> tuple[Ints, Ints]:
    """Return a number for each character, and the strength of each pair of those numbers."""
    bands = list(frequency_bands("zh", "small"))
    rarities = np.full(1 << 16, len(bands))
    words = [(w, n) for n, band in enumerate(bands) for w in band if "\u3400" <= w < "\ua000"]
    for word, rarity in words:
        if len(word) == 1:
            rarities[ord(word)] = rarity
    pairs, pair_rarities = zip(*((w, n) for w, n in words if len(w) == 2), strict=True)
    halves = code_points("".join(pairs)).clip(max=0xFFFF).reshape(-1, 2).T
    used, numbers = np.flatnonzero(np.bincount(halves.ravel())), np.zeros(1 << 16, np.int32)
    numbers[used] = np.arange(1, len(used) + 1)
    strengths = (rarities[halves].sum(axis=0) - pair_rarities) // _BANDS_A_STEP
    table = np.zeros((len(used) + 1, len(used) + 1), np.uint8)
    table[*numbers[halves]] = strengths.clip(1, 255)
    return numbers, table
