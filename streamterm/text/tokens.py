"""Text to tagged tokens. The language is decided per stretch of text."""

import re
from dataclasses import dataclass
from typing import Final

import numpy as np

from streamterm.strings import Ints, Mask, Pool, Strings, code_points, offsets, ranges, with_room
from streamterm.text import chinese, english
from streamterm.text.words import HAN, Tag, Trait, Word, among

MAX_REMEMBERED_TOKENS: Final = 400_000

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
        return self.traits & trait != 0

    def tagged(self, tags: str) -> Mask:
        return among(self.tags, tags)

    def characters(self, starts: Ints, ends: Ints) -> Ints:
        return self.offsets[ends] - self.offsets[starts]

    def keys(self, starts: Ints, ends: Ints) -> Strings:
        """The key of each run of tokens."""
        first, last = self.folded.starts[starts], ends - 1
        end = self.folded.ends[last] - (self.traits[last] & Trait.LATIN != 0)
        return Strings(self.folded.characters, first, np.where(ends > starts, end, first))

    def spellings(self, starts: Ints, ends: Ints) -> Strings:
        first, end = self.offsets[starts], self.offsets[ends]
        space = ord(" ")
        return Strings(
            self.text, first + (self.text[first] == space), end - (self.text[end - 1] == space)
        )


class Lexicon(dict[str, int]):
    """What has been worked out about each token, as arrays that its number indexes.

    A token is one word, unless the segmenter's guess needed splitting.
    """

    def __init__(self, segmenter: chinese.Segmenter) -> None:
        self._segmenter = segmenter
        self._new: list[Word] = []
        self._new_facts: list[tuple[int, int, int, int]] = []
        self.keys_of, self.lemmas = Pool(), Pool()
        self.facts = np.zeros((0, 4), np.int32)
        """Of each word: its characters, tag, traits, and the words of its token from it on."""

    def __missing__(self, token: str) -> int:
        self[token] = number = len(self.lemmas) + len(self._new)
        bare = token.strip(" ") or token
        if _STARTS_WORD(bare):
            words = [(token, english.describe(bare))]
        else:
            words = self._segmenter.describe(bare)
        for place, (text, word) in enumerate(words):
            self._new.append(word)
            self._new_facts.append((len(text), ord(word.tag), word.traits, len(words) - place))
        return number

    def words(self, tokens: list[str]) -> Ints:
        firsts = np.fromiter(map(self.__getitem__, tokens), np.int64, len(tokens))
        if self._new:
            known = len(self.lemmas)
            self.facts = with_room(self.facts, known + len(self._new))
            self.facts[known : known + len(self._new)] = self._new_facts
            self.keys_of.extend(Strings.of([word.key for word in self._new]))
            self.lemmas.extend(Strings.of([word.lemma for word in self._new]))
            self._new, self._new_facts = [], []
        return ranges(firsts, offsets(self.facts[firsts, 3]))


class Tokenizer:
    """Not thread-safe."""

    def __init__(self, segmenter: chinese.Segmenter) -> None:
        self._segmenter, self._lexicon = segmenter, Lexicon(segmenter)

    def tokenize(self, text: str) -> Tokens:
        if len(self._lexicon) > MAX_REMEMBERED_TOKENS:
            self._lexicon = Lexicon(self._segmenter)
        simplified = text if text.isascii() else chinese.simplify(text)
        tokens: list[str] = []
        for position, stretch in enumerate(_CHINESE_STRETCH.split(simplified)):
            tokens += self._segmenter.cut(stretch) if position % 2 else _TOKEN.findall(stretch)
        lexicon = self._lexicon
        words = lexicon.words(tokens)
        lengths, tags, traits, _ = lexicon.facts.take(words, axis=0).T.copy()
        characters, bounds = code_points(text), offsets(lengths)
        if simplified != text:
            changed = np.flatnonzero(characters != code_points(simplified))
            traits[np.searchsorted(bounds, changed, "right") - 1] |= Trait.RESPELLED
        _mark_units(tags, traits)
        tags = _tags_in_context(tags.astype(np.uint8), traits)
        folded = lexicon.keys_of[words].packed()
        return Tokens(characters, bounds, tags, traits, folded, words, lexicon.lemmas)


def _mark_units(tags: Ints, traits: Ints) -> None:
    """A lone character after a number is its unit, and some before one say "about" or "up"."""
    numbers = np.flatnonzero((tags == ord(Tag.NUMBER)) & (traits & Trait.FRAGMENT == 0))
    beside = np.append(numbers + 1, numbers[traits[numbers - 1] & Trait.MEASURE != 0] - 1)
    units = beside[
        traits[beside] & (Trait.FRAGMENT | Trait.CONTENT | Trait.LATIN) == Trait.FRAGMENT
    ]
    traits[units] &= ~Trait.FRAGMENT
    tags[units] = ord(Tag.OTHER)


def _tags_in_context(tags: Ints, traits: Ints) -> Ints:
    capital_word = Trait.CAPITAL | Trait.CONTENT
    capitalised = np.flatnonzero(traits & capital_word == capital_word)
    # A capital that no sentence start explains makes a name, whatever else the word can be.
    tags[capitalised[~among(tags[capitalised - 1], Tag.BREAK + Tag.OPEN)]] = ord(Tag.NOUN)
    return english.resolve(tags)
