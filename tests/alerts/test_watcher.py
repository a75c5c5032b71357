"""Watchers that miss hours, that stand by, and that must not tell what was forgotten."""

import json
import threading
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path

import pytest

from streamterm import Monitor, StreamtermError, Unavailable
from streamterm.alerts.delivery import Destination, Dispatcher, audience_of
from streamterm.cli.delivering import Addresses, open_delivery
from streamterm.kafka.compacted import CompactedTopic
from streamterm.web.board import Board
from tests.news import at, dull, story
from tests.servers import eventually

FIRE, FLOOD, ZOO = "Fire at Saltby Docks", "Water in Orwin Tunnel", "All out of Velden Zoo"


class Reader:
    def __init__(self):
        self.alerts, self.is_down, self.tries = [], False, 0

    def __call__(self, alert):
        self.tries += 1
        if self.is_down:
            raise Unavailable("Down.")
        self.alerts.append(alert)

    def waits_for(self, term):
        eventually(lambda: any(alert.term == term for alert in self.alerts))
        return [(alert.term, alert.late) for alert in self.alerts]

    def is_tried_again(self):
        tries = self.tries
        eventually(lambda: self.tries > tries + 1)


@contextmanager
def watching(reader=None, audience="desk", window="24h", **settings):
    reader, stop = reader or Reader(), threading.Event()
    with Monitor(**settings) as monitor:
        options = {"audience": audience, "window": window, "stop": stop}
        thread = threading.Thread(target=monitor.announce, args=[reader], kwargs=options)
        thread.start()
        try:
            yield reader
        finally:
            stop.set()
            thread.join()


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr("streamterm.health.LONGEST_PAUSE", timedelta(seconds=0.1))


@pytest.fixture
def monitor():
    """Its store has a fire, which is rising."""
    with Monitor() as monitor:
        monitor.add([*dull(range(15)), *story(FIRE, 14, 3)])
        yield monitor


@pytest.fixture
def told(monitor):
    """The same, once a watcher has told of the fire and stopped."""
    with watching() as reader:
        assert reader.waits_for("Saltby Docks") == [("Saltby Docks", False)]
    return monitor


def later(day):
    return [*dull(range(15, day + 1)), *story(ZOO, day, 7)]


def test_what_rose_and_faded_while_a_watcher_was_stopped_is_told_late(told):
    told.add([*story(FLOOD, 14, 9), *later(16)])
    with watching() as reader:
        assert reader.waits_for("Velden Zoo") == [("Orwin Tunnel", True), ("Velden Zoo", False)]
    assert reader.alerts[0].news.endswith("in news (late, as of 2024-04-15 10:00 UTC)")


def test_a_destination_misses_nothing_when_another_is_removed(monitor):
    def audience(*addresses):
        destinations = [Destination(one, one, print) for one in addresses]
        dispatcher = Dispatcher(destinations, [], monitor.store(), threading.Event())
        dispatcher.carry_over()
        return dispatcher.audience

    with watching(audience=audience("kept", "revoked")) as reader:
        reader.waits_for("Saltby Docks")
    monitor.add([*story(FLOOD, 14, 9), *later(16)])
    with watching(audience=audience("kept")) as reader:
        assert ("Orwin Tunnel", True) in reader.waits_for("Velden Zoo")


def test_days_that_are_fed_at_once_are_gone_through(monitor):
    with watching() as reader:
        reader.waits_for("Saltby Docks")
        monitor.add([*story(FLOOD, 14, 9), *later(16)])
        assert reader.waits_for("Velden Zoo")[1:] == [("Orwin Tunnel", True), ("Velden Zoo", False)]


def test_what_is_too_old_is_named_in_the_log(told, caplog):
    told.add([*story(FLOOD, 14, 9), *later(19)])
    with watching() as reader:
        assert reader.waits_for("Velden Zoo") == [("Velden Zoo", False)]
    (dropped,) = caplog.messages
    assert "Dropped" in dropped and "Orwin Tunnel" in dropped


