"""Chinese names that the grammar would cut, at a number, a sign or a stop word."""

import re
from collections.abc import Iterator
from typing import Final

import numpy as np

from streamterm.analysis.languages.chinese.script import HAN
from streamterm.analysis.spans import Spans
from streamterm.analysis.tokens import Tokens, ahead
from streamterm.analysis.words import Tag, Trait

_RUN: Final = re.compile(f"[{HAN}]{{2,}}")
_NAME_TAGS: Final = frozenset(["nr", "nrt", "nrfg", "ns", "nt", "nz", "x"])


def telling_words(text: str) -> tuple[list[str], list[str]]:
    """Return the names in a short text, and its other nouns."""
    if not (runs := _RUN.findall(text)):
        return [], []
    import rjieba

    tagged = [pair for pair in rjieba.tag("，".join(runs)) if len(pair[0]) > 1]
    names = [word for word, tag in tagged if tag in _NAME_TAGS]
    return names, [word for word, tag in tagged if tag == "n"]


def find_names(tokens: Tokens) -> Iterator[Spans]:
    """Yield models and missions with their numbers, and coinages that look like quantities."""
    spaced = tokens.has(Trait.SPACED)
    is_serial = tokens.has(Trait.SERIAL) & ~ahead(tokens.has(Trait.MEASURE))
    is_noun = tokens.tagged(Tag.NOUN) & tokens.has(Trait.CONTENT) & ~spaced
    is_piece = tokens.has(Trait.FRAGMENT) & ~tokens.has(
        Trait.MEASURE | Trait.POSITION | Trait.SPACED
    )
    is_lone = is_piece & ~tokens.has(Trait.CONTENT)
    counting = tokens.has(Trait.COUNTING)
    starts = np.flatnonzero(
        is_noun & ahead(is_serial & ~spaced)  # 天鲲三号
        | is_lone & ahead(is_serial & spaced)  # 运20
        | (counting | is_piece) & ahead(counting)  # 一村一品
    )
    yield Spans(starts, starts + 2)
    starts = np.flatnonzero(is_lone & ahead(tokens.are("-") & ahead(is_serial)))  # 运-20
    yield Spans(starts, starts + 3)
