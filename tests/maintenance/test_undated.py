"""Undated documents expire by when they were stored, but only where `retention` is set."""

from collections import Counter

import pytest

from streamterm.counting.batches import Arrival
from streamterm.counting.committer import Committer
from streamterm.maintenance import upkeep
from streamterm.models.parts import DAY
from streamterm.sources.records import to_document
from streamterm.store.snapshot import RETENTION
from tests.memory import Memory
from tests.search.test_index import SECRET, has_secret

BEGINNING = 20_000 * DAY


def store_on(memory, day, *texts):
    now = BEGINNING + day * DAY
    committer = Committer(memory.store, memory.settings, lambda: now)
    committer.refresh()
    records = ({"domain": "news", "text": text, "time": "undated"} for text in texts)
    arrivals = [Arrival.of(to_document(record, memory.settings), now) for record in records]
    return committer.count(arrivals, Counter(), {})


def left_on(memory, day):
    memory.tend(BEGINNING + day * DAY)
    return sorted(memory.counts("words"))


@pytest.mark.parametrize("busy", [False, True])
def test_each_goes_in_its_turn_however_many_follow(monkeypatch, busy):
    monkeypatch.setattr(upkeep, "BUSY_UNDATED", 1 if busy else 99)
    memory = Memory(retention="10d")
    for day, text in ((0, "tug"), (0.1, "quay"), (6, "barge"), (9, "crane")):
        store_on(memory, day, text)
        assert text in left_on(memory, day)
    assert len(memory.view.snapshot.parts) == 3, "those of the same hours are still merged"
    assert left_on(memory, 9.9) == ["barge", "crane", "quay", "tug"]
    assert left_on(memory, 10.2) == ["barge", "crane"]
    assert store_on(memory, 11, "tug", "barge") == Counter(documents=1, duplicates=1, undated=1)
    assert left_on(memory, 20) == ["tug"]
    assert memory.tend(BEGINNING + 21 * DAY).store.index() == []


def test_their_going_does_not_move_the_edge_of_dated_documents():
    store_on(memory := Memory(retention="10d"), 0, "tug")
    assert left_on(memory.add("barge"), 11) == ["barge"] and memory.view.kept_since() is None


def test_they_stay_under_the_default_retention_of_redis(monkeypatch):
    monkeypatch.setenv("STREAMTERM_STORE", "redis://localhost")  # which `Memory` never opens
    store_on(memory := Memory(), 0, "tug")
    assert memory.settings.retention and left_on(memory, 999) == ["tug"]


def test_those_of_an_older_release_age_from_the_upgrade():
    store_on(memory := Memory(retention="10d"), 0, "tug")
    memory.store.put_notes(RETENTION, {"undated": None})
    assert left_on(memory, 100) == left_on(memory, 109) == ["tug"]
    assert memory.tend(BEGINNING + 110 * DAY).store.index() == []


def test_they_leave_the_text_index_although_their_bucket_has_grown(tmp_path):
    memory = Memory(retention="10d", index_folder=tmp_path)
    store_on(memory, 0, f"A {SECRET} tug.")
    memory.indexed()
    store_on(memory, 9, "A tug at the quay.", "A barge.")
    assert has_secret(tmp_path) and SECRET not in left_on(memory, 11)
    memory.scorer.searcher.index.drop_forgotten()  # as each question does first
    assert len(memory.search("tug")) == 1 and not has_secret(tmp_path)
