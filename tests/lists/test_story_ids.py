"""A story's id from day to day, and what `story` finds by it."""

import json
from datetime import timedelta
from itertools import permutations

import pytest

from streamterm import Monitor, StreamtermError, Unavailable
from streamterm.lists.story_ids import Remembered
from streamterm.store.encoding import seal, unseal
from tests.news import at, dull, story

DAYS = {13: "Saltby Docks", 14: "Saltby Docks", 15: "Ida Verrick"}


def unfolding():
    """Its first day and its last have no word in common."""
    return [
        *dull(range(16)),
        *story("Saltby Docks are burning", 13, number=6),
        *story("Ida Verrick is sought over Saltby Docks", 14, number=14),
        *story("Ida Verrick is held", 15, number=40),
        *story("Water in Orwin Tunnel", 14),
    ]


@pytest.fixture
def monitor():
    with Monitor(store="sqlite:///:memory:", timezone="UTC") as monitor:
        monitor.add(unfolding())
        yield monitor


def unnoted(monitor):
    for kind in ("stories", "saved"):
        monitor.store().put_notes(kind, dict.fromkeys(monitor.store().notes(kind)))
    return monitor


def line(monitor, day, name=None, **options):
    (found,) = monitor.rising(overall=True, at=at(day).date(), **options)
    return next(e for e in found.terms if (name or DAYS[day]) in e.headlines[0].title)


@pytest.mark.parametrize("order", [*permutations(DAYS)])
def test_an_id_lasts_whichever_day_is_asked_for_first(monitor, order):
    unnoted(monitor)
    (only,) = {line(monitor, day).story for day in order}
    assert only.startswith("2024041400-") and only != line(monitor, 14, "Orwin").story


def test_an_id_lasts_and_is_found_on_a_read_only_store(monitor, monkeypatch):
    def refuse(*_):
        raise Unavailable("Read-only.")

    monkeypatch.setattr(unnoted(monitor).store(), "put_notes", refuse)
    (only,) = {line(monitor, day).story for day in (15, 13, 14)}
    assert len(monitor.story(only).documents) >= 20


def test_a_move_follows_a_story_under_a_new_name(monitor):
    assert line(monitor, 15, moves=True).move == line(monitor, 14).rank - 1
    assert line(monitor, 14, "Orwin", moves=True).move == "new"


def test_a_brief_follows_a_story_under_a_new_name(monitor):
    brief = unnoted(monitor).brief(at=at(15).date())
    assert [one.story for one in brief.continuing] == [line(monitor, 14).story] and not brief.new


def test_no_list_that_a_query_saved_is_used_for_publishing(monitor):
    before = set(unnoted(monitor).store().notes("saved"))
    line(monitor, 13)
    assert {name.split()[-1] for name in monitor.store().notes("saved").keys() - before} == {
        "asked"
    }


def test_a_late_first_report_leaves_the_id_and_is_in_the_story(monitor):
    before = line(monitor, 14, "Orwin").story
    monitor.add(story("Water in Orwin Tunnel", 13, 23, 1, source="Early Bird"))
    assert line(monitor, 14, "Orwin").story == before
    assert monitor.story(before).documents[0].source == "Early Bird"


def test_a_story_that_is_fed_once_a_day_keeps_its_published_id():
    with Monitor() as monitor:
        monitor.add(dull(range(14)))
        ids = set()
        for day, number in ((14, 8), (15, 20), (16, 60)):
            monitor.add([*dull([day]), *story("Fire at Saltby Docks", day, day - 14, number)])
            ids.add(monitor.rising(overall=True)[0].terms[0].story)
    assert len(ids) == 1


def test_an_id_of_the_last_release_goes_on_and_is_found(monitor):
    new, store = line(monitor, 14).story, monitor.store()
    notes = {
        name: seal(
            [
                ["0123456789abcdef", domain, *Remembered(*rest)._replace(name="Saltby Docks")]
                for its, domain, *rest in unseal(note)
                if its == new and domain and rest[-1] < at(15).timestamp()
            ]
        )
        for name, note in store.notes("stories").items()
    }
    unnoted(monitor).store().put_notes("stories", notes)
    assert line(monitor, 15).story == "0123456789abcdef"
    assert len(monitor.story("0123456789abcdef").documents) >= 54


def test_a_story_has_the_documents_of_all_its_days(monitor):
    found = monitor.story(line(monitor, 15).story)
    assert [(one.day, one.documents) for one in found.days] == [
        (at(13).date() + timedelta(n), size) for n, size in enumerate((6, 14, 40))
    ]
    assert "Saltby Docks" in found.days[0].terms and "Ida Verrick" in found.days[1].terms
    assert "Ida Verrick" not in found.days[2].terms
    times = [one.time for one in found.documents]
    assert times == sorted(times) and len(times) == 60
    assert found.documents[-1] == monitor.search(found.term)[0]


def test_a_story_never_shows_what_was_forgotten(monitor):
    before = line(monitor, 15).story
    assert not any(
        b"Saltby" in str(unseal(n)).encode() for n in monitor.store().notes("stories").values()
    )
    monitor.forget(source="Paper B")
    assert "Paper B" not in monitor.story(before).model_dump_json()
    monitor.forget(source="Paper A")
    with pytest.raises(StreamtermError, match="There is no story"):
        monitor.story(before)


@pytest.mark.parametrize("story", ["", "x", "2024041400-0", "9999123123-00000000", "0001010100-"])
def test_an_unknown_id_is_an_error(monitor, story):
    with pytest.raises(StreamtermError, match="There is no story"):
        monitor.story(story)


def test_the_command(loaded):
    listed = json.loads(loaded("rising", "transport", "--format", "json").stdout)["terms"][0]
    found = json.loads(loaded("story", listed["story"], "--format", "json").stdout)
    assert (found["story"], found["term"]) == (listed["story"], listed["term"])
    assert len(found["documents"]) >= listed["story_documents"]
    assert found["documents"][0]["title"][:20] in loaded("story", listed["story"]).stdout
    assert "There is no story none" in loaded.error("story", "none")
