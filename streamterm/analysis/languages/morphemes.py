"""Makes a Language of a segmenter that tags words in their context, as for Japanese and Korean."""

import re
from collections.abc import Callable, Iterable
from enum import IntEnum
from functools import partial
from typing import Final

import numpy as np

from streamterm.analysis.languages.english import tagger as english
from streamterm.analysis.languages.frequencies import frequencies_of
from streamterm.analysis.languages.interface import Language, Segmenter
from streamterm.analysis.tokens import Tag, Trait, Word
from streamterm.models.strings import Ints, Mask, text_of

_LINE: Final = re.compile(r"[^\n]{1,2000}")
"""Sudachi refuses a long text, and Kiwi slows down."""
_LATIN_WORD: Final = re.compile("[A-Za-z][A-Za-z0-9]*+(?:[-&][A-Za-z0-9]++)*+")
_TELLING: Final = re.compile(
    "[A-Za-z]{3,}|[ァ-ヺー]{3,}|[\u4e00-\u9fff]{2,}|(?<![가-힣])[가-힣]{2}"
)


class Kind(IntEnum):
    """This is what a segmenter says of a word. Each value is a tag."""

    NOUN = ord(Tag.NOUN)
    NAME = ord("P")
    NUMBER = ord(Tag.NUMBER)
    OTHER = ord(Tag.OTHER)


Morphemes = Callable[[str], Iterable[tuple[int, Kind]]]


def by_morphemes(code: str, morphemes: Morphemes, *, is_spaced: bool) -> Language:
    """Return a language's rules, given what yields the start and kind of each word in a line."""
    return Language(
        code=code,
        segmenter=Segmenter(partial(_cut, morphemes), partial(_describe, is_spaced)),
        resolve=_resolve,
        frequencies=partial(frequencies_of, code),
        telling_words=lambda text: (_TELLING.findall(text), []),
    )


def _cut(morphemes: Morphemes, characters: Ints) -> Ints:
    tags = np.zeros(len(characters), np.uint8)
    for line in _LINE.finditer(text_of(characters)):
        tags[line.start()] = Kind.OTHER
        for start, kind in morphemes(line[0]):
            if start < len(line[0]):
                tags[line.start() + start] = kind
        for word in _LATIN_WORD.finditer(line[0]):  # segmenters cut these at each sign and digit
            tags[line.start() + word.start() + 1 : line.start() + word.end()] = 0
    tags[1:][characters[1:] == ord(" ")] = 0  # a space goes with the word before it
    tags[characters == ord("\n")] = ord(Tag.BREAK)
    return tags


def _describe(is_spaced: bool, token: str) -> list[tuple[str, Word]]:
    word, traits = token.strip(" ") or token, Trait.CONTENT
    if not any(map(str.isalnum, word)) or len(word) > english.MAX_WORD_LENGTH:
        return [(token, Word(word[0], word[0], Tag.BREAK))]
    if word.isascii() and english.starts_word(word):
        described = english.describe(word.replace(" ", "-"))
        key, traits = described.key.rstrip(), described.traits & ~Trait.INFLECTED
        if word.islower() and not traits & Trait.CONTENT:
            return [(token, described._replace(tag=Tag.BREAK))]
    else:
        key = word.lower().replace(" ", "-")
        traits = Trait.SPACED * (is_spaced or key[-1] < "\u3000") | Trait.CONTENT * (len(word) > 1)
    return [(token, Word(key + " " * bool(traits & Trait.SPACED), key, Tag.NOUN, traits))]


def _resolve(tags: Ints, traits: Ints, ends_line: Mask) -> Ints:
    is_name = tags == Kind.NAME
    tags[is_name] = Kind.NOUN
    traits[is_name] |= Trait.PROPER
    traits[tags != Kind.NOUN] &= ~Trait.CONTENT
    return tags
