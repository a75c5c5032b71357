"""Chinese names that the grammar would cut, at a number, a sign or a stop word."""

import re
from collections.abc import Iterator
from typing import Final

import numpy as np

from streamterm.analysis.languages.chinese.script import HAN
from streamterm.analysis.languages.chinese.tagger import NAME_TAGS
from streamterm.analysis.tokens import Spans, Tag, Tokens, Trait, ahead

_RUN: Final = re.compile(f"[{HAN}]{{2,}}")
_ATTRIBUTION: Final = re.compile(
    "微信公众号|官方微博|新闻联播|新闻局|客户端|发言人|官网|网站|消息|记者|新闻|月份"
)
"""Words that say how the news came. Each outlet has its own, so they tell no story from another."""


def telling_words(text: str) -> tuple[list[str], list[str]]:
    """Return the names in a short text, and its other nouns."""
    if not (runs := _RUN.findall(_ATTRIBUTION.sub(" ", text))):
        return [], []
    import rjieba

    tagged = [pair for pair in rjieba.tag("，".join(runs)) if len(pair[0]) > 1]
    names = [word for word, tag in tagged if tag in NAME_TAGS or tag == "x"]
    return names, [word for word, tag in tagged if tag == "n"]


def find_names(tokens: Tokens) -> Iterator[Spans]:
    """Yield names that hold a number, or a word that the segmenter takes for no noun."""
    spaced = tokens.has(Trait.SPACED)
    is_serial = tokens.has(Trait.SERIAL) & ~ahead(tokens.has(Trait.MEASURE))
    is_nominal = tokens.tagged(Tag.NOUN)
    is_noun = is_nominal & tokens.has(Trait.CONTENT) & ~spaced
    is_piece = tokens.has(Trait.FRAGMENT) & ~tokens.has(
        Trait.MEASURE | Trait.POSITION | Trait.SPACED
    )
    is_lone = is_piece & ~tokens.has(Trait.CONTENT)
    counting = tokens.has(Trait.COUNTING)
    is_proper, is_word = tokens.has(Trait.PROPER) & ~spaced, tokens.has(Trait.CONTENT) & ~spaced
    is_adjective = tokens.tagged(Tag.ADJECTIVE) & is_word
    is_thing = is_word & ~tokens.tagged(Tag.VERB)
    is_namelike = tokens.has(Trait.NAMELIKE) & ~spaced
    # A word for a position follows a noun. Anywhere else it begins a name.
    is_prefix = tokens.has(Trait.POSITION) & ~np.roll(tokens.tagged(Tag.NOUN + Tag.NUMBER), 1)
    starts = np.flatnonzero(
        is_noun & ahead(is_serial & ~spaced)  # 天鲲三号
        | is_lone & ahead(is_serial & spaced)  # 运20
        | (counting | is_piece) & ahead(counting)  # 一村一品
        | (is_lone | is_proper) & ahead(is_adjective)  # 海南健康
        | is_prefix & ahead(is_noun | is_lone)  # 中烟草
        | is_namelike & ahead(is_lone)  # 今夜酒
    )
    yield Spans(starts, starts + 2)
    starts = np.flatnonzero(
        is_lone & ahead(tokens.are("-") & ahead(is_serial))  # 运-20
        | is_lone & ahead(tokens.has(Trait.LINK) & ~spaced & ahead(is_lone))  # 鲜不腻
        | is_thing & ahead(is_serial & ~spaced & ahead(is_piece & is_nominal))  # 航站二号楼
        | is_thing & ahead(is_serial & ahead(is_noun & tokens.are("号")))  # 轻轨6号线
    )
    yield Spans(starts, starts + 3)
