"""What the rest of streamterm needs to know of a language."""

from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from streamterm.analysis.spans import Spans
from streamterm.analysis.tokens import Tokens
from streamterm.analysis.words import Word
from streamterm.models.strings import Ints, Mask


class Form(IntEnum):
    """How a phrase reads, out of its context."""

    COMMON = 0
    PROPER = 1
    DOUBTFUL = 2
    """It is one new word if its parts seldom occur apart, and else a scrap of a sentence."""
    CLAUSE = 3


class Segmenter(NamedTuple):
    """Turns text into words."""

    cut: Callable[[str], Iterable[str]]
    """Cuts a text into tokens, which together are the whole text."""
    describe: Callable[[str], list[tuple[str, Word]]]
    """Gives the words that a token is, each with its text. That is usually one."""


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
    is_title: Callable[[str, str], bool]
    """Given the two halves of a key, says whether they are a title and a person's name."""
    is_given_name: Callable[[str, str], bool]
    """Given the same, says whether they may be a given name and a surname."""
    goes_on: Callable[[str, str, str], tuple[bool, bool]]
    """Given a term between its contexts, says whether a word goes on before it, and after it."""
    tidy: Callable[[str], str] = str
    """Spells a text as lists are to show it, with every character still in its place."""
    respell: Callable[[str], str] = str
    """Spells a text as it is to be tagged, with every character still in its place."""
