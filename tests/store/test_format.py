"""What was stored in format 1 migrates whole, even through a kill, and goes on counting."""

import json
import shutil
from base64 import b64decode
from datetime import UTC, datetime
from pathlib import Path

import pytest
import redis

from streamterm import Monitor, StreamtermError, Unavailable
from streamterm.reports.brief_layout import to_markdown
from streamterm.store.redis import RedisStore
from streamterm.store.sqlite import SqliteStore
from tests.faults.world import FILLING_UP

SAMPLE = Path(__file__).with_name("format-1")


@pytest.fixture(params=["sqlite", "redis"])
def old_store(request, namespace):
    if request.param == "sqlite":
        shutil.copy(SAMPLE / "sqlite.db", "streamterm.db")
        settings = {}
    else:
        settings = {
            "store": request.getfixturevalue("redis_server").address,
            "namespace": namespace,
        }
        client = redis.from_url(settings["store"])
        for name, value in json.loads((SAMPLE / "redis.json").read_text("utf-8")).items():
            key = f"{{{namespace}}}:{name}"
            if isinstance(value, list):
                client.rpush(key, *map(b64decode, value))
            else:
                client.hset(key, mapping={b64decode(k): b64decode(v) for k, v in value.items()})
    return settings | {"retention": "none", "timezone": "UTC"}


@pytest.fixture
def monitor(old_store):
    with Monitor(**old_store) as monitor:
        yield monitor


def documents():
    return list(map(json.loads, (SAMPLE / "documents.jsonl").read_text("utf-8").splitlines()))


def test_its_counters_evidence_and_lists_are_read(monitor):
    status = monitor.status()
    assert (status.documents, status.domains) == (4, {"ports": 3, "港口": 2})
    assert (status.copies, status.undated) == (1, 1)
    assert dict(monitor.counts("ports", "terms", None))["dredger"] == 2
    assert dict(monitor.counts("港口", "bigrams", None))["港口 货轮"] == 1
    found = monitor.explain("dredgers", "ports")
    assert (found.domains[0].copies, found.examples[0].url) == (1, "https://example.org/1")
    assert monitor.rising(overall=True)[0].documents == 3
    assert {update.domain for update in monitor.updates()} == {"ports", "港口", "*"}


def test_its_fingerprints_are_still_recognised(monitor):
    first = documents()[0]
    copy = first | {"id": "new", "source": "third"}
    with_footer = first | {"id": "newer", "title": "Tugs", "text": "Tugs idle.\nSent by the guild."}
    tallies = monitor.add([*documents(), copy, with_footer])
    assert (tallies["documents"], tallies["copies"]) == (1, 1)
    assert dict(monitor.counts("ports", "words", None))["guild"] == 1


def test_a_post_is_known_again_although_its_source_is_now_its_author(monitor):
    first = documents()[1]
    post = first | {"id_str": first["id"], "user": {"screen_name": "someone"}, "title": ""}
    tallies = monitor.add([post | {"text": "Short."}])
    assert (tallies["documents"], tallies["duplicates"]) == (0, 1)


def test_a_brief_says_that_watched_names_miss_the_documents_without_text(old_store):
    Path("names.txt").write_text("dredger\n")
    with Monitor(**old_store, watchlist="names.txt") as monitor:
        brief = to_markdown(monitor.brief(), UTC)
    assert "before their text was kept" in brief and "Not mentioned" not in brief


class Killed(BaseException):
    pass


def test_a_migration_survives_a_kill_at_any_point(old_store, monkeypatch):
    """Each attempt is killed one call later than the last, until one gets through."""
    kind = RedisStore if "store" in old_store else SqliteStore
    run = kind._run
    for allowed in range(200):
        calls = iter(range(allowed))

        def run_or_die(*arguments, calls=calls):
            result = run(*arguments)
            if next(calls, None) is None:
                raise Killed
            return result

        monkeypatch.setattr(kind, "_run", run_or_die)
        try:
            Monitor(**old_store).store()
            break
        except Killed:
            continue
    monkeypatch.setattr(kind, "_run", run)
    assert allowed > 1
    with Monitor(**old_store) as monitor:
        test_its_counters_evidence_and_lists_are_read(monitor)
        assert monitor.add(documents()) == {"duplicates": 5}


@pytest.mark.parametrize("old_store", ["redis"], indirect=True)
def test_a_migration_survives_a_refusal_of_any_write(old_store, monkeypatch):
    send = redis.Redis.eval
    for writes in range(3):

        def refuse(client, script, *arguments, writes=writes):
            return send(client, FILLING_UP % writes + script, *arguments)

        with monkeypatch.context() as patched, pytest.raises(Unavailable, match="is full"):
            patched.setattr(redis.Redis, "eval", refuse)
            Monitor(**old_store).store()
    with Monitor(**old_store) as monitor:
        test_its_counters_evidence_and_lists_are_read(monitor)
        assert monitor.add(documents()) == {"duplicates": 5}


def test_an_old_identity_turns_away_only_what_belongs_in_its_bucket(monitor):
    known = documents()[0] | {"text": "Another report under the same id."}
    assert monitor.add([known, known | {"time": None}]) == {"duplicates": 2}
    assert monitor.add([known | {"time": "2024-06-01T08:00Z"}]) == {"documents": 1}


def test_commands_say_how_far_they_reach_and_leave_old_counters_alone(monitor, old_store, shell):
    monitor.add([{"domain": "ports", "text": "A dredger.", "time": "2024-05-01T08:30Z", "id": "9"}])
    before = monitor.counts("ports", "terms", None)
    assert (monitor.recount(), monitor.counts("ports", "terms", None)) == (1, before)
    assert [match.id for match in monitor.search("dredger")] == ["9"]
    assert monitor.explain("dredger", "ports").documents == 4
    flags = [f"--{name}={value}" for name, value in old_store.items()]
    for command in (["search", "dredger"], ["forget", "--id", "9", "--yes"]):
        assert "before their text was kept" in shell(*command, *flags).stderr
    assert dict(monitor.counts("ports", "terms", None))["dredger"] == 2
    with Monitor(**old_store, analysis="character") as other, pytest.raises(StreamtermError):
        other.recount()


def test_a_window_that_cuts_a_migrated_hour_says_so(monitor):
    (found,) = monitor.top("ports", at=datetime(2024, 5, 8, 8, 30, tzinfo=UTC))
    assert found.approximate and "rounded" in found.note and found.documents == 3


def test_a_migrated_domain_can_be_reset_and_fed_again(monitor):
    monitor.reset("ports")
    monitor.add(documents())
    assert monitor.status().domains == {"ports": 3, "港口": 2}
    assert len(monitor.search("dredger", "ports")) == 3


@pytest.mark.parametrize("write", ["commit", "fence"])
def test_format_2_is_only_marked_as_later_by_a_write(monitor, write):
    store = monitor.store()
    if isinstance(store, RedisStore):
        store._redis.hset(store._key("meta"), "format", "2")
    else:
        store._transact(lambda: store._put("meta", {"format": "2"}), write=True)

    def stored():
        if isinstance(store, RedisStore):
            return store._redis.hget(store._key("meta"), "format").decode()
        return store._transact(lambda: store._notes("meta"))["format"]

    assert (monitor.status().documents, stored()) == (4, "2")
    if write == "commit":
        assert monitor.add([{"domain": "ports", "text": "Tugs idle."}])["documents"] == 1
    else:
        assert store.fence(*store.rules())
    assert stored() == "3"
