"""All that is particular to Chinese or to English.

The rest of streamterm asks this module, and never tests for a script itself. It knows only that
some words are *spaced*, as in English, and that others are *unspaced*, so that their edges are a
segmenter's guess.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Final

import numpy as np

from streamterm.analysis.languages.chinese import CHINESE, script
from streamterm.analysis.languages.chinese import tagger as chinese
from streamterm.analysis.languages.chinese.stop_words import STOP_CHARACTERS
from streamterm.analysis.languages.english import ENGLISH
from streamterm.analysis.languages.english import tagger as english
from streamterm.analysis.languages.frequencies import frequency_table
from streamterm.analysis.languages.interface import Language, Segmenter
from streamterm.analysis.tokens import Word
from streamterm.models.strings import (
    Floats,
    Ints,
    Mask,
    code_points,
    hashes_of,
    locate,
    text_of,
)
from streamterm.settings import Analysis, Tagger

LANGUAGES: Final = (CHINESE, ENGLISH)
PLAIN_CHARACTERS: Final = f" -~\n{script.HAN}，。、；：？！“”‘’《》（）【】—·…"
"""The characters that need no normalising, for use inside a regular expression's brackets."""
SPACED_LETTERS: Final = english.LETTERS
"""What a spaced word is made of, likewise for use inside brackets."""
UNSPACED_LETTERS: Final = script.HAN
SENTENCE_END: Final = re.compile("|".join(language.sentence_end for language in LANGUAGES))
# Trying SENTENCE_END only after these marks is several times as fast as trying it everywhere.
_SENTENCE_ENDING: Final = re.compile(f'[.!?。！？](?:["”]? )??(?:{SENTENCE_END.pattern})')
UNLISTED_FREQUENCY: Final = 1e-8
PAUSES: Final = ("\n", "。", "，", ". ", " ")
"""The places at which to cut a long text, best first."""

_LINE_BREAK: Final = np.uint32(ord("\n"))


def segmenter(analysis: Analysis, tagger: Tagger, dictionary: Iterable[str]) -> Segmenter:
    """Return a segmenter for mixed text, which decides the language of each stretch."""
    unspaced = chinese.segmenter(analysis, tagger, dictionary)

    def cut(characters: Ints) -> Mask:
        is_han, is_mark = script.classify(characters)
        begins = np.ones(len(characters), np.bool_)
        for is_its, cut_its in ((is_han, unspaced.cut), (~(is_han | is_mark), english.cut)):
            # Each is given all its stretches at once, with a line break after each.
            given = is_its.copy()
            given[1:] |= is_its[:-1]
            if given.any():
                begins[given] &= cut_its(np.where(is_its[given], characters[given], _LINE_BREAK))
        return begins

    def describe(token: str) -> list[tuple[str, Word]]:
        bare = token.strip(" ") or token
        if english.starts_word(bare):
            return [(token, english.describe(bare))]
        return unspaced.describe(bare)

    return Segmenter(cut, describe)


def sentence_ends(text: str) -> list[int]:
    """Return the places at which SENTENCE_END matches."""
    return [match.end() for match in _SENTENCE_ENDING.finditer(text)]


def used_in(text: str) -> tuple[Language, ...]:
    """Return the languages that a text has sentences in."""
    if text.isascii() or not script.has_chinese(text):
        return (ENGLISH,)
    return LANGUAGES if " the " in text else (CHINESE,)


def language_of(term: str) -> Language:
    """Return a term's language. One that mixes scripts is Chinese."""
    return CHINESE if script.has_chinese(term) else ENGLISH


def language_of_document(title: str, text: str) -> str:
    """Return the code of the language that a document opens in."""
    opening = f"{title} {text[:200]}"
    is_chinese = not opening.isascii() and script.has_chinese(opening) and " the " not in opening
    return (CHINESE if is_chinese else ENGLISH).code


def is_unspaced(characters: Ints) -> Mask:
    """Mark the letters, given as code points, of a script that has no spaces between words."""
    marked: Mask = characters >= ord(script.FIRST_CHARACTER)
    return marked


def is_letter(characters: Ints, *, in_terms: bool = False) -> Mask:
    """Mark the letters, given as code points up to U+FFFF. `in_terms` leaves out stop words."""
    return _letters(in_terms)[characters]


@cache
def _letters(in_terms: bool) -> Mask:
    marks: Mask = np.char.isalpha(np.arange(1 << 16, dtype="<u4").view("<U1"))
    marks[code_points("".join(STOP_CHARACTERS))] = not in_terms
    return marks


def word_frequencies(words: Sequence[str]) -> Floats:
    """Return how often each folded word occurs, per word of general language."""
    rates = np.full(len(words), UNLISTED_FREQUENCY)
    hashes = hashes_of(list(map(str.lower, words)))
    is_spaced = np.array([word < "\u3000" for word in words], np.bool_)
    for language, is_its in ((ENGLISH, is_spaced), (CHINESE, ~is_spaced)):
        if len(asked := np.flatnonzero(is_its)):
            listed, frequencies = frequency_table(language.code)
            places, is_listed = locate(listed, hashes[asked])
            rates[asked[is_listed]] = frequencies[places[is_listed]]
    return rates


def word_forms(word: str, *, inflected: bool = False) -> tuple[tuple[str, ...], bool]:
    """Return a word's forms in lower case, and whether they are that word only in capitals.

    The forms are its singular and plurals or, if `inflected`, also those of the verb.
    """
    is_english = word.isascii() and word.isalpha() and len(word) > 1
    return english.forms_of(word, inflected) if is_english else ((word.lower(),), False)


def fold_script(character: str) -> str:
    """Return the character that stands for this one in every script of its language."""
    return script.fold(character)


def fold(text: str) -> str:
    """Return normalised text in lower case and Simplified script, as fingerprints have it."""
    if text.isascii():
        return text.lower()
    characters = code_points(text)
    folded = character_folding().take(characters, mode="clip")
    return text_of(np.where(characters > 0xFFFF, characters, folded))


@cache
def character_folding() -> Ints:
    """Map each code point up to U+FFFF to its lower-case, Simplified form."""
    lowered = (c.lower()[0] if c.isalnum() else " " for c in map(chr, range(1 << 16)))
    letters = code_points(script.simplify(" ".join(lowered))[::2])
    return np.where(letters == ord(" "), np.arange(1 << 16), letters).astype(np.uint16)
