"""The real counting and scoring code under a seeded schedule of faults.

Every call to the store or a topic may fail before or after it acts, or be held up while the rest
of the world goes on. `python -m tests.faults.simulation 10000` runs that many schedules.
"""

import json
import sys
from collections import Counter
from contextlib import suppress
from functools import partial
from random import Random

from streamterm.counting.batches import Arrival
from streamterm.counting.committer import Counting
from streamterm.counting.consumer import Consumer
from streamterm.dedup.fingerprints import Cleaned, Filing
from streamterm.dedup.lines import identity
from streamterm.errors import Unavailable
from streamterm.health import Health
from streamterm.models.updates import Update
from streamterm.publishing.published import LISTS
from streamterm.publishing.publisher import Publisher
from streamterm.query.scorer import Scorer
from streamterm.settings import Settings
from streamterm.sources.records import to_document
from tests.faults import world

SETTINGS = Settings(retention="30d", timezone="UTC", limit=3)
EXPIRED = world.article("expired", "north", world.OLD_HOUR, ["moldor"])
RACY = {"commit": 0.45, "merge": 0.7, "drop": 0.7, "send": 0.5}
"""How often a call is disturbed, for those that most need to be."""


class Crash(Exception):
    pass


class Disturbed:
    def __init__(self, target, simulation):
        self.target, self.simulation = target, simulation

    def __getattr__(self, name):
        call = getattr(self.target, name)
        if name in ("unplace", "unplaced", "seek"):  # these reach no server
            return call
        return partial(self.simulation.disturb, name, call)


