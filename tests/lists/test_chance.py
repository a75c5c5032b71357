"""Lists end where chance could give their lines, and a story has its own documents."""

import random

import numpy as np
import pytest

from streamterm import Monitor
from streamterm.lists import calibration
from streamterm.scoring.chance import Calibration, by_chance
from tests.memory import START, Memory
from tests.prose import word

CRASH = [
    "Kestrel Bridge closes after cargo ship hits pier at Dunmore",
    "Cargo ship hits pier, and Kestrel Bridge at Dunmore is shut",
    "Kestrel Bridge is shut as cargo ship hits a Dunmore pier",
    "Dunmore drivers stuck after cargo ship hits Kestrel Bridge",
    "Who painted Kestrel Bridge? Ten facts for your quiz night",
]


def no_news(days=15, each=100):
    """Each headline has two of 400 names, whatever its day is."""
    dice = random.Random(3)
    names = [word(dice).title() for _ in range(400)]
    return [
        {
            "domain": "news",
            "title": "The {} is by the {}".format(*dice.sample(names, 2)),
            "time": START.timestamp() + 86400 * n / each,
            "id": n,
        }
        for n in range(days * each)
    ]


def crash(*titles):
    return [{"title": title, "day": 14.5 + n / 100} for n, title in enumerate(titles)]


def test_a_stream_with_no_news_has_few_lines_and_says_when_it_has_none():
    with Monitor(timezone="UTC") as monitor:
        monitor.add(no_news())
        days = [f"2024-04-{day}" for day in range(10, 16)]
        cut, full = ([monitor.rising(at=d, all=every)[0] for d in days] for every in (False, True))
    assert sum(len(one.terms) for one in cut) <= 2 * len(days) < sum(len(x.terms) for x in full) / 2
    for short, long in zip(cut, full, strict=True):
        assert [e.term for e in short.terms] == [e.term for e in long.terms if e.by_chance <= 1.5]
        assert bool(short.terms) != ("quiet" in (short.note or ""))


def test_real_news_is_far_beyond_chance_whatever_the_order_of_arrival():
    records = no_news()
    lists = [Memory().add(*some, *crash(*CRASH)).rising() for some in (records, records[::-1])]
    assert lists[0]["Kestrel Bridge"].by_chance == lists[1]["Kestrel Bridge"].by_chance < 0.1


@pytest.mark.parametrize("domains", [1, 100])
def test_a_stream_that_began_this_week_is_calibrated_however_many_domains_it_has(domains):
    records = no_news()[1000:]  # from a Thursday, when a calibration's week begins
    with Monitor(timezone="UTC") as monitor:
        monitor.add(record | {"domain": f"d{record['id'] % domains}"} for record in records)
        (ranking,) = monitor.rising(overall=True, all=True)
    assert ranking.terms and all(entry.by_chance for entry in ranking.terms)


def test_a_day_is_calibrated_once_for_all_processes(monkeypatch):
    memory = Memory().add(*no_news(), *crash(*CRASH))
    before = memory.rising()
    monkeypatch.delattr(calibration.Calibrator, "_made")
    assert memory.restarted().rising() == before


@pytest.mark.parametrize("earlier", [0, 100])
def test_a_domain_that_is_new_or_was_silent_costs_no_second_calibration(monkeypatch, earlier):
    records = no_news(days=29)
    others = [*records[1000 : 1000 + earlier], *records[1900:1905]]
    with Monitor(timezone="UTC") as monitor:
        monitor.add(records)
        monitor.add(r | {"domain": "other", "id": f"o{r['id']}"} for r in others)
        monitor.rising(at="2024-04-19")
        monkeypatch.delattr(calibration.Calibrator, "_made")
        assert [one.documents for one in monitor.rising(at="2024-04-20")] == [100, 5]


def test_chance_is_counted_among_the_drawn_scores_and_fitted_above_them():
    drawn = Calibration([100 / n ** (1 / 3) for n in range(1, 41)], documents=2000)
    far, best, middle = by_chance(np.array([1000, 100, drawn.scores[19]]), 1000, drawn)
    assert (middle, best) == (10, pytest.approx(0.5, abs=0.25))
    assert far < 0.001


def test_a_story_has_the_report_that_lacks_its_name_and_not_one_that_shares_a_word():
    others = ["Cargo ship hits a pier at Dunmore", "Ship of fools is a novel worth reading again"]
    entry = Memory().add(*no_news(), *crash(*CRASH[:4], *others)).rising()["Kestrel Bridge"]
    assert (entry.documents, entry.story_documents) == (4, 5)


def test_a_story_of_many_sparse_domains_names_the_one_that_has_most_of_it():
    homes = ["arts", "roads", "roads", "roads"]
    story = [record | {"domain": home} for record, home in zip(crash(*CRASH), homes, strict=False)]
    assert Memory().add(*no_news(), *story).rising("*")["Kestrel Bridge"].main_domain == "roads"


def test_the_first_headline_is_the_most_central_and_not_the_newest():
    entry = Memory().add(*no_news(), *crash(*CRASH)).rising()["Kestrel Bridge"]
    assert {headline.title for headline in entry.headlines} < set(CRASH[:4])
