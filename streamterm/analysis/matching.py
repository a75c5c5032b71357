"""Finds phrases in documents without tagging them, with the folding that keys have."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, groupby
from typing import Final, Self

import numpy as np
from ahocorasick_rs import BytesAhoCorasick

from streamterm.analysis import languages
from streamterm.analysis.analyzer import Analyzer
from streamterm.analysis.clean import normalize
from streamterm.analysis.words import Trait
from streamterm.models.strings import Ints, Mask, code_points, offsets, text_of

_COMPLEX: Final = 0xFFFF
"""Stands for a character that does not normalise to exactly one, or that is beyond U+FFFF."""
_LETTER: Final = f"[{languages.SPACED_LETTERS}]"
_ALIKE: Final = str.maketrans({"'": "['’]", "’": "['’]", "·": "[·•‧・]"})


def fold(text: str) -> str:
    """Return normalised text in lower case and Simplified script, with nothing moved."""
    if text.isascii():
        return text.lower()
    characters = code_points(text)
    folded = languages.character_folding().take(characters, mode="clip")
    return text_of(np.where(characters > _COMPLEX, characters, folded))


@dataclass(frozen=True)
class Haystack:
    """Many texts, normalised and folded, with a line break around each."""

    units: Ints
    """Sixteen bits for each character."""
    starts: Ints

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        """Fold texts as they were fed. A table does that for most, many times faster."""
        found = cls._by_table(texts)
        is_space = found.units == ord(" ")
        odd = np.flatnonzero((found.units == _COMPLEX)[1:] | is_space[1:] & is_space[:-1]) + 1
        if not len(odd):
            return found
        texts = list(texts)
        for place in np.unique(found.starts.searchsorted(odd, "right") - 1).tolist():
            texts[place] = normalize(texts[place])
        return cls._by_table(texts)

    @classmethod
    def _by_table(cls, texts: Sequence[str]) -> Self:
        units = _folding().take(code_points("\n".join(["", *texts, ""])), mode="clip")
        return cls(units, offsets(np.fromiter(map(len, texts), np.int64, len(texts)) + 1) + 1)


class Needles:
    """Many strings to look for at once. None is found inside a longer word that has spaces."""

    def __init__(self, strings: Sequence[str]) -> None:
        units = [_folding().take(code_points(string), mode="clip") for string in strings]
        self._automaton = BytesAhoCorasick([some.tobytes() for some in units])

    def find(self, haystack: Haystack) -> tuple[Ints, Ints]:
        """Return, for each occurrence, the place of its string and the place of its text."""
        units, is_letter = haystack.units, _spaced_letters()
        matches = self._automaton.find_matches_as_indexes(units.view(np.uint8).data, True)
        found = np.fromiter(chain.from_iterable(matches), np.int64).reshape(-1, 3)
        found = found[found[:, 1] % 2 == 0]  # the others straddle characters
        needles, starts, ends = found[:, 0], found[:, 1] // 2, found[:, 2] // 2
        is_inside = is_letter[units[starts]] & is_letter[units[starts - 1]]
        is_inside |= is_letter[units[ends - 1]] & is_letter[units[ends]]
        return needles[~is_inside], haystack.starts.searchsorted(starts[~is_inside], "right") - 1


def holders(texts: Sequence[str], spellings: Sequence[str]) -> set[int]:
    """Return the places of the texts that hold any of the spellings, in any case or script."""
    return set(Needles(list(filter(None, spellings))).find(Haystack.of(texts))[1].tolist())


class Phrase:
    """A phrase as a user means it: whole words, in any case, script, width or number."""

    def __init__(self, text: str, analyzer: Analyzer, *, inflected: bool = False) -> None:
        """With `inflected`, a verb is also found in its other forms."""
        self.text = text = " ".join(normalize(text).split())
        tokens, spans = analyzer.tokenize([text])
        places = np.arange(spans.ends[0])
        keys = tokens.keys(places, places + 1).tolist()
        spellings = map(fold, tokens.spellings(places, places + 1).tolist())
        described = zip(tokens.has(Trait.SPACED).tolist(), keys, spellings, strict=False)
        # An acronym that spells a word has a key of its own, in capitals.
        self._acronyms = [key for key in keys if key.isupper()]
        words: list[set[str]] = []
        parts: list[str] = []
        for is_spaced, run in groupby(described, lambda token: token[0]):
            if is_spaced:
                forms = [_forms(key.lower(), spelled, inflected) for _, key, spelled in run]
                parts.append(f"(?<!{_LETTER}){' '.join(map(_any_of, forms))}(?!{_LETTER})")
                words += forms
            else:
                stretch = "".join(spelled or " " for *_, spelled in run).strip()
                parts.append(_any_of({stretch}).replace(r"\ ", " ?"))
                words += [{piece} for piece in re.findall(r"[^\W\d]+|\S", stretch)]
        self._pattern = re.compile(" ?".join(parts))
        self.anchors = sorted(max(words, key=_selectivity, default=()))
        """Any text that holds the phrase holds one of these."""

    def find(self, text: str, folded: str | None = None) -> Iterator[tuple[int, int]]:
        """Yield where the phrase starts and ends in a normalised text."""
        folded = folded or fold(text)
        for match in self._pattern.finditer(folded) if self.anchors else ():
            start, end = match.span()
            spelled = text[start:end].replace(".", "")
            has_capitals = all(acronym in spelled for acronym in self._acronyms)
            if has_capitals and not languages.splits_words(folded, start, end):
                yield start, end


def _forms(key: str, spelled: str, inflected: bool) -> set[str]:
    forms = {spelled, *(languages.word_forms(key, inflected=inflected) if key else ())}
    if key.isalpha() and 1 < len(key) <= 5:
        forms.add(f"{'.'.join(key)}.")
    return forms | {form.replace("'", "’") for form in forms}


def _any_of(forms: set[str]) -> str:
    ordered = sorted(forms, key=lambda form: (-len(form), form))
    return f"(?:{'|'.join(re.escape(form).translate(_ALIKE) for form in ordered)})"


def _selectivity(forms: set[str]) -> int:
    return min(len(form.encode()) * form[0].isalnum() for form in forms)


@cache
def _folding() -> Ints:
    """Map each code point to what `normalize` and `fold` make of it, or to _COMPLEX."""
    folding = languages.character_folding()
    table = folding.copy()
    for code, character in enumerate(map(chr, range(_COMPLEX))):
        if unicodedata.combining(character):
            table[code] = _COMPLEX
        elif character == "丨" or not (
            character.isprintable() and unicodedata.is_normalized("NFKC", character)
        ):
            normal = normalize(character)
            table[code] = folding[min(ord(normal), _COMPLEX)] if len(normal) == 1 else _COMPLEX
    return table


@cache
def _spaced_letters() -> Mask:
    marks = np.zeros(_COMPLEX + 1, np.bool_)
    letters = re.findall(_LETTER, text_of(np.arange(0x2000)))
    marks[[ord(letter) for letter in letters if letter.isalpha()]] = True
    return marks
