"""A list says what a search says, and no way of asking changes it."""

import json
from datetime import date, timedelta
from functools import partial
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamterm import SAMPLE, Monitor
from streamterm.scoring import tuning
from tests.memory import Memory
from tests.prose import prose, word


@pytest.fixture
def monitor():
    with Monitor(timezone="UTC") as monitor:
        monitor.add(map(json.loads, SAMPLE.read_text("utf-8").splitlines()))
        yield monitor


@pytest.mark.parametrize("ask", ["blend", "flr", "rising"])
def test_a_line_has_the_documents_that_a_search_for_its_forms_finds(monitor, ask):
    lists = monitor.top(method=ask) if ask != "rising" else monitor.rising("transport", "*")
    for found in lists:
        assert found.terms
        for entry in found.terms:
            query = " OR ".join(f'"{name}"' for name in (entry.term, *entry.forms))
            domains = {found.domain} - {"*"}
            lines = monitor.search(query, *domains, window=found.end - found.start, at=found.end)
            assert entry.count >= entry.documents == sum(not line.is_copy for line in lines) > 0


def test_a_name_that_begins_another_has_only_its_own_outlets():
    old = (
        {"title": f"K77 meets. {prose(n, 1)}", "source": f"S{n % 4}", "day": n / 4}
        for n in range(60)
    )
    new = (
        {"title": f"The K7 agrees. {prose(-n, 1)}", "source": f"N{n}", "day": 14.5}
        for n in range(1, 6)
    )
    entry = Memory().add(*old, *new, text="").rising()["K7"]
    assert (entry.documents, entry.sources) == (5, 5)
    assert not [headline for headline in entry.headlines if "K77" in headline.title]


@pytest.mark.parametrize("method", ["blend", "flr"])
def test_a_hyphen_makes_no_other_term(method):
    texts = [
        "The tip-speed ratio is high.",
        "A tip-speed ratio fell.",
        "So the tip speed ratio rose.",
    ]
    memory = Memory().add(*texts)
    (entry,) = (
        e
        for name, e in memory.top(method=method).items()
        if name.startswith("tip") and "ratio" in name
    )
    assert (entry.term, entry.count, entry.forms) == ("tip-speed ratio", 3, ())
    assert (
        memory.counts("terms")["tip-speed ratio"]
        == memory.explain("tip speed ratio").domains[0].count
        == 3
    )


@pytest.mark.parametrize(
    ("elsewhere", "line"),
    [
        ("So Dorran sang", (("Dorran", "Elvet Dorran"), 10)),
        ("So Dorran {} sang", (("Elvet Dorran",), 5)),
    ],
)
def test_a_surname_is_a_form_only_if_it_names_nobody_else(elsewhere, line):
    texts = [f"It was Elvet Dorran who sang. {prose(n, 1)}" for n in range(5)]
    texts += [
        f"{elsewhere.format(word(Random(n)).title())}. {prose(9 + n, 1)}" for n in range(1, 6)
    ]
    top = Memory().add(*texts).top()
    lines = [(tuple(sorted((e.term, *e.forms))), e.documents) for e in top.values()]
    assert line in lines and sum("Dorran" in names for names, _ in lines) == ("Dorran" in line[0])


def test_explain_knows_a_term_however_it_is_typed_and_has_its_lines_figures():
    texts = [f"It was Zoë Dorran who sang. {prose(n, 1)}" for n in range(5)]
    memory = Memory().add(*texts, f"So Dorran sang. {prose(9, 1)}")
    (standing,) = memory.explain("zoe dorran").domains
    entry = memory.top()["Zoë Dorran"]
    assert (standing.rank, standing.documents, standing.forms) == (entry.rank, 6, ("Dorran",))


@settings(max_examples=12)
@given(st.integers(0, 1000), st.integers(1, 40), st.sampled_from(["blend", "flr", "ranksum"]))
def test_a_short_list_is_the_start_of_a_long_one(seed, short, method):
    random = Random(seed)

    def name():
        return word(Random(int(random.paretovariate(0.4)))).title()

    def text():
        return ". ".join(f"It was {name()} {name()}, and {name()}" for _ in range(3))

    records = [{"text": text(), "domain": "ab"[n % 2], "day": n / 16} for n in range(80)]
    records += [{"text": f"{text()}. So Sto{word(Random(n % 9))}.", "day": 6} for n in range(40)]
    with pytest.MonkeyPatch.context() as patch:
        for setting, value in {"FIRST_TIER": 4, "SHORTLIST": 12, "CANDIDATES_A_LINE": 3}.items():
            patch.setattr(tuning, setting, value)
        memory = Memory().add(*records, domain="a")
        view, scorer = memory.view, memory.scorer
        longs, shorts = (memory.restarted().top_lists(method=method, limit=n) for n in (500, short))
        assert [found.first(short) for found in longs] == shorts
        for found in longs:
            scores = [entry.score for entry in found.terms]
            assert scores == sorted(scores, reverse=True)
            assert len(scores) == len({entry.term for entry in found.terms}) > 12
        view.refresh()
        for everything in (False, True):
            rising = partial(scorer.rising, ["a", "*"], view.span(timedelta(1)))
            few, many = (rising(n, everything=everything) for n in (short, 500))
            assert [found.first(short) for found in many] == few
        assert many[0].terms


def test_a_long_list_of_a_day_leaves_its_usual_one_as_it_is(monitor):
    day = date(2025, 3, 16)
    longs = monitor.top(at=day, limit=2000)
    assert monitor.top(at=day) == [found.first(100) for found in longs]
    assert monitor.top(at=day) == Memory(monitor.store()).top_lists(at=day)


@pytest.mark.parametrize("question", [{"window": "3d"}, {"at": "2025-03-17"}, {"at": "2025-03-16"}])
def test_no_query_changes_what_the_scorer_remembers_of_its_stories(monitor, question):
    before = monitor.store().notes("stories")
    assert monitor.rising("*", "transport", **question) and before
    assert monitor.store().notes("stories", list(before)) == before
