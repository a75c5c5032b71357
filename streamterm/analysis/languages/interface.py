"""What the rest of streamterm needs to know of a language."""

from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from streamterm.analysis.tokens import Spans, Tokens, Word
from streamterm.models.strings import Ints, Mask, offsets


class Form(IntEnum):
    """How a phrase reads, out of its context."""

    COMMON = 0
    PROPER = 1
    NEW_WORD = 2
    """It is one word if its parts seldom occur apart, and else a scrap of a sentence."""
    DOUBTFUL = 3
    """It may be a scrap of a sentence."""
    CLAUSE = 4
    """It has a verb, or is one. That can be a term of some field, but names no story."""
    SCRAP = 5
    """It holds a word of grammar that the segmenter has joined to its neighbour."""


class Segmenter(NamedTuple):
    """Turns text into words."""

    cut: Callable[[Ints], Mask]
    """Given a text's code points, marks those that begin a token."""
    describe: Callable[[str], list[tuple[str, Word]]]
    """Gives the words that a token is, each with its text. That is usually one."""


def beginnings(pieces: Iterable[str]) -> Mask:
    """Mark where each piece begins, in the text that they make together."""
    # Only the lengths are kept: each string is freed while it is still in the cache.
    bounds = offsets(np.fromiter(map(len, pieces), np.int64))
    marked = np.zeros(bounds[-1], np.bool_)
    marked[bounds[:-1]] = True
    return marked


class Language(NamedTuple):
    """Each function is given text of any language, and leaves alone what is not its own."""

    code: str
    """The language's ISO 639-1 code."""
    sentence_end: str
    """A regular expression for the gap between two sentences."""
    stop_words: frozenset[str]
    resolve: Callable[[Ints, Ints, Mask], Ints]
    """Settles tags by their context, given the tags, the traits and the tokens that end lines."""
    find_names: Callable[[Tokens], Iterator[Spans]]
    strip_boilerplate: Callable[[str], str]
    telling_words: Callable[[str], tuple[list[str], list[str]]]
    """Picks out a short text's names, and its other content words. It is quick, and rough."""
    form_of: Callable[[str], Form]
    is_title: Callable[[str, str, bool], bool]
    """Says whether a key's halves are a title and a name, given whether the title comes after."""
    is_given_name: Callable[[str, str], bool]
    """Says whether a key's halves may be a given name and a surname."""
    goes_on: Callable[[str, str, str], tuple[bool, bool]]
    """Given a term between its contexts, says whether a word goes on before it, and after it."""
    tidy: Callable[[str], str] = str
    """Spells a text as lists are to show it, with every character still in its place."""
    respell: Callable[[str], str] = str
    """Spells a text as it is to be tagged, with every character still in its place."""
