"""What the rest of streamterm needs to know of a language."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from streamterm.analysis.spans import Spans
from streamterm.analysis.tokens import Tokens
from streamterm.analysis.words import Word
from streamterm.models.strings import Ints, Mask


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
    tidy: Callable[[str], str] = str
    """Spells a text as lists are to show it, with every character still in its place."""
    respell: Callable[[str], str] = str
    """Spells a text as it is to be tagged, with every character still in its place."""
