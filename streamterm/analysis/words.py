"""What is known about a word before its context is."""

from functools import cache
from typing import Final, NamedTuple

import numpy as np

from streamterm.models.strings import Ints, Mask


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
    found: Mask = np.frombuffer(tags.tobytes().translate(_marks(wanted)), np.bool_)
    return found


@cache
def _marks(wanted: str) -> bytes:
    return bytes(chr(code) in wanted for code in range(256))
