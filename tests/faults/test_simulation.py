from collections import Counter
from dataclasses import replace

import pytest

from streamterm.counting.consumer import Consumer
from streamterm.lists.publisher import Publisher
from streamterm.maintenance.replay import Replay
from streamterm.store.protocol import Move
from tests.faults import world
from tests.faults.simulation import Simulation


@pytest.mark.parametrize("first", range(0, 150, 50))
def test_counts_and_lists_survive_random_faults(first):
    faults = Counter()
    for seed in range(first, first + 50):
        faults += Simulation(seed, world.SqliteBackend()).run()
    assert len(+faults) == 15, "a kind of fault never happened"


def test_the_lua_scripts_survive_them_too(redis_server, namespace):
    faults = Counter()
    for seed in range(1000, 1030):
        faults += Simulation(seed, world.RedisBackend(redis_server.address, namespace)).run()
    assert faults["refused in the middle"]


def test_it_fails_if_a_refused_script_does_not_undo_its_writes(redis_server, namespace):
    with pytest.raises(AssertionError):
        for seed in range(1000, 1030):
            backend = world.RedisBackend(redis_server.address, namespace)
            scripts = backend.store._scripts
            scripts["commit"] = b"undo = function() end\n" + scripts["commit"]
            Simulation(seed, backend).run()


class Weakened:
    """A store without one of its checks."""

    def __init__(self, store, rule):
        self.store, self.rule = store, rule

    def __getattr__(self, name):
        return getattr(self.store, name)

    def commit(self, change):
        store = self.store
        if self.rule == "offsets are as last read":
            stored = store.offsets()
            moves = {name: Move(stored.get(name), move.new) for name, move in change.moves.items()}
            change = replace(change, moves=moves)
        if self.rule == "fingerprints are new":
            change = replace(change, claimed={}, overwritten=change.claimed or change.overwritten)
        if self.rule == "skipped fingerprints are still there":
            change = replace(change, present=[])
        if self.rule == "replaced parts are still there":
            change = replace(change, removed=set(change.removed).intersection(store.index()))
        if self.rule == "the epoch is as last read":
            change = replace(change, epoch=store.head().epoch)
        return store.commit(change)


def some_schedule_fails(weaken=lambda store: store, likely=0):
    """`likely` is a seed that failed before. Trying it first only shortens the search."""
    for seed in sorted(range(600), key=lambda seed: seed != likely):
        try:
            Simulation(seed, world.SqliteBackend(), weaken).run()
        except AssertionError:
            return True
    return False


@pytest.mark.parametrize(
    ("rule", "likely"),
    [
        ("offsets are as last read", 1),
        ("fingerprints are new", 37),
        ("skipped fingerprints are still there", 7),
        ("replaced parts are still there", 1),
        ("the epoch is as last read", 11),
    ],
)
def test_it_fails_without_a_rule_of_the_store(rule, likely):
    assert some_schedule_fails(lambda store: Weakened(store, rule), likely)


def test_it_fails_if_idle_partitions_are_not_checked(monkeypatch):
    monkeypatch.setattr(Consumer, "_survey", lambda *_: None)
    commit = Consumer._commit
    monkeypatch.setattr(
        Consumer, "_commit", lambda self, records, at: bool(records) and commit(self, records, at)
    )
    assert some_schedule_fails(likely=5)


def test_it_fails_if_what_a_forgotten_document_suppressed_is_left_as_it_is(monkeypatch):
    monkeypatch.setattr(Replay, "_affected", lambda *_: [])
    assert some_schedule_fails()


def test_it_fails_if_a_lost_store_is_not_told_what_is_forgotten(monkeypatch):
    monkeypatch.setattr(world.Member, "forgotten_end", lambda _: "")
    assert some_schedule_fails()


def test_it_fails_if_the_scorer_trusts_its_memory(monkeypatch):
    publish = Publisher._publish

    def only_what_it_has_not_sent(self, *arguments, **options):
        if getattr(self, "sent", None) != self._lists:
            publish(self, *arguments, **options)
            self.sent = self._lists

    monkeypatch.setattr(Publisher, "_publish", only_what_it_has_not_sent)
    assert some_schedule_fails(likely=123)
