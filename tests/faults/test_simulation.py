from collections import Counter
from dataclasses import replace

import pytest

from streamterm.counting.consumer import Consumer
from streamterm.publishing.publisher import Publisher
from streamterm.store.protocol import Move
from tests.faults import world
from tests.faults.simulation import Simulation


@pytest.mark.parametrize("first", range(0, 250, 50))
def test_counts_and_lists_survive_random_faults(first):
    faults = Counter()
    for seed in range(first, first + 50):
        faults += Simulation(seed, world.SqliteBackend()).run()
    assert len(faults) == 9, "a kind of fault never happened"


def test_the_lua_scripts_survive_them_too(redis_server, namespace):
    for seed in range(1000, 1050):
        assert Simulation(seed, world.RedisBackend(redis_server.address, namespace)).run()


class Weakened:
    """A store without one of its checks."""

    def __init__(self, store, rule):
        self.store, self.rule = store, rule

    def __getattr__(self, name):
        return getattr(self.store, name)

    def commit(self, batch, moves, now):
        if self.rule == "offsets are as last read":
            stored = self.store.offsets()
            moves = {name: Move(stored.get(name), move.new) for name, move in moves.items()}
        if self.rule == "fingerprints are new":
            batch = replace(batch, additions=list(map(self._without_known, batch.additions)))
        if self.rule == "skipped fingerprints are still there":
            batch = replace(batch, relied_on=[])
        return self.store.commit(batch, moves, now)

    def merge(self, bucket, version, *rest):
        return self.store.merge(bucket, self._version("a merge", bucket, version), *rest)

    def drop(self, bucket, version):
        return self.store.drop(bucket, self._version("a drop", bucket, version))

    def _version(self, change, bucket, given):
        info = self.store.index().get(bucket)
        return info.version if info and self.rule == f"{change} checks the version" else given

    def _without_known(self, addition):
        known = self.store.lookup(list(addition.fingerprints))
        new = {key: value for key, value in addition.fingerprints.items() if key not in known}
        return replace(addition, fingerprints=new)


def some_schedule_fails(weaken=lambda store: store):
    for seed in range(600):
        try:
            Simulation(seed, world.SqliteBackend(), weaken).run()
        except (AssertionError, KeyError):
            return True
    return False


@pytest.mark.parametrize(
    "rule",
    [
        "offsets are as last read",
        "fingerprints are new",
        "skipped fingerprints are still there",
        "a merge checks the version",
        "a drop checks the version",
    ],
)
def test_it_fails_without_a_rule_of_the_store(rule):
    assert some_schedule_fails(lambda store: Weakened(store, rule))


def test_it_fails_if_idle_partitions_are_not_checked(monkeypatch):
    monkeypatch.setattr(Consumer, "_survey", lambda *_: None)
    commit = Consumer._commit
    monkeypatch.setattr(
        Consumer, "_commit", lambda self, records, at: bool(records) and commit(self, records, at)
    )
    assert some_schedule_fails()


def test_it_fails_if_the_scorer_trusts_its_memory(monkeypatch):
    publish = Publisher._publish

    def only_what_it_has_not_sent(self, *arguments, **options):
        if getattr(self, "sent", None) != self._lists:
            publish(self, *arguments, **options)
            self.sent = self._lists

    monkeypatch.setattr(Publisher, "_publish", only_what_it_has_not_sent)
    assert some_schedule_fails()
