import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from streamterm.durations import backoff
from streamterm.errors import StreamtermError, Unavailable
from streamterm.settings import Source
from streamterm.sources.following.polling import SourceState, follow
from tests.servers import eventually
from tests.sources.samples import ENGLISH, item, page, rss


class Follower:
    """What `follow` delivers and saves, kept across restarts."""

    def __init__(self, settings):
        self.settings, self.records, self.saved, self.saves = settings, [], {}, 0
        self.faults = []
        self._changed = threading.Condition()

    def deliver(self, records):
        if self.faults:
            raise self.faults.pop()
        self.records += records

    def load(self, key):
        return SourceState.model_validate_json(self.saved[key]) if key in self.saved else None

    def save(self, key, state):
        with self._changed:
            self.saved[key] = state.model_dump_json()
            self.saves += 1
            self._changed.notify_all()

    def await_polls(self, count=3):
        with self._changed:
            target = self.saves + count
            assert self._changed.wait_for(lambda: self.saves >= target, 30)

    @property
    def state(self):
        return self.load(*self.saved)

    @contextmanager
    def following(self, *locations, every=timedelta(milliseconds=5), **options):
        stop = threading.Event()
        sources = [Source(location=str(at), domain="d", every=every, **options) for at in locations]
        callbacks = {"deliver": self.deliver, "load": self.load, "save": self.save}
        with ThreadPoolExecutor() as pool:
            running = pool.submit(follow, sources, self.settings, stop=stop, **callbacks)
            try:
                yield running
            finally:
                stop.set()
            running.result()


@pytest.fixture
def follower(settings):
    return Follower(settings)


def test_only_new_entries_are_delivered_even_after_a_restart(site, follower):
    site.pages["/feed"] = rss(item("a"), "")
    with follower.following(f"{site.url}/feed?key=secret"):
        follower.await_polls()
    site.pages["/feed"] = rss(item("b"), item("a"))
    with follower.following(f"{site.url}/feed?key=secret"):
        follower.await_polls()
    assert [getattr(record, "title", None) for record in follower.records] == ["a", None, "b"]
    assert follower.state.last_success and "secret" not in str(follower.saved)


def test_requests_are_conditional_only_once_delivery_succeeded(site, follower):
    site.pages["/feed"] = lambda request: (
        (304, {}, "") if request.headers["If-None-Match"] else (200, {"ETag": "1"}, rss(item("a")))
    )
    follower.faults.append(Unavailable("down"))
    with pytest.raises(Unavailable), follower.following(f"{site.url}/feed") as running:
        running.exception(30)
    with follower.following(f"{site.url}/feed"):
        follower.await_polls()
    assert [headers["If-None-Match"] for _, headers in site.requests[:3]] == [None, None, "1"]
    assert len(follower.records) == 1 and not follower.state.failures


def test_a_lasting_failure_to_deliver_is_raised(site, follower):
    site.pages["/feed"] = rss(item("a"))
    follower.faults.append(StreamtermError("wrong store"))
    with (
        pytest.raises(StreamtermError, match="wrong store"),
        follower.following(f"{site.url}/feed") as running,
    ):
        running.exception(30)
    assert not follower.saved


def test_a_hanging_feed_holds_up_neither_the_others_nor_stopping(site, follower):
    release = threading.Event()
    site.pages["/hang"] = lambda _: release.wait() and ""
    site.pages["/feed"] = rss(item("a"))
    with follower.following(f"{site.url}/hang", f"{site.url}/feed"):
        follower.await_polls()
    release.set()
    assert len(follower.records) == len(follower.saved) == 1


@pytest.mark.parametrize(("asked", "kept"), [(1, 1), (20, 20), (100, 24)])
def test_retry_after_is_kept_up_to_a_day(site, follower, asked, kept):
    site.pages["/feed"] = (429, {"Retry-After": str(3600 * asked)}, "")
    with follower.following(f"{site.url}/feed"):
        eventually(lambda: follower.saved)
    assert round((follower.state.not_before - datetime.now(UTC)) / timedelta(hours=1)) == kept
    assert "429" in follower.state.last_error and len(site.requests) == 1


def test_backoff_doubles_up_to_an_hour():
    first, longest = timedelta(minutes=10), timedelta(hours=1)
    pauses = [backoff(failures, first, longest) for failures in (0, 1, 2, 3, 9999)]
    assert [pause.total_seconds() / 60 for pause in pauses] == [10, 10, 20, 40, 60]


@pytest.mark.parametrize("allowed", [True, False])
def test_full_text_reaches_loopback_only_if_allowed(site, follower, allowed):
    follower.settings = follower.settings.model_copy(update={"allow_private_links": allowed})
    site.pages["/feed"] = rss(item("a", "<link>/story</link><description>Short.</description>"))
    site.pages["/story"] = page(ENGLISH)
    with follower.following(f"{site.url}/feed", full_text=True):
        follower.await_polls()
    [document] = follower.records
    assert (ENGLISH if allowed else "Short.") in document.text
    assert [path for path, _ in site.requests].count("/story") == allowed


def test_a_folder_is_read_where_it_changed(tmp_path, follower):
    (tmp_path / "a.txt").write_text("one")
    with follower.following(tmp_path):
        follower.await_polls()
        (tmp_path / ".b").write_text("two")
        (tmp_path / ".b").rename(tmp_path / "b.txt")
        follower.await_polls()
    with follower.following(tmp_path):
        follower.await_polls()
    assert [document.text for document in follower.records] == ["one", "two"]