class Simulation:
    def __init__(self, seed, backend, weaken=lambda store: store):
        self.random, self.backend, self.store = Random(seed), backend, weaken(backend.store)
        self.broker, self.faults, self.is_calm = world.Broker(), Counter(), True
        self.articles, self.unsent = world.stream(self.random)
        self.records = len(self.unsent)
        self.now, self.busy, self.members = world.NOW, set(), {}
        self.snapshots = [backend.snapshot()]
        long_ago = Counting(backend.store, SETTINGS, lambda: world.OLD_HOUR * 3600)
        long_ago.count([Arrival(cleaned(EXPIRED), world.NOW)], Counter(), {})
        self.actors = {}
        for name in ("consumer 1", "consumer 2", "scorer 1", "scorer 2"):
            self.start(name)

    def run(self):
        self.is_calm = False
        while self.unsent:
            self.happen()
        for _ in range(10):
            self.happen()
        self.is_calm = True
        self.expire_lease()
        for _ in range(self.records + 4):
            self.step("consumer 1")
            self.step("consumer 2")
        self.step(self.random.choice(["scorer 1", "scorer 2"]))
        self.check_counters()
        self.check_lists()
        return self.faults

    # What can happen

    def happen(self):
        weights = {
            self.produce: 6,
            partial(self.step, "consumer 1"): 8,
            partial(self.step, "consumer 2"): 8,
            partial(self.step, "scorer 1"): 1.2,
            partial(self.step, "scorer 2"): 0.8,
            self.rebalance: 0.7,
            self.expire_lease: 1.5,
            self.save: 1.5,
            self.roll_back: 0.7,
            self.empty: 0.2,
            self.lose_a_list: 0.3,
        }
        self.now += 60
        self.random.choices(list(weights), list(weights.values()))[0]()

    def start(self, name):
        was_calm, self.is_calm = self.is_calm, True
        store, clock = Disturbed(self.store, self), lambda: self.now
        if name.startswith("consumer"):
            self.members[name] = member = world.Member(self.broker, self.random)
            counting = Counting(store, SETTINGS, clock)
            self.actors[name] = Consumer(Disturbed(member, self), counting, SETTINGS, Health())
            self.rebalance()
        else:
            topic = Disturbed(self.broker, self)
            self.actors[name] = Publisher(store, topic, SETTINGS, Health(), clock)
        self.is_calm = was_calm

    def step(self, name):
        if name in self.busy:
            return
        self.busy.add(name)
        try:
            with suppress(Unavailable):
                self.actors[name].step()
        except Crash:
            self.start(name)
        self.busy.remove(name)
        self.check_invariant()

    def disturb(self, name, call, *arguments):
        if self.is_calm or self.random.random() > RACY.get(name, 0.02):
            return call(*arguments)
        fault = self.random.choices(
            ["held up", "crash before", "crash after", "lost request", "lost reply", "sent twice"],
            [10, 1, 1, 1, 1, 1 if name == "commit" else 0],
        )[0]
        self.faults[fault] += 1
        if fault == "held up":
            for _ in range(self.random.randint(1, 6)):
                self.happen()
            return call(*arguments)
        if fault not in ("crash before", "lost request"):
            call(*arguments)
        if fault == "sent twice":
            return call(*arguments)
        raise Crash if fault.startswith("crash") else Unavailable(fault)

    def produce(self):
        for _ in range(min(2, len(self.unsent))):
            self.broker.append(*self.unsent.pop(), hole=self.random.random() < 0.2)

    def rebalance(self):
        self.faults["zombie"] += any(name in self.busy for name in self.members)
        owners = [self.random.choice(list(self.members)) for _ in range(world.PARTITIONS)]
        for name, member in self.members.items():
            member.next_assignment = {p for p, owner in enumerate(owners) if owner == name}

    def expire_lease(self):
        if isinstance(self.backend, world.RedisBackend):
            self.backend.client.delete(self.backend.store._key("lease"))
        else:
            self.backend.store._run("DELETE FROM $notes WHERE kind = 'lease'")

    def save(self):
        self.snapshots.append(self.backend.snapshot())

    def roll_back(self):
        self.faults["rollback"] += 1
        self.backend.restore(self.snapshots[-1])

    def empty(self):
        self.faults["emptied"] += 1
        self.backend.restore(self.snapshots[0])

    def lose_a_list(self):
        self.backend.store.put_notes(LISTS, {"north": None})

    # What must hold

    def check_invariant(self):
        """Every record below a stored offset is counted, or has been reported."""
        for name, mark in self.backend.store.offsets().items():
            for record in self.broker.records[int(name.rpartition(":")[2])]:
                if record.offset < int(mark.partition("@")[0]):
                    if record.value in (b"{", b"\xff"):
                        assert record.value in self.broker.rejected
                    else:
                        fields = json.loads(record.value)
                        key = identity(Filing(cleaned(fields), fields["domain"]))
                        assert self.backend.store.lookup([key]), f"{fields['id']} is lost"

    def check_counters(self):
        store = self.backend.store
        scorer = Scorer(store, SETTINGS)
        scorer.refresh()
        counted = {d: dict(scorer.counts(d, "words", None)) for d in scorer.domains()}
        # The late article keeps the expired one's bucket alive, if it came before the drop.
        articles = self.articles + [EXPIRED] * ("moldor" in counted["north"])
        assert counted == world.plain_count(articles)
        documents = Counter((one["domain"], one["time"] // 3600) for one in articles)
        assert {bucket: info.documents for bucket, info in store.index().items()} == documents
        tallies = store.tallies()
        assert tallies["rejected"] == 2
        assert tallies["duplicates"] == self.records - 2 - len(self.articles)

    def check_lists(self):
        scorer = Scorer(self.backend.store, SETTINGS)
        scorer.refresh()
        stored = self.backend.store.notes(LISTS)
        for cold in scorer.top(limit=SETTINGS.limit):
            assert stored.get(cold.domain) == self.broker.terms[cold.domain]
            published = Update.model_validate_json(stored[cold.domain]).top
            assert published.documents == cold.documents
            assert [(e.term, e.score) for e in published.terms] == [
                (e.term, e.score) for e in cold.terms
            ]


def cleaned(fields):
    return Cleaned(to_document(fields, SETTINGS), "", [fields["text"]], None)


if __name__ == "__main__":
    faults = Counter()
    for seed in range(int(sys.argv[1])):
        try:
            faults += Simulation(seed, world.SqliteBackend()).run()
        except AssertionError:
            print(f"Schedule {seed} failed.")
            raise
    print(f"{sys.argv[1]} schedules passed, with {dict(faults)}")
