"""Defines a text's words as arrays, what is known about each word, and spans of them."""

from dataclasses import dataclass
from functools import cache
from typing import Final, NamedTuple

import numpy as np

from streamterm.models.strings import Ints, Mask, Pool, Strings, distinct, offsets


class Tag:
    """Parts of speech. Each is one letter, so that a grammar is a regular expression."""

    NOUN: Final = "N"
    VERB: Final = "V"
    NUMBER: Final = "M"
    OTHER: Final = "f"
    BREAK: Final = "."
    OPEN: Final = "<"
    CLOSE: Final = ">"
    # Chinese
    ADJECTIVE: Final = "A"
    DISTINGUISHER: Final = "B"
    PARTICLE: Final = "U"
    AND: Final = "C"
    DOT: Final = "D"
    # English. Its tagger has more, which its rules of context turn into these.
    MODIFIER: Final = "J"
    OF: Final = "o"


class Trait:
    """Bits. They are plain numbers, since combining enum flags is slow."""

    CONTENT: Final = 1 << 0
    """Neither a stop word, a number nor a lone character."""
    SPACED: Final = 1 << 1
    """Written with spaces around it."""
    CAPITAL: Final = 1 << 2
    RESPELLED: Final = 1 << 3
    """Spelled otherwise than its key."""
    INFLECTED: Final = 1 << 4
    """Its lemma is not its key."""
    UNKNOWN: Final = 1 << 5
    """A guess of the segmenter's, not a word of its dictionary."""
    FRAGMENT: Final = 1 << 6
    """Unknown, or a lone character or letter: perhaps a part of a new word."""
    POSITION: Final = 1 << 7
    """A lone character that means in, on, after and the like."""
    SERIAL: Final = 1 << 8
    """A number that could tell one model or version from another."""
    MEASURE: Final = 1 << 9
    """Shows that the number beside it is an amount or a date."""
    NAMELIKE: Final = 1 << 10
    """No content word, but often part of a name: a year, an initial, May, Times or 上期."""
    COUNTING: Final = 1 << 11
    """A Chinese word that starts with a numeral or a quantity, and is no amount."""
    PROPER: Final = 1 << 12
    """A proper name, by the segmenter's dictionary or by a capital that nothing else explains."""
    EVERYDAY: Final = 1 << 13
    """A stop word that can modify a noun in a term, as in second opinion or time series."""
    EVERYDAY_NOUN: Final = 1 << 14
    """A stop word that can end a term, as in reaction time."""
    LINK: Final = 1 << 15
    """A word of grammar that can stand inside a name, as in Save the Children."""
    VAGUE: Final = 1 << 16
    """An adjective such as old or big, which seldom makes a new term of the one that follows."""


class Word(NamedTuple):
    """All that is known about one word, whatever its neighbours are."""

    key: str
    """Folded for case and plural. A Latin word's ends in a space, so that keys just concatenate."""
    lemma: str
    tag: str
    traits: int = 0


def among(tags: Ints, wanted: str) -> Mask:
    """Mark the tags, given as bytes, that are among the wanted letters."""
    marked: Mask = np.frombuffer(tags.tobytes().translate(_marks(wanted)), np.bool_)
    return marked


@cache
def _marks(wanted: str) -> bytes:
    return bytes(chr(code) in wanted for code in range(256))


@dataclass(frozen=True)
class Tokens:
    """A text's tokens, as arrays. Token i is `text[offsets[i]:offsets[i + 1]]`."""

    text: Ints
    offsets: Ints
    tags: Ints
    traits: Ints
    folded: Strings
    """The tokens' keys, end to end."""
    words: Ints
    """Each token's place in `lemmas`."""
    lemmas: Pool

    def has(self, trait: int) -> Mask:
        """Mark the tokens that have any of those bits of `Trait`."""
        marked: Mask = self.traits & trait != 0
        return marked

    def tagged(self, tags: str) -> Mask:
        """Mark the tokens that have any of those letters of `Tag`."""
        return among(self.tags, tags)

    def are(self, mark: str) -> Mask:
        """Mark the tokens that begin with that character."""
        marked: Mask = self.text[self.offsets[:-1]] == ord(mark)
        return marked

    def characters(self, starts: Ints, ends: Ints) -> Ints:
        """Return the length of each run of tokens, in characters."""
        return self.offsets[ends] - self.offsets[starts]

    def keys(self, starts: Ints, ends: Ints) -> Strings:
        """Return the key of each run of tokens."""
        first, last = self.folded.starts[starts], ends - 1
        end = self.folded.ends[last] - (self.traits[last] & Trait.SPACED != 0)
        return Strings(self.folded.characters, first, np.where(ends > starts, end, first))

    def spellings(self, starts: Ints, ends: Ints) -> Strings:
        """Return each run of tokens as it is written, without the spaces around it."""
        first, end = self.offsets[starts], self.offsets[ends]
        space = ord(" ")
        first = first + (self.text[first] == space)
        end = end - (self.text[end - 1] == space)
        return Strings(self.text, first, np.maximum(first, end))  # a token may be one space


def ahead(marked: Mask) -> Mask:
    """Mark each token that stands before a marked one."""
    return np.concatenate([marked[1:], [False]])


class Spans(NamedTuple):
    """Runs of tokens, each [start, end)."""

    starts: Ints
    ends: Ints

    def where(self, keep: Mask) -> "Spans":
        """Return the spans that are marked."""
        return Spans(self.starts[keep], self.ends[keep])

    def holding(self, marked: Mask) -> Ints:
        """Return how many marked tokens each span holds."""
        before = offsets(marked)
        return before[self.ends] - before[self.starts]

    def codes(self) -> Ints:
        """Return one number for each span. The numbers sort in the order of the text."""
        return self.starts << 8 | (self.ends - self.starts)


def union(*all_spans: Spans) -> Spans:
    """Return all the spans, each once, in the order of the text."""
    codes = distinct(np.concatenate([spans.codes() for spans in all_spans]))
    return Spans(codes >> 8, (codes >> 8) + (codes & 0xFF))
