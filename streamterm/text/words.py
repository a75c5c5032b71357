"""What is known about a word before its context is."""

from enum import IntFlag, auto
from typing import Final, NamedTuple

HAN: Final = "\u3007\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af"
"""Chinese characters, for use inside a regular expression's brackets."""


class Tag:
    """Parts of speech. Each is one letter, so that a grammar is a regular expression."""

    NOUN: Final = "N"
    VERB: Final = "V"
    NUMBER: Final = "M"
    OTHER: Final = "f"
    BREAK: Final = "."
    # Chinese
    ADJECTIVE: Final = "A"
    DISTINGUISHER: Final = "B"
    PARTICLE: Final = "U"
    AND: Final = "C"
    # English. See english.py for the tags that context resolves into these.
    MODIFIER: Final = "J"


class Trait(IntFlag):
    CONTENT = auto()
    """Neither a stop word, a number nor a lone character."""
    LATIN = auto()
    """Written with spaces around it."""
    CAPITAL = auto()
    RESPELLED = auto()
    """Spelled otherwise than its key."""


class Word(NamedTuple):
    key: str
    """Folded for case and plural. A Latin word's ends in a space, so that keys just concatenate."""
    lemma: str
    tag: str
    traits: int = 0
