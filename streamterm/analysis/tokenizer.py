"""Turns text into tagged tokens, and remembers what it has worked out about each."""

import threading
from collections.abc import Sequence
from itertools import chain
from typing import Final

import numpy as np

from streamterm.analysis.languages.interface import Language, Segmenter
from streamterm.analysis.numbering import Numbering
from streamterm.analysis.posts import close_topics
from streamterm.analysis.tokens import Tag, Tokens, Trait
from streamterm.models.strings import Ints, Pool, Strings, code_points, offsets, ranges, with_room

MAX_REMEMBERED_TOKENS: Final = 500_000


class Lexicon:
    """What has been worked out about each token, as arrays.

    A token is one word, unless the segmenter's guess needed splitting.
    """

    def __init__(self, segmenter: Segmenter) -> None:
        self._segmenter = segmenter
        self.tokens = Numbering()
        self._first_words = np.zeros(1, np.int32)
        """Token i is the words from `_first_words[i]` up to `_first_words[i + 1]`."""
        self.keys, self.lemmas = Pool(), Pool()
        self.facts = np.zeros((0, 3), np.int32)
        """Of each word: its characters, tag and traits."""

    def words(self, tokens: Strings) -> Ints:
        """Return the numbers of the words that the tokens are made of, learning any new ones."""
        known = len(self.tokens)
        numbers = self.tokens.add(tokens)
        if len(self.tokens) > known:
            self._learn(known, self.tokens.strings[np.arange(known, len(self.tokens))].tolist())
        firsts = self._first_words[numbers]
        return ranges(firsts, offsets(self._first_words[1:][numbers] - firsts))

    def _learn(self, first_token: int, tokens: list[str]) -> None:
        described = list(map(self._segmenter.describe, tokens))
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


class Tokenizer:
    """Cuts text into words and tags them. Several threads may share one."""

    def __init__(self, segmenter: Segmenter, languages: Sequence[Language]) -> None:
        self._segmenter, self._lexicon, self.languages = segmenter, Lexicon(segmenter), languages
        self._lock = threading.Lock()

    def tokenize(self, text: str) -> Tokens:
        """Return the tokens of a normalised text that ends in a line break."""
        with self._lock:
            return self._tokenize(text)

    def _tokenize(self, text: str) -> Tokens:
        if len(self._lexicon.tokens) > MAX_REMEMBERED_TOKENS:
            self._lexicon = Lexicon(self._segmenter)
        text = close_topics(text)
        for language in self.languages:
            text = language.tidy(text)
        respelled = text
        for language in self.languages:
            respelled = language.respell(respelled)
        characters, lexicon = code_points(respelled), self._lexicon
        marks = self._segmenter.cut(characters)
        bounds = np.append(np.flatnonzero(marks), len(characters))
        words = lexicon.words(Strings(characters, bounds[:-1], bounds[1:]))
        lengths, tags, traits = lexicon.facts.take(words, axis=0).T.copy()
        if marks.dtype != np.bool_:
            tags = np.where(tags == ord(Tag.BREAK), tags, marks[bounds[:-1]])
        bounds = offsets(lengths)
        if respelled != text:
            tagged, characters = characters, code_points(text)
            changed = np.flatnonzero(characters != tagged)
            traits[bounds.searchsorted(changed, "right") - 1] |= Trait.RESPELLED
        tags, ends_line = tags.astype(np.uint8), characters[bounds[:-1]] == ord("\n")
        for language in self.languages:
            tags = language.resolve(tags, traits, ends_line)
        folded = lexicon.keys[words].packed()
        return Tokens(characters, bounds, tags, traits, folded, words, lexicon.lemmas)
