"""Short windows, young streams and posts."""

from datetime import timedelta
from random import Random

import pytest

from streamterm import Monitor
from tests.news import at, dull, story
from tests.prose import word

FIRE, FLOOD = "Fire at Saltby Docks", "Water in Orwin Tunnel"


def posts(text, hour, minute=0, number=12, author=None):
    """Posts of the first day, which have nothing in common but the text."""
    random = Random(f"{text} {hour} {minute}")
    return [
        {
            "domain": "posts",
            "text": f"{word(random, 7)}, {text}, {word(random, 7)}, {word(random, 7)}",
            "source": author or word(random, 8),
            "time": at(0, hour) + timedelta(minutes=minute, seconds=n),
        }
        for n in range(number)
    ]


def chatter(hours):
    return [one for hour in hours for minute in (0, 20, 40) for one in posts("", hour, minute)]


def replayed(documents, **options):
    with Monitor(timezone="UTC") as monitor:
        monitor.add(documents)
        alerts = monitor.replay("2024-04-01", "2024-04-01", **options)
        return [(alert.term, f"{alert.end:%R}") for alert in alerts]


def test_a_young_stream_is_compared_with_its_earlier_half():
    with Monitor(timezone="UTC") as monitor:
        monitor.add([*chatter(range(8)), *posts(FIRE, 7, 5)])
        [found] = monitor.rising()
    assert (found.start, found.end) == (at(0, 4), at(0, 8))
    assert [entry.term for entry in found.terms] == ["Saltby Docks"]


def test_one_stray_does_not_make_a_stream_old():
    stray = posts("", -900, number=1)
    assert replayed([*stray, *chatter(range(8)), *posts(FIRE, 7, 5)]) == [("Saltby Docks", "08:00")]


@pytest.mark.parametrize("window", ["24h", "15m"])
def test_in_its_first_hour_a_stream_says_once_what_it_waits_for(window, caplog):
    assert replayed([*chatter([0]), *posts(FIRE, 0, 50)], window=window) == []
    assert caplog.text.count("waiting for 10 documents") == 1


@pytest.mark.parametrize(("window", "end"), [("15m", "07:10"), ("30m", "07:15"), ("1h", "07:30")])
def test_a_short_window_tells_within_the_hour(window, end):
    documents = [*chatter(range(8)), *posts(FIRE, 7, 5)]
    assert replayed(documents, window=window) == [("Saltby Docks", end)]


def test_an_event_is_told_again_only_if_it_is_far_stronger():
    waves = [*posts(FIRE, 5, 5), *posts("Crane Falls, Saltby Docks", 7, 5), *posts(FLOOD, 8, 5)]
    alerts = replayed([*chatter(range(10)), *waves], window="30m")
    assert alerts == [("Saltby Docks", "05:15"), ("Orwin Tunnel", "08:15")]
    waves += posts("Kestrel Gasworks, Saltby Docks", 9, 5, 200)
    assert replayed([*chatter(range(10)), *waves], window="30m")[-1][1] == "09:15"


@pytest.mark.parametrize("text", ["people", "damn", "good morning", "thanks @quillfeather"])
def test_everyday_words_and_handles_name_no_story(text):
    with Monitor() as monitor:
        monitor.add([*chatter(range(8)), *posts(text, 7, 45, 30)])
        assert monitor.rising(window="30m", all=True)[0].terms == ()


def test_it_takes_several_authors():
    spam = [one for name in "ab" for one in posts(FIRE, 7, ord(name) % 9, 40, author=name)]
    assert replayed([*chatter(range(8)), *spam], window="30m") == []


def test_a_post_is_cut_at_a_words_end(tmp_path):
    (tmp_path / "names.txt").write_text("harbour\n港口\n港港\nshort\n")
    texts = ["harbour " * 30, "港口，" * 60, "港" * 200, "A short one"]
    with Monitor(watchlist="names.txt") as monitor:
        monitor.add([{"domain": "posts", "text": text} for text in texts])
        shown = {line.title for name in monitor.watched() for line in name.headlines}
    cut = {"harbour " * 16 + "harbour…", "港口，" * 45 + "港口…", "港" * 139 + "…"}
    assert shown == {*cut, "A short one"}


def test_a_window_that_cannot_be_followed_is_refused(loaded):
    assert "at least 15m" in loaded.error("watch", "--new", "--window", "5m", status=2)
    assert "--new" in loaded.error("watch", "--window", "30m", status=2)
    with Monitor() as monitor, pytest.raises(ValueError, match="15m"):
        monitor.replay("2025-03-17", "2025-03-17", window="14m")


def test_the_command_takes_a_window(loaded):
    with Monitor(store="sqlite:///other.db") as monitor:
        monitor.add([*dull(range(15)), *story(FIRE, 14, 3)])
    options = "--window", "30m", "--store", "sqlite:///other.db", "--timezone", "UTC"
    assert "03:15  Saltby Docks" in loaded("watch", "--replay", "2024-04-15", *options).stdout
    watch = loaded.service("watch", "--new", *options)
    watch.until(lambda: "Saltby Docks" in "".join(watch.out))
    watch.stop()
