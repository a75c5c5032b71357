"""Gives each word of one language its key, which all its inflections share."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache, cached_property, lru_cache
from itertools import chain, takewhile
from typing import Final

from anyascii import anyascii
from simplemma.strategies import DefaultStrategy

from streamterm.analysis.languages.frequencies import frequency_bands, has_frequencies
from streamterm.analysis.languages.general.survey import commonest_words, survey_of
from streamterm.analysis.languages.grammars import GRAMMARS, Grammar
from streamterm.analysis.languages.interface import spaced_word
from streamterm.scoring.tuning import EVERYDAY

LONGEST_WORD: Final = 50
SHORTEST_STEM: Final = 4
_REMEMBERED: Final = 100_000
_UNWRITTEN: Final = re.compile("[\u0307\u0591-\u05c7\u0640\u064b-\u065f\u0670]")
"""Most writers of Hebrew and Arabic leave out these marks. The first is the dot of İ."""


class Vocabulary:
    """One language's words. Each answer depends on the word alone, and not on its neighbours."""

    def __init__(self, grammar: Grammar) -> None:
        self.grammar, self._survey = grammar, survey_of(grammar)
        self.calendar = frozenset(self._survey.calendar)
        self._stop_words = self.calendar.union(self._survey.stop_words)
        self._strategy = DefaultStrategy(dictionary_factory=self)
        self.lemma = lru_cache(_REMEMBERED)(self._lemma)
        self.in_dictionary_form = lru_cache(_REMEMBERED)(self._in_dictionary_form)

    def get_dictionary(self, lang: str) -> Mapping[str, str]:
        """Return the dictionary, as simplemma asks for it."""
        return self._survey.dictionary

    def lower(self, word: str) -> str:
        """Return a word in lower case, and without the marks that are optional."""
        if word.isascii():
            return word.lower()
        return _UNWRITTEN.sub("", word.lower()) or word

    def is_stop_word(self, word: str) -> bool:
        """Say whether a word is one of grammar. A country's own name may be as common as those."""
        listed = self.lower(word).casefold()
        if self.grammar.code == "sr":
            from wordfreq.transliterate import SR_LATN_TABLE

            listed = listed.translate(SR_LATN_TABLE)  # wordfreq has Serbian in Latin letters
        if not has_frequencies(self.grammar.frequencies) and len(word) < 3:
            return True
        return (listed in self._stop_words or self.lower(word) in self._stop_words) and not (
            word.istitle() and len(word) > 3 and self._is_only_a_name(word)
        )

    def is_ordinary(self, word: str) -> bool:
        """Say whether the dictionary has a word, and not as a name."""
        if self.grammar.capital_nouns:  # a name is about as common in other languages
            return bool(self._look_up(word)) and word.lower() not in _english_words()
        return not (self._look_up(word) or word.title())[0].isupper()

    def is_everyday(self, word: str) -> bool:
        """Say whether a word is an ordinary one, and common."""
        return self.lower(word).casefold() in self._everyday and self.is_ordinary(word)

    def key(self, word: str) -> str:
        """Return the key of a word of letters alone. A stop word is its own."""
        return self.lower(word if self.is_stop_word(word) else self.lemma(word))

    def keys_when_typed(self, word: str) -> list[str]:
        """Return the keys that a word of a query may stand for, whatever its case and accents."""
        spellings = [word, anyascii(word)] if word[0] < "\u0250" else [word]
        spellings += self._accented.get(word.lower(), ()) if word.isascii() else ()
        cased = chain.from_iterable((one, one.lower(), one.capitalize()) for one in spellings)
        return list(dict.fromkeys([*map(self.key, cased), self.lower(word)]))

    def _in_dictionary_form(self, word: str) -> str:
        """Return a word's key, with the word's own capitals."""
        if (key := self.key(word)) == word.lower():
            return word
        return key.upper() if word.isupper() else key.capitalize() if word[0].isupper() else key

    def _lemma(self, word: str) -> str:
        if not (2 < len(word) <= LONGEST_WORD and self._survey.dictionary):
            return word
        if any(map(str.isdigit, word)) or (len(word) <= SHORTEST_STEM and word.isupper()):
            return word
        word = word.capitalize() if word.isupper() else word
        if lemma := self._look_up(word):
            return lemma
        if word.lower() in _english_words():  # a name or a loan, which has no ending
            return word
        guess = None if word[0].isupper() else self._strategy.get_lemma(word, self.grammar.lemmas)
        return guess if guess and spaced_word().fullmatch(guess) else self._without_ending(word)

    def _without_ending(self, word: str) -> str:
        """Return a new word's stem. All its forms come to the same one, which may be no word."""
        endings = self._survey.name_endings if word[0].isupper() else self._survey.endings
        stems = [word.removesuffix(ending) for ending in endings if word.endswith(ending)]
        stems = [stem for stem in stems if len(stem) >= SHORTEST_STEM]
        known = (s for s in reversed(stems) if s.lower() in _english_words() or self._look_up(s))
        return self._lemma(next(known, stems[0])) if stems else word

    def _look_up(self, word: str) -> str | None:
        dictionary = self._survey.dictionary
        other_case = self.lower(word) if word[0].isupper() else word.capitalize()
        lemma = dictionary.get(word) or (other_case != word and dictionary.get(other_case))
        return lemma if lemma and spaced_word().fullmatch(lemma) else word if lemma else None

    def _is_only_a_name(self, word: str) -> bool:
        lemma = self._survey.dictionary.get(word, "")
        return lemma.istitle() and self.lower(word) not in self._survey.dictionary

    @cached_property
    def _everyday(self) -> frozenset[str]:
        common = takewhile(lambda pair: pair[1] > EVERYDAY, commonest_words(self.grammar))
        return frozenset(word for word, _ in common)

    @cached_property
    def _accented(self) -> dict[str, list[str]]:
        """The common words that have accents, by how they are typed without."""
        spellings = defaultdict(list)
        for word, _ in commonest_words(self.grammar):
            if not word.isascii() and word < "\u0250":
                spellings[anyascii(word)].append(word)
        return spellings


@cache
def vocabulary_of(code: str) -> Vocabulary:
    """Return a language's vocabulary, which is loaded when it is first asked for."""
    return Vocabulary(GRAMMARS[code])


@cache
def _english_words() -> frozenset[str]:
    return frozenset(chain(*frequency_bands("en", "small")))
