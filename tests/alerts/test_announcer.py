"""What is told, and when."""

import json
import threading
from collections import Counter
from datetime import UTC, timedelta
from itertools import groupby

import pytest

from streamterm import Entry, Monitor, TermList, Unavailable
from streamterm.alerts.alerting import Subscription
from streamterm.alerts.announcer import Announcer
from streamterm.models.updates import Headline
from tests.news import at, dull, story


def line(term, story=None, documents=9, expected=0.2, score=9, titles=()):
    headlines = [Headline(title=title) for title in titles]
    figures = {"score": score, "count": documents, "documents": documents, "expected": expected}
    return Entry(rank=1, term=term, story=story or term, headlines=headlines, **figures)


def rising(*lines, day=1, hour=0):
    window = {"start": at(day - 1, hour), "end": at(day, hour), "documents": 99}
    return TermList(domain="*", kind="rising", method="rising", terms=lines, **window)


def told(*lists, per_day=20):
    """Each list is announced by a new process."""
    alerts = []
    with Monitor(store="sqlite:///:memory:") as monitor:
        for one in lists:
            Announcer(alerts.append, per_day, UTC, monitor.store(create=True), "me").announce([one])
    return [(alert.kind, alert.term) for alert in alerts]


def test_a_story_is_known_by_its_id_whatever_it_is_called():
    lists = rising(line("crane", "a")), rising(line("dockers", "a"), hour=1)
    assert told(*lists) == [("new", "crane")]


def test_a_story_is_known_by_its_documents_under_another_id():
    first, second = line("crane", titles="xyz"), line("dockers", titles="xyw")
    assert told(rising(first), rising(second, hour=1)) == [("new", "crane")]


@pytest.mark.parametrize(("term", "days"), [("ferry", 1), ("渡轮", 1), ("ferry strike", 3)])
def test_a_shared_word_does_not_make_one_story(term, days):
    lists = rising(line(term, "a")), rising(line(term, "b"), day=1 + days)
    assert told(*lists) == [("new", term)] * 2


def test_a_story_that_grows_far_beyond_its_alert_is_told_once_more():
    sizes = enumerate([6, 9, 25, 50, 90, 900])
    lists = (rising(line(f"quake {size}", "a", size), hour=hour) for hour, size in sizes)
    assert told(*lists) == [("new", "quake 6"), ("grown", "quake 50")]


def test_a_story_grows_by_documents_that_lack_its_name():
    first, later = line("inquiry", "a", 8), line("verdict", "a", 9)
    grown = later.model_copy(update={"story_documents": 60})
    assert told(rising(first), rising(later, hour=9)) == [("new", "inquiry")]
    assert told(rising(first), rising(grown, hour=9)) == [("new", "inquiry"), ("grown", "verdict")]


@pytest.mark.parametrize(
    ("documents", "expected", "by_chance", "related", "is_told"),
    [
        (9, 3.5, 0.1, (), False),
        (9, 3.5, 0.1, ("mist",), True),
        (9, 1, 0.5, (), False),
        (30, 1, 0.5, (), True),
    ],
)
def test_a_poisson_law_checks_a_rough_calibration(documents, expected, by_chance, related, is_told):
    fog = line("fog", documents=documents, expected=expected)
    fog = fog.model_copy(update={"by_chance": by_chance, "related": related})
    assert bool(told(rising(fog))) == is_told


def test_a_second_wave_needs_to_be_less_large():
    lists = rising(line("quake", "a", 6)), rising(line("quake", "a", 25), day=3)
    assert told(*lists) == [("new", "quake"), ("grown", "quake")]


def test_a_story_is_followed_under_a_new_id_and_name_while_its_headlines_turn_over():
    shown = [("dam", "123"), *(("valley flood", titles) for titles in ("234", "345", "456"))]
    lists = (rising(line(term, titles=titles), hour=n) for n, (term, titles) in enumerate(shown))
    assert told(*lists) == [("new", "dam")]


def test_what_may_be_chance_is_told_only_to_those_who_want_all():
    weak = rising(line("fog", documents=4, expected=1))
    assert (told(weak), told(weak, per_day=None)) == ([], [("new", "fog")])


@pytest.mark.parametrize("per_day", [1, 5, 20])
def test_no_day_has_more_alerts_than_are_allowed(per_day):
    alerts = []
    announcer = Announcer(alerts.append, per_day)
    for hour in range(72):
        announcer.announce(
            [rising(*(line(f"{hour} {n}", score=99 + hour) for n in range(30)), hour=hour)]
        )
    days = Counter((alert.end - timedelta(hours=1)).day for alert in alerts)
    assert max(days.values()) == days[3] == per_day


def day_of_scores(*scores, per_day):
    lists = (rising(line(f"{n}", score=s), hour=10 + n) for n, s in enumerate(scores))
    return [scores[int(term)] for _, term in told(*lists, per_day=per_day)]


def test_the_days_last_alert_is_kept_for_a_story_that_beats_all_others():
    assert day_of_scores(9, 12, 9, 9, 9, 12, 13, 14, per_day=5) == [9, 12, 9, 9, 13]


def test_past_the_limit_only_twice_the_best_score_is_told():
    assert day_of_scores(10, 19, 20, 39, 40, per_day=1) == [10, 20, 40]


def test_a_side_of_a_told_story_is_no_news():
    side = line("relief").model_copy(update={"part_of": "quake"})
    assert told(rising(line("quake", score=99), side)) == [("new", "quake")]


def test_a_story_that_climbs_only_as_others_fade_is_no_news():
    alerts, others = [], [line(f"other {n}", score=99) for n in range(20)]
    announcer = Announcer(alerts.append, 20)
    announcer.announce([rising(*others, line("fog"), line("hail"), hour=1)])
    announcer.announce([rising(line("fog"), line("hail", documents=10), hour=20)])
    assert {"fog", "hail"} & {alert.term for alert in alerts} == {"hail"}


