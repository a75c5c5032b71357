"""All that is particular to Chinese or to English.

The rest of streamterm asks this module, and never tests for a script itself. It knows only that
some words are *spaced*, as in English, and that others are *unspaced*, so that their edges are a
segmenter's guess.
"""

import gzip
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.metadata import distribution
from itertools import islice
from typing import Final, Literal

import msgpack
import numpy as np

from streamterm.analysis.languages.chinese import CHINESE, script
from streamterm.analysis.languages.chinese import tagger as chinese
from streamterm.analysis.languages.chinese.stop_words import STOP_CHARACTERS
from streamterm.analysis.languages.english import ENGLISH
from streamterm.analysis.languages.english import tagger as english
from streamterm.analysis.languages.interface import Language, Segmenter
from streamterm.analysis.words import Word
from streamterm.models.strings import Floats, Hashes, Ints, Mask, code_points, hashes_of, locate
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
    found = np.full(len(words), UNLISTED_FREQUENCY)
    hashes = hashes_of(list(map(str.lower, words)))
    is_spaced = np.array([word < "\u3000" for word in words], np.bool_)
    for language, is_its in ((ENGLISH, is_spaced), (CHINESE, ~is_spaced)):
        if len(own := np.flatnonzero(is_its)):
            listed, frequencies = _frequencies(language.code)
            places, is_listed = locate(listed, hashes[own])
            found[own[is_listed]] = frequencies[places[is_listed]]
    return found


def splits_words(text: str, start: int, end: int) -> bool:
    """Say whether a stretch of folded text only seems to be a phrase, and is pieces of others."""
    return chinese.splits_words(text, start, end)


def word_forms(word: str, *, inflected: bool = False) -> set[str]:
    """Return the spellings of a word's key: its plurals or, if `inflected`, all its forms."""
    return english.forms_of(word, inflected) if word.isascii() else {word}


@cache
def character_folding() -> Ints:
    """Map each code point up to U+FFFF to its lower-case, Simplified form."""
    lowered = (c.lower()[0] if c.isalnum() else " " for c in map(chr, range(1 << 16)))
    letters = code_points(script.simplify(" ".join(lowered))[::2])
    return np.where(letters == ord(" "), np.arange(1 << 16), letters).astype(np.uint16)


def frequency_bands(code: str, size: Literal["small", "large"]) -> Iterator[list[str]]:
    """Yield wordfreq's words of a language. Those of band n occur 10 ** (-n / 100) of the time."""
    # Read as a file, because importing wordfreq would take longer than reading it does.
    path = distribution("wordfreq").locate_file(f"wordfreq/data/{size}_{code}.msgpack.gz")
    with gzip.open(str(path)) as file:
        unpacker = msgpack.Unpacker(file)
        unpacker.read_array_header()
        yield from islice(unpacker, 1, None)  # the first is a header


@cache
def _frequencies(code: str) -> tuple[Hashes, Floats]:
    """Return the hashes of a language's words, sorted, and their frequencies."""
    bands = list(map(hashes_of, frequency_bands(code, "large")))
    levels = [10 ** (-number / 100) for number in range(len(bands))]
    order = (hashes := np.concatenate(bands)).argsort()
    return hashes[order], np.repeat(levels, list(map(len, bands)))[order]
