"""What a term's spelling says about it as the name of a story or of a thing."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Final

import numpy as np

from streamterm.analysis import languages
from streamterm.analysis.languages.interface import Form
from streamterm.models.strings import Ints, Mask
from streamterm.scoring.tuning import MOST
from streamterm.scoring.wholeness import Candidates

_REMEMBERED: Final = 50_000
_MARKS: Final = re.compile(r"[\u0300-\u036f'’·]|(?<!\d)[.-]|[.-](?!\d)")
_RUNS: Final = re.compile(f"([{languages.SPACED_LETTERS}+#]+)|([^\\W{languages.SPACED_LETTERS}]+)")


def forms_of(c: Candidates, places: Ints, shown: Sequence[str]) -> tuple[Mask, Mask]:
    """Mark which of some candidates are proper names, and which cannot name anything."""
    forms = np.array(list(map(_form_of, shown)), np.int64)
    is_sure = (c.is_quoted | c.listed)[places]
    is_capitalised = (c.capitalised >= MOST * c.count)[places]
    is_proper = np.where(c.shapes["is_unspaced"][places], forms == Form.PROPER, is_capitalised)
    # The text has shown that a capitalised word is a name, whatever the dictionary calls it.
    is_one_name = is_proper & (c.shapes["length"][places] == 1)
    is_cohesive = (c.count >= MOST * c.rarest_word)[places]
    is_clause = (
        (forms == Form.CLAUSE)
        | (forms == Form.DOUBTFUL) & ~is_cohesive
        | c.shapes["is_verbal"][places]
        | ~c.stands[places]
    )
    return is_proper | is_sure, is_clause & ~is_one_name & ~is_sure


def plain(key: str) -> str:
    """Return a key with no accents, hyphens or spaces, in which writers differ."""
    return _unmarked(key).replace(" ", "")


def _unmarked(key: str) -> str:
    return _MARKS.sub("", unicodedata.normalize("NFD", key))


@lru_cache(_REMEMBERED)
def words_of(key: str) -> frozenset[str]:
    """Return a key's words with no accents or hyphens. For Chinese, its pairs of characters."""
    words: list[str] = []
    for spaced, unspaced in _RUNS.findall(_unmarked(key)):
        words += (
            [spaced] if spaced else map("".join, pairwise(unspaced)) if unspaced[1:] else unspaced
        )
    return frozenset(words or [key])


@lru_cache(_REMEMBERED)
def _form_of(spelling: str) -> Form:
    language = languages.language_of(spelling)
    return language.form_of(language.respell(spelling))
