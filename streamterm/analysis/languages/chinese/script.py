"""Chinese characters, and their Traditional and Simplified forms."""

import re
from functools import cache
from typing import Any, Final

import numpy as np

from streamterm.models.strings import Ints, Mask, code_points

HAN: Final = "\u3007\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af"
"""Chinese characters, for use inside a regular expression's brackets."""
PUNCTUATION: Final = "，。、；：？！“”《》「」（）"
FIRST_CHARACTER: Final = "\u3007"
"""Every Chinese character sorts at or after this one, and every Latin letter before it."""

_BY_CONTEXT: Final = str.maketrans("瞭藉", "了借")

has_chinese: Final = re.compile(f"[{HAN}]").search


def classify(characters: Ints) -> tuple[Mask, Mask]:
    """Mark the Chinese characters among some code points, and the Chinese punctuation."""
    kinds = _kinds().take(characters, mode="clip")
    return kinds == 1, kinds == 2


@cache
def _kinds() -> Ints:
    kinds = np.zeros(ord(HAN[-1]) + 2, np.uint8)
    for first, last in re.findall("(.)(?:-(.))?", HAN):
        kinds[ord(first) : ord(last or first) + 1] = 1
    kinds[code_points(PUNCTUATION)] = 2
    return kinds


def simplify(text: str) -> str:
    """Return the text in Simplified characters, each at its old position."""
    if text.isascii():
        return text
    simplified: str = _converter().convert(text)
    if len(simplified) == len(text):
        return simplified
    # Only the line whose length would change is left as it is, so that it affects no other.
    return "\n".join(map(simplify, text.split("\n"))) if "\n" in text else text


def fold(character: str) -> str:
    """Return the Simplified character that a search takes this one for, whatever its context."""
    if not has_chinese(character):
        return character
    # Taiwan writes 著 for 着 too, and OpenCC needs a context to simplify 瞭 or 藉.
    folded: str = _converter("tw2s").convert(character.translate(_BY_CONTEXT))
    return folded


@cache
def _converter(conversion: str = "t2s") -> Any:
    import opencc

    return opencc.OpenCC(conversion)