@pytest.mark.parametrize("whose", ["scorer", "watcher"])
def test_a_late_alert_obeys_both_blocklists(told, whose):
    Path("blocked.txt").write_text("Orwin Tunnel\n")
    settings = {"scorer": {}, "watcher": {}} | {whose: {"blocklist": "blocked.txt"}}
    with Monitor(**settings["scorer"]) as scorer:
        scorer.add([*story(FLOOD, 14, 9), *later(16)])
    with watching(**settings["watcher"]) as reader:
        assert reader.waits_for("Velden Zoo") == [("Velden Zoo", False)]


def test_alerts_wait_out_an_outage_but_not_a_forget(monitor):
    reader = Reader()
    reader.is_down = True
    with watching(reader):
        for documents in (story(FLOOD, 14, 9), later(16)):
            reader.is_tried_again()
            monitor.add(documents)
        monitor.forget(url=[one["url"] for one in story(FIRE, 14, 3)])
        reader.is_tried_again()
        reader.is_down = False
        assert reader.waits_for("Velden Zoo") == [("Orwin Tunnel", True), ("Velden Zoo", False)]


def test_a_second_watcher_stands_by_and_then_repeats_nothing(monitor, caplog):
    caplog.set_level("INFO")
    old = watching()
    first = old.__enter__()
    first.waits_for("Saltby Docks")
    with watching() as second:
        eventually(lambda: "Standing by" in caplog.text)
        monitor.add(story(FLOOD, 14, 9))
        first.waits_for("Orwin Tunnel")
        old.__exit__(None, None, None)
        monitor.add(story(ZOO, 14, 12))
        assert second.waits_for("Velden Zoo") == [("Velden Zoo", False)]


def test_watchers_that_only_print_all_go_on(monitor):
    with watching(audience=audience_of([], [])) as first:
        first.waits_for("Saltby Docks")
        with watching(audience=audience_of([], []), alerts_per_day="all") as second:
            monitor.add(story(FLOOD, 14, 9))
            assert second.waits_for("Orwin Tunnel")


def test_the_memory_of_what_was_told_has_no_words(monitor):
    Path("names.txt").write_text("Saltby Docks\n")
    with watching(watchlist="names.txt") as reader:
        reader.waits_for("Saltby Docks")
    notes = monitor.store().notes("told:desk")
    assert len(notes) == 2 and "saltby" not in repr(notes).lower()


def test_a_correction_takes_the_words_out_of_an_earlier_versions_memory(monitor):
    kind, risen = "told:desk", {"last_risen": str(at(14, 4))}
    titles = [one["title"] for one in story(FIRE, 14, 3)]
    old = {"1f": {"names": ["Saltby"], "titles": titles} | risen, "watched saltby docks": risen}
    monitor.store().put_notes(kind, {key: json.dumps(note).encode() for key, note in old.items()})
    monitor.forget(id="0 0")
    assert "saltby" not in repr(monitor.store().notes(kind)).lower()
    monitor.add(story(FLOOD, 14, 9))
    with watching() as reader:
        assert reader.waits_for("Orwin Tunnel") == [("Orwin Tunnel", False)]


@pytest.fixture
def on_kafka(kafka_server, namespace):
    """The settings of a store whose lists go to Kafka, and a way to add to it and score once."""
    local = {"namespace": namespace, "store": "sqlite:///counts.db"}
    settings = local | {"kafka": kafka_server.address}

    def add(documents, **scoring):
        with Monitor(**local) as feeder, Monitor(**settings, **scoring) as scorer:
            feeder.add(documents)
            scorer.score(once=True)

    return settings, add


