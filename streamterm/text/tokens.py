"""Text to tagged tokens. The language is decided per stretch of text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Final

import numpy as np

from streamterm.counts import Ints, Mask
from streamterm.text import chinese, english
from streamterm.text.words import HAN, MAX_REMEMBERED_WORDS, Tag, Trait, Word

_LETTER: Final = "0-9A-Za-zÀ-ÖØ-öø-ɏΑ-ωЀ-ӿḀ-ỿ"
_WORD: Final = rf"""
    (?:[A-Za-z]\.){{2,}}                                    # U.S.
    | [{_LETTER}]+
      (?: [-&][{_LETTER}]+                                  # COVID-19, AT&T
        | \.[a-z0-9]+ | (?<=\d),\d{{3}}                     # Node.js, 1,000
        | ['’](?![sS](?![{_LETTER}]))[{_LETTER}]+           # don't, but no possessive
      )*
      (?:(?<=[A-Za-z])(?:\+\+|[+\#](?![{_LETTER}{HAN}])))?  # C++, C#
"""
# Tokens take their spaces with them, so that they tile the text.
_TOKEN: Final = re.compile(rf"[ ]?(?:{_WORD})[ ]?|(?s:.)", re.VERBOSE)
_STARTS_WORD: Final = re.compile(f"[{_LETTER}]").match
_CHINESE_STRETCH: Final = re.compile(f"([{HAN}][{HAN}，。、；：？！“”《》「」（）\n]{{0,2000}})")


@dataclass(frozen=True)
class Tokens:
    """A text's tokens, as arrays. Token i is `text[offsets[i]:offsets[i + 1]]`."""

    text: str
    offsets: Ints
    words: list[Word]
    word_keys: list[str]
    tags: str
    traits: Ints
    folded: str
    """The words' keys, joined."""
    folded_offsets: Ints

    def has(self, trait: Trait) -> Mask:
        return self.traits & int(trait) != 0

    def tagged(self, tags: str) -> Mask:
        return _among(self.tags, tags)

    def characters(self, starts: Ints, ends: Ints) -> Ints:
        return self.offsets[ends] - self.offsets[starts]

    def keys(self, starts: Ints, ends: Ints) -> list[str]:
        """The key of each run of tokens."""
        trailing_space = self.traits[ends - 1] & int(Trait.LATIN) != 0
        return _slices(
            self.folded, self.folded_offsets[starts], self.folded_offsets[ends] - trailing_space
        )

    def spellings(self, starts: Ints, ends: Ints) -> list[str]:
        return list(map(str.strip, _slices(self.text, self.offsets[starts], self.offsets[ends])))


class Tokenizer(dict[str, Word]):
    """Splits text, and remembers what it has worked out about each token."""

    def __init__(self, segmenter: chinese.Segmenter) -> None:
        self._segmenter = segmenter

    def __missing__(self, token: str) -> Word:
        bare = token.strip(" ") or token
        describe = english.describe if _STARTS_WORD(bare) else self._segmenter.describe
        self[token] = word = describe(bare)
        return word

    def tokenize(self, text: str) -> Tokens:
        if len(self) > MAX_REMEMBERED_WORDS:
            self.clear()
        simplified = text if text.isascii() else chinese.simplify(text)
        tokens: list[str] = []
        for position, stretch in enumerate(_CHINESE_STRETCH.split(simplified)):
            tokens += self._segmenter.cut(stretch) if position % 2 else _TOKEN.findall(stretch)
        words = list(map(self.__getitem__, tokens))
        keys = [word.key for word in words]
        offsets = _offsets(tokens)
        traits = np.fromiter([word.traits for word in words], np.int32, len(words))
        if simplified != text:
            changed = np.flatnonzero(_code_points(text) != _code_points(simplified))
            traits[np.searchsorted(offsets, changed, "right") - 1] |= Trait.RESPELLED
        tags = _tags_in_context("".join([word.tag for word in words]), traits)
        # A lone character after a number is its unit, not the start of a word.
        is_unit = np.roll(_among(tags, Tag.NUMBER) & (traits & int(Trait.FRAGMENT) == 0), 1)
        traits[is_unit & (np.diff(offsets) == 1)] &= ~int(Trait.FRAGMENT)
        return Tokens(text, offsets, words, keys, tags, traits, "".join(keys), _offsets(keys))


def _tags_in_context(tags: str, traits: Ints) -> str:
    capital_word = int(Trait.CAPITAL | Trait.CONTENT)
    capitalised = traits & capital_word == capital_word
    # A capital that no sentence start explains makes a name, whatever else the word can be.
    is_name = capitalised & ~np.roll(_among(tags, Tag.BREAK + Tag.OPEN), 1)
    named = np.where(is_name, ord(Tag.NOUN), np.frombuffer(tags.encode(), np.uint8))
    return english.resolve(named.astype(np.uint8).tobytes().decode())


def _among(tags: str, wanted: str) -> Mask:
    table = np.zeros(128, np.bool_)
    table[list(wanted.encode())] = True
    return table[np.frombuffer(tags.encode(), np.uint8)]


def _offsets(strings: Iterable[str]) -> Ints:
    return np.concatenate([[0], np.fromiter(map(len, strings), np.int64).cumsum()])


def _code_points(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def _slices(text: str, starts: Ints, ends: Ints) -> list[str]:
    return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
