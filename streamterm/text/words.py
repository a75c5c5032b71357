"""What is known about a word before its context is."""

from enum import IntFlag, auto
from typing import Final, NamedTuple

HAN: Final = "\u3007\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af"
"""Chinese characters, for use inside a regular expression's brackets."""
MAX_REMEMBERED_WORDS: Final = 300_000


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
    # English. See english.py for the tags that context resolves into these.
    MODIFIER: Final = "J"
    OF: Final = "o"


class Trait(IntFlag):
    CONTENT = auto()
    """Neither a stop word, a number nor a lone character."""
    LATIN = auto()
    """Written with spaces around it."""
    CAPITAL = auto()
    RESPELLED = auto()
    """Spelled otherwise than its key."""
    UNKNOWN = auto()
    """A guess of the segmenter's, not a word of its dictionary."""
    FRAGMENT = auto()
    """Unknown, or a lone character or letter: perhaps a part of a new word."""
    POSITION = auto()
    """A lone character that means in, on, after and the like."""
    SERIAL = auto()
    """A number that could tell one model or version from another."""
    MEASURE = auto()
    """Shows that the number before it is an amount or a date."""


class Word(NamedTuple):
    key: str
    """Folded for case and plural. A Latin word's ends in a space, so that keys just concatenate."""
    lemma: str
    tag: str
    traits: int = 0
