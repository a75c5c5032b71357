"""What "now" is, what a day is, and which span a list says that it covers."""

from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from streamterm import Document, Monitor
from streamterm.lists.scorer import Scorer
from tests.memory import START, Memory
from tests.prose import prose


def archive(**settings):
    return Memory(**settings).add(*({"text": prose(n, 1), "day": n / 10} for n in range(140)))


@pytest.mark.parametrize(
    "strays", [[{"day": 365}], [{"time": None}], [{"day": 20}, {"day": 400}, *[{"time": None}] * 3]]
)
def test_a_few_strays_do_not_move_now(strays):
    (found,) = archive().add(*strays, text="A crane fell.").top_lists()
    assert (found.end, found.documents) == (START + timedelta(days=13, hours=22), 70)


def test_a_live_stream_after_a_backfill_does():
    (found,) = archive().add(*(prose(-n) for n in range(6)), time=None).top_lists()
    assert found.end > datetime.now(UTC) and found.documents == 6


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("Asia/Kolkata", date(2024, 3, 15), 24),
        ("Asia/Kathmandu", date(2024, 3, 15), 24),
        ("Europe/Berlin", date(2024, 10, 27), 25),
        ("Europe/Berlin", date(2024, 3, 31), 23),
        ("Australia/Lord_Howe", date(2024, 4, 7), 24.5),
    ],
)
def test_a_day_is_the_user_s_day(zone, day, hours):
    start, end = (datetime.combine(day + timedelta(n), time(), ZoneInfo(zone)) for n in (0, 1))
    second = timedelta(seconds=1)
    moments = {"before": start - second, "harbor": start, "cargo": end - second, "after": end}
    memory = Memory(timezone=zone).add(*({"text": k, "time": t} for k, t in moments.items()))
    (found,) = memory.top_lists(window=timedelta(hours=24), at=day)
    assert {entry.term for entry in found.terms} == {"harbor", "cargo"}
    assert (found.documents, found.end - found.start) == (2, timedelta(hours=hours))


def test_a_window_of_minutes_ends_with_the_newest_document():
    minutes = {"harbor": 1, "cargo": 20, "canal": 30}
    memory = Memory().add(*({"text": k, "day": n / 1440} for k, n in minutes.items()))
    assert set(memory.top(window=timedelta(minutes=15))) == {"cargo", "canal"}


def test_a_window_that_reaches_past_retention_says_where_it_really_starts():
    memory = archive(retention="3d")
    assert memory.top_lists()[0].start == START + timedelta(days=6, hours=22)
    (found,) = memory.tend(datetime.now(UTC).timestamp() + 4 * 86400).top_lists()
    assert START + timedelta(days=10.8) <= found.start <= START + timedelta(days=11)
    assert found.documents == 30


def test_a_saved_day_is_used_until_anything_that_it_depends_on_changes(monkeypatch, tmp_path):
    scored, top = [], Scorer.top
    monkeypatch.setattr(Scorer, "top", lambda *given: scored.append(1) or top(*given))

    def is_scored(**settings):
        scored.clear()
        with Monitor(**{"timezone": "UTC"} | settings) as monitor:
            (found,) = monitor.top("a", at=date(2024, 5, 2))
        assert found.documents
        return bool(scored)

    def add(domain, time):
        with Monitor() as monitor:
            monitor.add([{"domain": domain, "time": time, "text": prose(domain + time)}])

    add("a", "2024-05-01T10:00Z")
    add("a", "2024-05-03T10:00Z")
    assert is_scored() and not is_scored()
    add("a", "2024-05-03T11:00Z")
    assert not is_scored()
    add("b", "2024-04-30T10:00Z")
    assert is_scored() and not is_scored(limit=5)
    (blocked := tmp_path / "blocked.txt").write_text("harbor")
    for settings in (
        {"blocklist": blocked},
        {"timezone": "Asia/Tokyo"},
        {"method": "flr"},
        {"limit": 200},
    ):
        assert is_scored(**settings) and not is_scored(**settings)


def test_the_scorer_saves_a_day_as_it_closes():
    with Monitor(timezone="UTC") as monitor:
        for day in (1, 2):
            record = {"domain": "a", "time": f"2024-05-0{day}T10:00Z", "text": prose(day)}
            monitor.ingester.take([Document(**record)])
            assert monitor._publisher.step()
    with Monitor(timezone="UTC") as monitor:
        at = date(2024, 5, 1)
        assert monitor.top(at=at)[0].terms and monitor.rising("a", "*", at=at)
        assert "_scorer" not in vars(monitor)
