"""What the simulation puts around the real code: a stream, topics in memory, and store copies."""

import json
import sqlite3
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from streamterm.kafka.log import Poll, Record
from streamterm.kafka.topics import Extent
from streamterm.models.partitions import Partition
from streamterm.store.redis import RedisStore
from streamterm.store.redis_clients import connect
from streamterm.store.sqlite import SqliteStore

TOPIC = "streamterm.documents"
PARTITIONS = 3
NOW = 1_700_000_000
HOUR = NOW // 3600 - 5
OLD_HOUR = HOUR - 24 * 90
WORDS = [f"{start}{end}" for start in ("blick", "dax", "wug", "zorp") for end in ("et", "on", "um")]
FOOTER = "quillick fenzor"
# A script's view of a server that refuses one write, and each later one until it has shrunk again.
FILLING_UP = b"""
local server, room, grown = redis, %d, 0
local function call(command, ...)
  if command == 'HSET' then
    room = room - 1
    if room == -1 or (room < 0 and grown > 0) then return {err = 'OOM command not allowed'} end
  end
  local reply = server.call(command, ...)
  if command == 'HSET' then grown = grown + reply end
  if command == 'HDEL' then grown = grown - reply end
  return reply
end
local redis = {sha1hex = server.sha1hex, pcall = call, call = function(...)
  local reply = call(...)
  if type(reply) == 'table' and reply.err then error(reply) end
  return reply
end}
"""


def sentence(random):
    """It is long enough to be told from others, and so to be copied."""
    return " ".join(f"{random.choice(WORDS)}{random.randrange(900)}x" for _ in range(9))


def article(name, domain, hour, story, source="wire", footer=False):
    text = story + (f".\n{FOOTER}" if footer else "")
    return {"id": name, "domain": domain, "time": hour * 3600, "text": text, "source": source}


def stream(random):
    """Articles, and the partition and value of each record: some twice, and some bad.

    Some articles are copies, some share a footer, and some are in two domains.
    """
    articles, stories = [], [sentence(random) for _ in range(6)]
    for number in range(random.randint(7, 12)):
        domain = random.choice(["north", "south", "north", "south", ["south", "north"]])
        hour, name = HOUR + random.randrange(2), f"a{number}"
        if random.random() < 0.35:
            articles.append(article(name, domain, hour, sentence(random), footer=True))
        else:
            source = random.choice(["spam", f"paper {number}", f"paper {number}"])
            articles.append(
                article(name, domain, hour, random.choice(stories[: number + 1]), source)
            )
    articles.append(article("late", "north", OLD_HOUR, "tarnix"))
    values = [json.dumps(one).encode() for one in articles + random.choices(articles, k=2)]
    values += [b"{", b"\xff"]
    random.shuffle(values)
    # Some reach two partitions at the same moment, so that consumers race for them.
    return articles, [
        (partition, value)
        for value in values
        for partition in random.sample(
            range(PARTITIONS), 1 + (len(value) > 1 and random.random() < 0.4)
        )
    ]


def domains_of(article):
    return article["domain"] if isinstance(article["domain"], list) else [article["domain"]]


def plain_count(stored):
    """Each domain's words and documents, and the documents overall, given texts and domains."""
    words, documents = {domain: Counter() for _, domain in stored}, Counter()
    for story, domain in {(text.partition(".")[0], domain) for text, domain in stored}:
        words[domain].update(story.split())
        documents[domain] += 1
    for domain in {domain for text, domain in stored if FOOTER in text}:
        words[domain].update(FOOTER.split())
    return words, documents + Counter({"*": len({text for text, _ in stored})})


class Compacted:
    def __init__(self):
        self.values, self.sent, self.end = {}, 0, ""

    def last_records(self):
        return {key: value for key, value in self.values.items() if value}

    def last_changes(self):
        self.end = str(self.sent or "")
        return dict(self.values)

    def send(self, values):
        self.values |= values
        self.sent += len(values)


class Broker:
    def __init__(self):
        self.records = [[] for _ in range(PARTITIONS)]
        self.ends = dict.fromkeys(range(PARTITIONS), 0)
        self.rejected, self.terms, self.forgotten = set(), Compacted(), Compacted()

    def append(self, partition, value, hole):
        """A hole is what a transaction marker leaves."""
        record = Record(Partition(TOPIC, partition), self.ends[partition], value, NOW)
        self.records[partition].append(record)
        self.ends[partition] += 1 + hole


class Member:
    """A DocumentLog over the broker. Like Kafka's, it learns of a rebalance only in a poll."""

    def __init__(self, broker, random):
        self.broker, self.random = broker, random
        self.assigned, self.positions, self.next_assignment = set(), {}, None

    def extents(self):
        return {TOPIC: Extent("id", dict.fromkeys(self.broker.ends, 0), dict(self.broker.ends))}

    def forgotten_end(self):
        return str(self.broker.forgotten.sent or "")

    def forgotten(self):
        return self.forgotten_end(), dict(self.broker.forgotten.values)

    def without_position(self):
        return [Partition(TOPIC, n) for n in sorted(self.assigned - self.positions.keys())]

    def seek(self, partition, offset):
        self.positions[partition.number] = offset

    def drop_positions(self):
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
        return Poll(records, {Partition(TOPIC, n): at for n, at in self.positions.items()})

    def reject(self, rejected):
        self.broker.rejected |= {record.value for record, _ in rejected}

    def acknowledge(self, positions):
        pass


@contextmanager
def full_after(store, writes):
    """Has a Redis refuse a script's write in the middle, which no setting makes it do."""
    prelude = store._scripts["prelude"]
    store._scripts["prelude"] = FILLING_UP % writes + prelude
    try:
        yield
    finally:
        store._scripts["prelude"] = prelude


class SqliteBackend:
    def __init__(self):
        self.store = SqliteStore(Path(":memory:"), "simulated", create=True)

    def snapshot(self):
        copy = sqlite3.connect(":memory:")
        self.store._connection.backup(copy)
        return copy

    def restore(self, snapshot):
        snapshot.backup(self.store._connection)


class RedisBackend:
    def __init__(self, address, namespace):
        (self.client, server), self.pattern = connect(address), f"{{{namespace}}}:*"
        self.restore({})
        self.store = RedisStore(self.client, server, namespace)

    def snapshot(self):
        return {key: self.client.dump(key) for key in self.client.keys(self.pattern)}

    def restore(self, snapshot):
        for key in self.client.keys(self.pattern):
            self.client.delete(key)
        for key, value in snapshot.items():
            self.client.restore(key, 0, value)
