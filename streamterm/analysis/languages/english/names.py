"""English names that the grammar would cut, at a number, a sign or a stop word."""

import re
from collections.abc import Iterator
from typing import Final

import numpy as np

from streamterm.analysis.languages.english.stop_words import STOP_WORDS
from streamterm.analysis.spans import Spans
from streamterm.analysis.tokens import Tokens, ahead
from streamterm.analysis.words import Tag, Trait
from streamterm.models.strings import Mask

MAX_NAME_TOKENS: Final = 5
_WORD: Final = re.compile("[A-Za-z]{3,}")


def telling_words(text: str) -> tuple[list[str], list[str]]:
    """Return the capitalised words in a short text, and its other words of some length."""
    words = [word for word in _WORD.findall(text) if word.lower() not in STOP_WORDS]
    names = [word for word in words if not word.islower()]
    return names, [word for word in words if word.islower() and len(word) > 4]


def find_names(tokens: Tokens) -> Iterator[Spans]:
    """Yield a noun with its letter, such as vitamin D, and runs of capitalised words."""
    is_amount = ahead(tokens.has(Trait.MEASURE))
    is_noun = tokens.tagged(Tag.NOUN) & tokens.has(Trait.CONTENT) & tokens.has(Trait.SPACED)
    is_letter = tokens.has(Trait.SERIAL) & tokens.has(Trait.FRAGMENT) & ~is_amount
    starts = np.flatnonzero(is_noun & ahead(is_letter))
    yield Spans(starts, starts + 2)
    yield from _capitalised(tokens, is_amount)


def _capitalised(tokens: Tokens, is_amount: Mask) -> Iterator[Spans]:
    """Capitalised words with numbers, initials, & or the likes of May among them."""
    is_word = tokens.has(Trait.CAPITAL) & tokens.tagged(Tag.NOUN + Tag.MODIFIER)
    is_number = tokens.tagged(Tag.NUMBER)
    is_extra = tokens.has(Trait.NAMELIKE) & ~(is_number & is_amount)
    is_extra &= is_number | ~ahead(is_number)  # a date
    after_initial = np.roll(tokens.has(Trait.NAMELIKE) & tokens.has(Trait.FRAGMENT), 1)
    is_sign = tokens.are("&") | tokens.are(".") & after_initial
    can_end = is_word | is_extra
    usable = can_end | is_sign
    starts = np.flatnonzero(is_word[:-1])
    only_words = np.ones(len(starts), np.bool_)  # the grammar has those already
    for length in range(2, MAX_NAME_TOKENS + 1):
        goes_on = usable[starts + length - 1]
        starts = starts[goes_on]
        only_words = only_words[goes_on] & is_word[starts + length - 1]
        yield Spans(starts, starts + length).where(can_end[starts + length - 1] & ~only_words)