def test_a_fresh_story_goes_before_a_slightly_stronger_old_one():
    old = line("drought", score=12).model_copy(update={"median_time": at(0, 4)})
    fresh = line("quake", score=9).model_copy(update={"median_time": at(0, 23)})
    assert told(rising(old, fresh), per_day=1) == [("new", "quake")]


def test_a_word_that_two_stories_share_does_not_silence_the_second():
    shown = [("fire", "abc"), ("dead", "abx"), ("mine", "bxy")]
    lists = (rising(line(term, titles=titles), hour=n) for n, (term, titles) in enumerate(shown))
    assert told(*lists) == [("new", "fire"), ("new", "mine")]


def test_a_flood_of_lesser_stories_leaves_room_for_a_big_one():
    lesser = [line(f"lesser {n}") for n in range(60)]
    alerts = told(rising(*lesser, hour=1), rising(line("quake", score=99), *lesser, hour=5))
    assert alerts[-1] == ("new", "quake")


def test_what_the_first_release_told_is_not_told_again():
    note = {"names": ["crane"], "related": [], "titles": ["x", "y"], "last_risen": str(at(1))}
    alerts = []
    with Monitor() as monitor:
        monitor.store(create=True).put_notes("told:me", {"1f": json.dumps(note).encode()})
        announcer = Announcer(alerts.append, 20, UTC, monitor.store(), "me")
        announcer.announce([rising(line("crane", "a", titles="xyz"), line("fog"), hour=1)])
        assert b"crane" not in b"".join(monitor.store().notes("told:me").values())
    assert [alert.term for alert in alerts] == ["fog"]


def eventful():
    return [
        *dull(range(16)),
        *story("Fire at Saltby Docks", 14, 3, 6),
        *story("Water in Orwin Tunnel", 14, 9, 4, more="Brack Holdings built it."),
        *story("Water in Orwin Tunnel", 14, 10, 4),
        *story("Fire at Saltby Docks", 14, 20, 40),
        *story("All out of Velden Zoo", 15, 7),
    ]


def test_a_replay_tells_what_a_live_watcher_was_told(tmp_path):
    (tmp_path / "names.txt").write_text("Brack Holdings\n")
    live = []
    with Monitor(timezone="UTC", watchlist="names.txt") as monitor:
        monitor.add(dull(range(14)))
        announcer, subscription = Announcer(live.append, 20), Subscription([], 20)
        later = sorted(
            (one for one in eventful() if one["time"] >= at(14)), key=lambda d: d["time"]
        )
        for _, documents in groupby(later, lambda one: one["time"].strftime("%d %H")):
            monitor.add(documents)
            lists = [update.rising for update in monitor.updates()]
            subscription.announce(
                announcer, lists, lambda *_: [w for w in monitor.watched() if w.spike]
            )
        notes = monitor.store().notes("stories")
        assert list(monitor.replay("2024-04-15", "2024-04-16")) == live
        assert monitor.store().notes("stories") == notes
    assert [(alert.kind, alert.term, alert.end.hour) for alert in live] == [
        ("new", "Saltby Docks", 4),
        ("watched", "Brack Holdings", 10),
        ("new", "Orwin Tunnel", 10),
        ("grown", "Saltby Docks", 21),
        ("new", "Velden Zoo", 8),
    ]
    assert live[0].story == live[3].story
    assert (live[0].domain, live[0].sources) == ("news", 6)


def first_round(monitor, *domains):
    """Return what a watcher is told of the lists as they are. Its first delivery fails."""
    alerts, failures, stop = [], [Unavailable("Down.")], threading.Event()

    def tell(alert):
        if failures:
            raise failures.pop()
        alerts.append((alert.kind, alert.term))
        stop.set()

    monitor.announce(tell, *domains, stop=stop)
    return alerts


def test_a_watcher_has_its_own_blocklist_and_watchlist(tmp_path):
    (tmp_path / "blocked.txt").write_text("saltby dock\n")
    (tmp_path / "names.txt").write_text("Velden Zoo\n")
    with Monitor() as monitor:
        monitor.add(eventful())
    with Monitor(blocklist="blocked.txt", watchlist="names.txt") as monitor:
        assert first_round(monitor) == [("watched", "Velden Zoo"), ("new", "Orwin Tunnel")]


def test_watch_new_tells_each_story_once_across_domains_and_restarts(loaded):
    def announced(until):
        watch = loaded.service("watch", "--new", "--format", "json")
        watch.until(lambda: all(term in "".join(watch.out) for term in until))
        watch.stop()
        return {(one["domain"], one["term"]) for one in watch.printed()}

    stories = {("transport", "Kestrel Bridge"), ("交通", "青岚大桥")}
    assert announced(until=["Kestrel Bridge", "青岚大桥"]) == stories
    texts = ["发现{}。", "{}正在蔓延。", "专家防治{}。", "警惕{}。", "{}来了。", "扑灭{}。"]
    with Monitor() as monitor:
        monitor.add(
            {"domain": "农业", "time": "2025-03-17T18:00Z", "text": text.format("蝗虫")}
            for text in texts
        )
    assert announced(until=["蝗虫"]) == {("农业", "蝗虫")}


def test_the_replay_command(loaded):
    done = loaded("watch", "--new", "--overall", "--replay", "2025-03-17..2025-03-17")
    assert "Kestrel Bridge is rising in transport" in done.stdout
    assert "from 2025-03-" in loaded("watch", "--replay", "2024-01-01").stderr
    assert "earlier day" in loaded.error("watch", "--replay", "2025-03-17..2025-03-16", status=2)
