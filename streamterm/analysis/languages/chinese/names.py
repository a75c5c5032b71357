"""Chinese names that the grammar would cut, at a number, a sign or a stop word."""

from collections.abc import Iterator

import numpy as np

from streamterm.analysis.spans import Spans
from streamterm.analysis.tokens import Tokens, ahead
from streamterm.analysis.words import Tag, Trait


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
