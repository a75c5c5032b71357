"""How a Chinese term reads: as a name, with a title, or as a scrap of a headline."""

import re
from itertools import accumulate
from typing import Final

from streamterm.analysis.languages.chinese.script import has_chinese
from streamterm.analysis.languages.chinese.stop_words import HEADLINE_VERBS, STOP_CHARACTERS
from streamterm.analysis.languages.chinese.tagger import NAME_TAGS
from streamterm.analysis.languages.interface import Form

_TITLE: Final = re.compile(
    "(?:总统|总理|首相|主席|总?书记|大臣|长官|领袖|领导人|发言人|代表|大使|特使|议员|国务卿|顾问|总裁|总监|总经理"
    "|创始人|首席执行官|ceo |理事|委员|管委|执委|教授|院士|主任|教练|国王|王储|同志"
    "|[部外防财议市省州县局行院校会社事书]长)$"
)
_PERSON_TAGS: Final = frozenset(["nr", "nrt", "nrfg", "x"])
_NOUN_TAGS: Final = NAME_TAGS | {"n", "ng", "j", "vn", "an", "b", "s", "f", "eng", "x", "m", "g"}
_NO_START: Final = frozenset("批颗案吨现累")
"""These belong to the number or the name before them, or to the verb after them."""


def form_of(spelling: str) -> Form:
    """Return how a phrase reads, by the tags of its words."""
    import rjieba

    words = [(word, tag) for word, tag in rjieba.tag(spelling) if word.strip() and word != "·"]
    if not words:
        return Form.SCRAP
    chinese = [(word, tag) for word, tag in words if has_chinese(word)]
    known = [(word, tag) for word, tag in chinese if len(word) > 1 and rjieba.has_word(word)]
    guessed = [word for word, tag in chinese if (word, tag) not in known]
    if (words[0][0] in guessed and spelling[0] in _NO_START) or "对" in "".join(guessed):
        return Form.SCRAP
    if any(len(word) == 1 and tag not in _NOUN_TAGS - {"m"} for word, tag in chinese):
        return Form.NEW_WORD if len(spelling) <= 3 else Form.CLAUSE
    if any(tag not in _NOUN_TAGS | {"a", "l", "i"} for _, tag in known):
        return Form.CLAUSE
    # The dictionary calls some verbs nouns, and has whole phrases that begin with one.
    if any(_hides_a_verb(word, tag) for word, tag in known) or (words[1:] and words[-1][1] == "vn"):
        return Form.DOUBTFUL
    is_proper = len(chinese) < len(words) or any(tag in NAME_TAGS | {"x"} for _, tag in chinese)
    return Form.PROPER if is_proper else Form.COMMON


def _hides_a_verb(word: str, tag: str) -> bool:
    import rjieba

    starts_with_verb = len(word) > 3 and [t for _, t in rjieba.tag(word[:2])] == ["v"]
    return tag in ("l", "i") or (starts_with_verb and tag not in NAME_TAGS)


def is_title(title: str, name: str, is_after: bool) -> bool:
    """Say whether one part of a key ends in a title, and the other can be a person's name."""
    is_title = _TITLE.fullmatch(title) if is_after else _TITLE.search(title)
    if not is_title or _TITLE.search(name):
        return False
    import rjieba

    words = rjieba.tag(name)
    has_surname = len(name) <= 3 and words[0][1] == "nr"
    return has_surname or all(tag in _PERSON_TAGS or len(word) == 1 for word, tag in words)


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
    # A term that begins with a stray character after a stop word has half of a set phrase.
    is_half = left in STOP_CHARACTERS and len(first or "") == 1
    has_unit = (
        before[-1:].isdigit() and has_chinese(term[0]) and _may_begin_with_a_unit(first or term[0])
    )
    is_unfinished = bool(right) and last != term and rjieba.tag(last or " ")[0][1] == "a"
    starts_inside = is_half or has_unit or _is_joined(left, first, -1)
    return starts_inside, is_unfinished or _is_joined(right, last, 0)


def _may_begin_with_a_unit(word: str) -> bool:
    import rjieba

    return len(word) == 1 or not rjieba.has_word(word) or rjieba.tag(word[0])[0][1] in ("q", "m")


def _is_joined(outer: str | None, inner: str | None, nearest: int) -> bool:
    """The words are those on each side of a term's edge, or None if one word lies across it."""
    import rjieba

    if outer is None or inner is None:
        return True
    if not (has_chinese(outer) and has_chinese(inner)) or (outer[1:] and rjieba.has_word(outer)):
        return False
    return outer[nearest] not in HEADLINE_VERBS | STOP_CHARACTERS | set("上下中内后前")
