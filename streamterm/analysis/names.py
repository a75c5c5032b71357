"""Names that the grammar would cut, at a number, a sign or a stop word."""

from collections.abc import Iterator
from typing import Final

import numpy as np

from streamterm.analysis.spans import Spans
from streamterm.analysis.tokens import Tokens
from streamterm.analysis.words import Tag, Trait
from streamterm.models.strings import Mask

MAX_NAME_TOKENS: Final = 5


def spans(tokens: Tokens) -> Iterator[Spans]:
    is_amount = _next(tokens.has(Trait.MEASURE))
    yield from _numbered(tokens, tokens.has(Trait.SERIAL) & ~is_amount)
    yield from _capitalised(tokens, is_amount)
    yield _counting(tokens)


def _numbered(tokens: Tokens, is_serial: Mask) -> Iterator[Spans]:
    """A model, a version or a mission: a Chinese word and its number, or vitamin D."""
    latin, fragment = tokens.has(Trait.LATIN), tokens.has(Trait.FRAGMENT)
    is_noun = tokens.tagged(Tag.NOUN) & tokens.has(Trait.CONTENT)
    is_lone = fragment & ~tokens.has(Trait.CONTENT | Trait.MEASURE | Trait.POSITION | Trait.LATIN)
    chinese = is_noun & ~latin & _next(is_serial & ~latin) | is_lone & _next(is_serial & latin)
    lettered = is_noun & latin & _next(is_serial & fragment)
    starts = np.flatnonzero(chinese | lettered)
    yield Spans(starts, starts + 2)
    starts = np.flatnonzero(is_lone & _next(tokens.are("-") & _next(is_serial)))
    yield Spans(starts, starts + 3)


def _capitalised(tokens: Tokens, is_amount: Mask) -> Iterator[Spans]:
    """Capitalised words with numbers, initials, & or the likes of May among them."""
    is_word = tokens.has(Trait.CAPITAL) & tokens.tagged(Tag.NOUN + Tag.MODIFIER)
    is_number = tokens.tagged(Tag.NUMBER)
    is_extra = tokens.has(Trait.NAMELIKE) & ~(is_number & is_amount)
    is_extra &= is_number | ~_next(is_number)  # a date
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


def _counting(tokens: Tokens) -> Spans:
    """A coinage whose second half the segmenter takes for a quantity."""
    counting = tokens.has(Trait.COUNTING)
    is_lone = tokens.has(Trait.FRAGMENT) & ~tokens.has(Trait.MEASURE | Trait.POSITION | Trait.LATIN)
    starts = np.flatnonzero((counting | is_lone) & _next(counting))
    return Spans(starts, starts + 2)


def _next(marked: Mask) -> Mask:
    return np.concatenate([marked[1:], [False]])