def test_with_no_scorer_running_forget_reaches_the_lists_and_the_page(on_kafka):
    settings, add = on_kafka
    Path("blocked.txt").write_text("Velden Zoo\n")
    stories = [*story(FIRE, 14, 3), *story(FLOOD, 14, 9, domain="works"), *story(ZOO, 14, 9)]
    add([*dull(range(15)), *stories], blocklist="blocked.txt")

    def terms_on(name, monitor):
        with closing(CompactedTopic(monitor.settings, name, publish=False)) as topic:
            records = repr(topic.last_records())
        return [term for term in ("Saltby", "Orwin", "Velden") if term in records]

    with Monitor(**settings) as monitor:
        lists, alerts = monitor.settings.terms_topic, f"{settings['namespace']}.alerts"
        with watching(**settings) as reader:
            eventually(lambda: len(reader.alerts) == 2)
        for alert in reader.alerts:
            open_delivery(Addresses(topic=alerts), monitor, [], threading.Event()).send(alert)
        monitor.forget(url=[one["url"] for one in story(FIRE, 14, 3)])
        assert terms_on(lists, monitor) == ["Orwin"]
        (shown,) = Board(monitor).lists("rising", ["*"], 9)
        assert [(entry.term, entry.move) for entry in shown.terms] == [("Orwin Tunnel", "new")]
        monitor.reset("works")
        assert terms_on(lists, monitor) == []
        assert terms_on(alerts, monitor) == ["Saltby", "Orwin"], "its readers expect only alerts"


def test_forget_keeps_the_blocklist_of_the_lists_that_it_replaces(monitor):
    Path("blocked.txt").write_text("Saltby Docks\n")
    with Monitor(blocklist="blocked.txt") as scorer:
        scorer.add(story(FLOOD, 14, 9))
        scorer.store().put_notes("phrases", {"": None})  # as when Redis loses its data
        scorer.add(story(ZOO, 14, 12))
    monitor.forget(url=[one["url"] for one in story(ZOO, 14, 12)])
    listed = {entry.term for update in monitor.updates() for entry in update.rising.terms}
    assert listed == {"Orwin Tunnel"}


def test_a_watcher_that_cannot_open_the_lists_ends(monkeypatch):
    def unreachable(*_, **__):
        raise Unavailable("Cannot reach Kafka.")

    monkeypatch.setattr(CompactedTopic, "__init__", unreachable)
    stop = threading.Event()
    monkeypatch.setattr(stop, "wait", lambda _: stop.set())
    with Monitor(kafka="127.0.0.1:1") as monitor, pytest.raises(Unavailable):
        monitor.announce(Reader(), stop=stop)


def test_with_no_store_an_outage_loses_nothing_and_a_stop_is_logged(on_kafka, caplog):
    settings, add = on_kafka
    alone, reader = {name: settings[name] for name in ("kafka", "namespace")}, Reader()
    reader.is_down = True
    add([*dull(range(15)), *story(FIRE, 14, 3)])
    with watching(reader, **alone):
        for documents in (story(FLOOD, 14, 9), dull([15]), story(ZOO, 15, 20)):
            reader.is_tried_again()
            add(documents)
        reader.is_tried_again()
        reader.is_down = False
        assert [late for _, late in reader.waits_for("Velden Zoo")] == [True, True, False]
    add(dull([16]))
    with watching(**alone):
        eventually(lambda: "give watch the scorer's store" in caplog.text)


def follow_a_short_window(add, **settings):
    def after(minutes, documents):
        return [one | {"time": one["time"] + timedelta(minutes=minutes)} for one in documents]

    add([*dull(range(15)), *story(FIRE, 14, 3)])
    with watching(window="30m", **settings) as reader:
        reader.waits_for("Saltby Docks")
        add(after(35, story(FLOOD, 14, 3, 2)))
        add(after(36, story(FLOOD, 14, 3, 9, url=None)))
        assert reader.waits_for("Orwin Tunnel")[1:] == [("Orwin Tunnel", False)]
    assert [f"{a.start:%R} {a.end:%R}" for a in reader.alerts] == ["02:45 03:15", "03:15 03:45"]
    add([*story(ZOO, 14, 5), *story("Smoke over Brack Mill", 14, 9)])
    with watching(window="30m", **settings) as reader:
        assert reader.waits_for("Brack Mill") == [("Velden Zoo", True), ("Brack Mill", False)]


def test_a_short_window_is_followed_live_and_across_a_stop():
    with Monitor() as monitor:
        follow_a_short_window(monitor.add)


def test_on_kafka_a_short_window_needs_the_store(on_kafka):
    settings, add = on_kafka
    follow_a_short_window(add, **settings)
    with Monitor(kafka=settings["kafka"]) as monitor, pytest.raises(StreamtermError, match="store"):
        monitor.announce(Reader(), window="30m")
