"""What the simulation puts around the real code: a stream, topics in memory, and store copies."""

import json
import sqlite3
from collections import Counter
from pathlib import Path

from streamterm.kafka.log import Poll, Record
from streamterm.kafka.topics import Extent
from streamterm.store.redis import RedisStore, connect
from streamterm.store.sqlite import SqliteStore

PARTITIONS = 3
NOW = 1_700_000_000
HOUR = NOW // 3600 - 5
OLD_HOUR = HOUR - 24 * 90
WORDS = [f"{start}{end}" for start in ("blick", "dax", "wug", "zorp") for end in ("et", "on", "um")]
FOOTER = "quillick fenzor"


def article(name, domain, hour, words, footer=False):
    text = " ".join(words) + (f".\n{FOOTER}" if footer else "")
    return {"id": name, "domain": domain, "time": hour * 3600, "text": text, "source": "wire"}


def stream(random):
    """Articles, and the partition and value of each record: some twice, and some bad."""
    articles = [
        article(
            f"a{number}",
            random.choice(["north", "south"]),
            HOUR + random.randrange(2),
            # A word of its own, so that no line but the footer repeats.
            [*random.choices(WORDS, k=3), f"vop{number}x"],
            footer=random.random() < 0.3,
        )
        for number in range(random.randint(6, 12))
    ]
    articles.append(article("late", "north", OLD_HOUR, ["tarnix"]))
    values = [json.dumps(one).encode() for one in articles + random.choices(articles, k=4)]
    values += [b"{", b"\xff"]
    random.shuffle(values)
    return articles, [(random.randrange(PARTITIONS), value) for value in values]


def plain_count(articles):
    """Each domain's words, with the footer once."""
    words = {one["domain"]: Counter() for one in articles}
    for one in articles:
        words[one["domain"]].update(one["text"].replace(f".\n{FOOTER}", "").split())
    for domain in {one["domain"] for one in articles if FOOTER in one["text"]}:
        words[domain].update(FOOTER.split())
    return words


class Broker:
    def __init__(self):
        self.records = [[] for _ in range(PARTITIONS)]
        self.ends = dict.fromkeys(range(PARTITIONS), 0)
        self.rejected, self.terms = set(), {}

    def append(self, partition, value, hole):
        """A hole is what a transaction marker leaves."""
        self.records[partition].append(Record(partition, self.ends[partition], value, NOW))
        self.ends[partition] += 1 + hole

    def last_records(self):
        return dict(self.terms)

    def send(self, updates):
        self.terms |= updates


class Member:
    """A DocumentLog over the broker. Like Kafka's, it learns of a rebalance only in a poll."""

    def __init__(self, broker, random):
        self.broker, self.random = broker, random
        self.assigned, self.positions, self.next_assignment = set(), {}, None

    def extent(self):
        return Extent("id", dict.fromkeys(self.broker.ends, 0), dict(self.broker.ends))

    def unplaced(self):
        return sorted(self.assigned - self.positions.keys())

    def seek(self, partition, offset):
        self.positions[partition] = offset

    def unplace(self):
        self.positions.clear()

    def poll(self):
        if self.next_assignment is not None:
            self.assigned, self.positions, self.next_assignment = self.next_assignment, {}, None
        records = []
        for partition, position in self.positions.items():
            waiting = [r for r in self.broker.records[partition] if r.offset >= position]
            taken = self.random.randint(1, 3)
            records += waiting[:taken]
            rest = waiting[taken:]
            self.positions[partition] = rest[0].offset if rest else self.broker.ends[partition]
        return Poll(records, dict(self.positions))

    def reject(self, rejected):
        self.broker.rejected |= {record.value for record, _ in rejected}

    def acknowledge(self, positions):
        pass


class SqliteBackend:
    def __init__(self):
        self.store = SqliteStore(Path(":memory:"), "simulated", "word", create=True)

    def snapshot(self):
        copy = sqlite3.connect(":memory:")
        self.store._connection.backup(copy)
        return copy

    def restore(self, snapshot):
        snapshot.backup(self.store._connection)


class RedisBackend:
    def __init__(self, address, namespace):
        self.client, self.pattern = connect(address), f"{{{namespace}}}:*"
        self.restore({})
        self.store = RedisStore(self.client, namespace, "word")

    def snapshot(self):
        return {key: self.client.dump(key) for key in self.client.keys(self.pattern)}

    def restore(self, snapshot):
        for key in self.client.keys(self.pattern):
            self.client.delete(key)
        for key, value in snapshot.items():
            self.client.restore(key, 0, value)
