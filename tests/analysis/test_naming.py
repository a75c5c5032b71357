"""Whether a term is a proper name, and how well it reads as a story's."""

import numpy as np
import pytest

from streamterm.analysis.naming import forms_of
from streamterm.scoring.tuning import DOUBT
from tests.analysis.candidates import candidates


def form(spelling, **others):
    """Judge a term that occurs ten times. A keyword gives one of its other counts."""
    c, _ = candidates({spelling: 10}, **{field: {spelling: n} for field, n in others.items()})
    (is_proper,), (readability,) = forms_of(c, np.array([0]), [spelling])
    return is_proper, readability


@pytest.mark.parametrize(
    ("spelling", "expected"),
    [
        ("Ines Okonedo", (True, 1)),
        ("青岛", (True, 1)),
        ("harbour bridge", (False, 1)),
        ("港口", (False, 1)),
        ("ferry fears", (False, DOUBT)),
        ("港口建设", (False, DOUBT)),
        ("ferry blocks pier", (False, 0)),
        ("meet Okonedo", (True, 0)),
        ("货轮抵达", (False, 0)),
        ("抵达", (False, 0)),
    ],
)
def test_names_nouns_and_clauses(spelling, expected):
    assert form(spelling) == expected


def test_an_english_name_has_its_capital_nearly_always():
    assert form("Harbour Bridge", capitalised=8) == (True, 1)
    assert form("Harbour Bridge", capitalised=7) == (False, 1)


def test_a_capital_makes_a_name_of_a_verb():
    assert form("arrive") == (False, 0)
    assert form("Arrive") == (True, 1)


def test_stray_characters_are_a_name_if_they_seldom_occur_apart():
    assert form("好又鲜", rarest_word=12) == (True, 1)
    assert form("好又鲜", rarest_word=13) == (False, 0)


def test_a_phrase_that_seldom_stands_free_is_doubted_and_a_word_is_not():
    assert form("harbour bridge", free=1) == (False, DOUBT)
    assert form("ferry fears", free=1) == (False, DOUBT**2)
    assert form("harbour", free=1) == (False, 1)


def test_english_that_never_stands_free_names_nothing_unless_it_is_capitalised():
    assert form("harbour", free=0) == (False, 0)
    assert form("Harbour", free=0) == (True, 1)
    assert form("港口", free=0) == (False, 1)


def test_what_is_usually_quoted_or_is_listed_is_a_name_however_it_reads():
    assert form("货轮抵达", quoted=5) == form("货轮抵达", listed=True) == (True, 1)
    assert form("货轮抵达", quoted=4) == (False, 0)


def test_only_the_places_that_are_asked_about_are_judged_in_their_order():
    c, _ = candidates({"Okonedo": 10, "harbour": 10, "arrive": 10})
    is_proper, readability = forms_of(c, np.array([2, 0]), ["arrive", "Okonedo"])
    assert is_proper.tolist() == [False, True]
    assert readability.tolist() == [0, 1]
