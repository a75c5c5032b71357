"""How a Chinese term reads: as a name, with a title, or as a scrap of a headline."""

import re
from itertools import accumulate
from typing import Final

from streamterm.analysis.languages.chinese.script import has_chinese
from streamterm.analysis.languages.chinese.stop_words import STOP_CHARACTERS
from streamterm.analysis.languages.chinese.tagger import NAME_TAGS
from streamterm.analysis.languages.interface import Form

_TITLE: Final = re.compile(
    "(?:总统|总理|首相|主席|书记|大臣|长官|领袖|领导人|发言人|代表|大使|特使|议员|国务卿|顾问|总裁|总监|总经理"
    "|创始人|首席执行官|ceo |理事|委员|管委|执委|教授|院士|主任|教练|国王|王储|同志"
    "|[部外防财议市省州县局行院校会社事书]长)$"
)
_PERSON_TAGS: Final = frozenset(["nr", "nrt", "nrfg", "x"])
_NOUN_TAGS: Final = NAME_TAGS | {"n", "ng", "j", "vn", "an", "b", "s", "f", "eng", "x", "m", "g"}
_GRAMMAR: Final = STOP_CHARACTERS - set("可里之才比应愿需于向时") | set(
    "涨跌获谈遭致访赴兑拟促斥拒吁曝现累掀批颗案"
)
"""Verbs and particles of headlines, which the segmenter often joins to the name beside them."""


def form_of(spelling: str) -> Form:
    """Return how a phrase reads, by the tags of its words."""
    import rjieba

    words = [(word, tag) for word, tag in rjieba.tag(spelling) if word.strip() and word != "·"]
    chinese = [(word, tag) for word, tag in words if has_chinese(word)]
    guessed = "".join(word for word, _ in chinese if len(word) == 1 or not rjieba.has_word(word))
    lone = [tag for word, tag in chinese if len(word) == 1 and tag not in NAME_TAGS | {"n", "j"}]
    tags = [tag for word, tag in chinese if len(word) > 1 and rjieba.has_word(word)]
    is_short = len(spelling) <= 3
    if is_short and len(words) > 1 and lone and not _GRAMMAR & {guessed[-1]}:
        return Form.DOUBTFUL
    # A word that is both noun and verb is a verb after a name.
    has_subject = len(words) == 2 and words[0][1] in NAME_TAGS and words[1][1] == "vn"
    if _GRAMMAR & set(guessed) or lone or has_subject or not set(tags) - {"a"} <= _NOUN_TAGS:
        return Form.CLAUSE
    is_proper = len(chinese) < len(words) or any(tag in NAME_TAGS | {"x"} for _, tag in chinese)
    return Form.PROPER if is_proper else Form.COMMON


def is_title(start: str, name: str) -> bool:
    """Say whether a key's start ends in a title, and its rest can be a person's name."""
    if not _TITLE.search(start) or _TITLE.search(name):
        return False
    import rjieba

    return all(tag in _PERSON_TAGS or len(word) == 1 for word, tag in rjieba.tag(name))


def is_given_name(start: str, name: str) -> bool:
    """Say whether a key is a foreign name, which has a dot before its surname."""
    return start.endswith("·") and not _TITLE.search(start[:-1]) and len(start) <= 6


def goes_on(before: str, term: str, after: str) -> tuple[bool, bool]:
    """Say, for each end of a term, whether it is inside a word or beside a stray character."""
    import rjieba

    words = rjieba.cut(before + term + after)
    ends = list(accumulate(map(len, words)))
    by_start = {end - len(word): word for word, end in zip(words, ends, strict=True)}
    by_end = dict(zip(ends, words, strict=True))
    start, end = len(before), len(before + term)
    left, first = by_end.get(start) if before else "", by_start.get(start)
    right, last = by_start.get(end) if after else "", by_end.get(end)
    return _is_joined(left, first), _is_joined(right, last)


def _is_joined(outer: str | None, inner: str | None) -> bool:
    """The words are those on each side of a term's edge, or None if one word lies across it."""
    if outer is None or inner is None:
        return True
    if len(outer) != 1 or not has_chinese(outer) or not has_chinese(inner):
        return False
    return (
        len(inner) == 1 if outer in STOP_CHARACTERS else outer not in _GRAMMAR | set("上下中内后前")
    )
