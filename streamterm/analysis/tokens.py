"""Text to tagged tokens. The language is decided per stretch of text."""

import re
import threading
from dataclasses import dataclass
from itertools import chain
from typing import Final

import numpy as np

from streamterm.analysis.languages import chinese, english
from streamterm.analysis.numbering import Numbering
from streamterm.analysis.words import HAN, Tag, Trait, Word, among
from streamterm.models.strings import (
    Ints,
    Mask,
    Pool,
    Strings,
    code_points,
    offsets,
    ranges,
    with_room,
)

MAX_REMEMBERED_TOKENS: Final = 500_000

_LETTER: Final = "0-9A-Za-zÀ-ÖØ-öø-ɏΑ-ωЀ-ӿḀ-ỿ"
_WORD: Final = rf"""
    (?:[A-Za-z]\.){{2,}}                                    # U.S.
    | [{_LETTER}]+
      (?: [-&][{_LETTER}]+                                  # MiG-29, AT&T
        | \.[a-z0-9]+ | (?<=\d),\d{{3}}                     # Chart.js, 1,000
        | ['’](?![sS](?![{_LETTER}]))[{_LETTER}]+           # don't, but no possessive
      )*
      (?:(?<=[A-Za-z])(?:\+\+|[+\#](?![{_LETTER}{HAN}])))?  # Notepad++, F#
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
        found: Mask = self.traits & trait != 0
        return found

    def tagged(self, tags: str) -> Mask:
        return among(self.tags, tags)

    def are(self, mark: str) -> Mask:
        found: Mask = self.text[self.offsets[:-1]] == ord(mark)
        return found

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


class Lexicon:
    """What has been worked out about each token, as arrays.

    A token is one word, unless the segmenter's guess needed splitting.
    """

    def __init__(self, segmenter: chinese.Segmenter) -> None:
        self._segmenter = segmenter
        self.tokens = Numbering()
        self._first_words = np.zeros(1, np.int32)
        """Of each token, and of the one to come."""
        self.keys, self.lemmas = Pool(), Pool()
        self.facts = np.zeros((0, 3), np.int32)
        """Of each word: its characters, tag and traits."""

    def words(self, tokens: Strings) -> Ints:
        known = len(self.tokens)
        numbers = self.tokens.add(tokens)
        if len(self.tokens) > known:
            self._learn(known, self.tokens.strings[np.arange(known, len(self.tokens))].tolist())
        firsts = self._first_words[numbers]
        return ranges(firsts, offsets(self._first_words[1:][numbers] - firsts))

    def _learn(self, first_token: int, tokens: list[str]) -> None:
        described = list(map(self._describe, tokens))
        texts, words = zip(*chain.from_iterable(described), strict=True)
        keys, lemmas, tags, traits = zip(*words, strict=True)
        first_word, end = len(self.keys), first_token + len(tokens) + 1
        self._first_words = with_room(self._first_words, end)
        sizes = np.array(list(map(len, described)))
        self._first_words[first_token:end] = first_word + offsets(sizes)
        self.facts = with_room(self.facts, first_word + len(words))
        facts = [list(map(len, texts)), list(map(ord, tags)), traits]
        self.facts[first_word : first_word + len(words)] = np.transpose(facts)
        self.keys.extend(Strings.of(keys))
        self.lemmas.extend(Strings.of(lemmas))

    def _describe(self, token: str) -> list[tuple[str, Word]]:
        bare = token.strip(" ") or token
        if _STARTS_WORD(bare):
            return [(token, english.describe(bare))]
        return self._segmenter.describe(bare)


class Tokenizer:
    def __init__(self, segmenter: chinese.Segmenter) -> None:
        self._segmenter, self._lexicon = segmenter, Lexicon(segmenter)
        self._lock = threading.Lock()

    def tokenize(self, text: str) -> Tokens:
        with self._lock:
            return self._tokenize(text)

    def _tokenize(self, text: str) -> Tokens:
        if len(self._lexicon.tokens) > MAX_REMEMBERED_TOKENS:
            self._lexicon = Lexicon(self._segmenter)
        text = english.without_shouting(text)
        simplified = text if text.isascii() else chinese.simplify(text)
        # Only the lengths are kept: each string is freed while it is still in the cache.
        tokens = chain.from_iterable(
            self._segmenter.cut(stretch) if place % 2 else _TOKEN.findall(stretch)
            for place, stretch in enumerate(_CHINESE_STRETCH.split(simplified))
        )
        bounds = offsets(np.fromiter(map(len, tokens), np.int64))
        characters, lexicon = code_points(simplified), self._lexicon
        words = lexicon.words(Strings(characters, bounds[:-1], bounds[1:]))
        lengths, tags, traits = lexicon.facts.take(words, axis=0).T.copy()
        bounds = offsets(lengths)
        if simplified != text:
            simple, characters = characters, code_points(text)
            changed = np.flatnonzero(characters != simple)
            traits[bounds.searchsorted(changed, "right") - 1] |= Trait.RESPELLED
        _mark_units(tags, traits)
        tags = _tags_in_context(tags.astype(np.uint8), traits, characters[bounds[:-1]] == ord("\n"))
        folded = lexicon.keys[words].packed()
        return Tokens(characters, bounds, tags, traits, folded, words, lexicon.lemmas)


def _mark_units(tags: Ints, traits: Ints) -> None:
    """A lone character after a number is its unit, and some before one say "about" or "up"."""
    numbers = np.flatnonzero(
        (tags == ord(Tag.NUMBER)) & (traits & (Trait.FRAGMENT | Trait.COUNTING) == 0)
    )
    beside = np.append(numbers + 1, numbers[traits[numbers - 1] & Trait.MEASURE != 0] - 1)
    units = beside[
        traits[beside] & (Trait.FRAGMENT | Trait.CONTENT | Trait.LATIN) == Trait.FRAGMENT
    ]
    traits[units] &= ~Trait.FRAGMENT
    tags[units] = ord(Tag.OTHER)


def _tags_in_context(tags: Ints, traits: Ints, ends_line: Mask) -> Ints:
    latin_word = Trait.LATIN | Trait.CONTENT
    words = np.flatnonzero(traits & latin_word == latin_word)
    lines = np.flatnonzero(ends_line).searchsorted(words)
    is_capital = traits[words] & Trait.CAPITAL != 0
    # A capital makes a name, whatever else the word can be, unless a sentence start explains it,
    # or the whole line is in Title Case.
    is_title_case = (np.bincount(lines, ~is_capital) == 0) & (np.bincount(lines) >= 4)
    names = words[is_capital & ~is_title_case[lines]]
    tags[names[~among(tags[names - 1], Tag.BREAK + Tag.OPEN)]] = ord(Tag.NOUN)
    return english.resolve(tags)
