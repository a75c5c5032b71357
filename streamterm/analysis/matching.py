"""Finds phrases in documents without tagging them, with the folding that keys have."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, groupby
from typing import Final, NamedTuple, Self

import numpy as np
from ahocorasick_rs import BytesAhoCorasick

from streamterm.analysis import languages
from streamterm.analysis.analyzer import Analyzer
from streamterm.analysis.clean import as_phrase, normalize
from streamterm.analysis.posts import TOPIC_END
from streamterm.analysis.words import Trait
from streamterm.models.strings import Ints, Mask, Strings, code_points, locate, offsets, text_of

_COMPLEX: Final = 0xFFFF
"""Stands for a character that does not normalise to exactly one, or that is beyond U+FFFF."""
_FEW_NEEDLES: Final = 12
_LETTER: Final = f"[{languages.SPACED_LETTERS}]"
_CAPITALS: Final = re.compile("[A-Z]{2}")
_ALIKE: Final = str.maketrans({"'": "['’]", "’": "['’]", "·": "[·•‧・]", TOPIC_END: "#"})


def fold(text: str) -> str:
    """Return normalised text in lower case and Simplified script, with nothing moved."""
    if text.isascii():
        return text.lower()
    characters = code_points(text)
    folded = languages.character_folding().take(characters, mode="clip")
    return text_of(np.where(characters > _COMPLEX, characters, folded))


class Haystack(NamedTuple):
    """Many texts, normalised and folded, with a line break around each."""

    units: Ints
    """Sixteen bits for each character."""
    starts: Ints
    capitals: Ints
    """The places at which two capital letters in a row began."""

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
    def joined(cls, units: Ints, each: Sequence[Self], bounds: Ints) -> Self:
        """Return several haystacks as one, given their units end to end and where each begins."""

        def shifted(places: list[Ints]) -> Ints:
            shifts: Ints = np.repeat(bounds[:-1], list(map(len, places)))
            return shifts + np.concatenate(places, dtype=np.int64)

        return cls(units, shifted([h.starts for h in each]), shifted([h.capitals for h in each]))

    @classmethod
    def _by_table(cls, texts: Sequence[str]) -> Self:
        characters = code_points("\n".join(["", *texts, ""]))
        is_capital = characters - np.uint32(ord("A")) < 26
        return cls(
            _folding().take(characters, mode="clip"),
            offsets(np.fromiter(map(len, texts), np.int64, len(texts)) + 1) + 1,
            np.flatnonzero(is_capital[:-1] & is_capital[1:]).astype(np.int32),
        )


class Needles:
    """Many strings to look for at once. None is found inside a longer word that has spaces.

    Case does not matter, except that two capitals at the start of a string must be capitals.
    """

    def __init__(self, strings: Sequence[str]) -> None:
        joined = Strings.of(strings)
        data = _folding().take(joined.characters, mode="clip").tobytes()
        spans = map(slice, (2 * joined.starts).tolist(), (2 * joined.ends).tolist())
        patterns = list(map(data.__getitem__, spans))
        # An automaton of one pattern skips through the text, some forty times as fast.
        groups = [[one] for one in patterns] if len(patterns) <= _FEW_NEEDLES else [patterns]
        self._automata = list(map(BytesAhoCorasick, groups))
        self._is_acronym = np.array([bool(_CAPITALS.match(one)) for one in strings], np.bool_)

    def find(self, haystack: Haystack) -> tuple[Ints, Ints]:
        """Return, for each occurrence, the place of its string and the place of its text."""
        needles, starts, _ = self.locate(haystack)
        return needles, haystack.starts.searchsorted(starts, "right") - 1

    def locate(self, haystack: Haystack) -> tuple[Ints, Ints, Ints]:
        """Return, for each occurrence, the place of its string, and where it starts and ends."""
        units, is_letter = haystack.units, _spaced_letters()
        each = [np.zeros((0, 3), np.int64)]
        for number, automaton in enumerate(self._automata):
            matches = automaton.find_matches_as_indexes(units.view(np.uint8).data, True)
            rows = np.fromiter(chain.from_iterable(matches), np.int64).reshape(-1, 3)
            each.append(rows + np.array([number, 0, 0]))
        found = np.concatenate(each)
        found = found[found[:, 1] % 2 == 0]  # the others straddle characters
        needles, starts, ends = found[:, 0], found[:, 1] // 2, found[:, 2] // 2
        is_wrong = is_letter[units[starts]] & is_letter[units[starts - 1]]
        is_wrong |= is_letter[units[ends - 1]] & is_letter[units[ends]]
        acronyms = np.flatnonzero(self._is_acronym[needles])
        is_wrong[acronyms] |= ~locate(haystack.capitals, starts[acronyms])[1]
        return needles[~is_wrong], starts[~is_wrong], ends[~is_wrong]


def holders(texts: Sequence[str], spellings: Sequence[str]) -> set[int]:
    """Return the places of the texts that hold any of the spellings, in any case or script."""
    return set(Needles(list(filter(None, spellings))).find(Haystack.of(texts))[1].tolist())


class Phrase:
    """A phrase as a user means it: whole words, in any case, script, width or number."""

    def __init__(self, text: str, analyzer: Analyzer, *, inflected: bool = False) -> None:
        """With `inflected`, a verb is also found in its other forms."""
        self.text = text = as_phrase(text)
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
