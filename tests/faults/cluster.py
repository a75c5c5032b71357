"""Real streamterm processes on real servers, and an undisturbed run to compare them with."""

import json
import signal
from datetime import UTC, datetime, timedelta
from random import Random

import confluent_kafka

from streamterm import Monitor, StreamtermError
from tests.servers import eventually

DOMAINS = ("ports", "farms", "能源")
NOUNS = [
    "harbour",
    "crane",
    "cargo",
    "tanker",
    "wheat",
    "barley",
    "tractor",
    "orchard",
    "turbine",
    "reactor",
    "pipeline",
    "battery",
    "pilot",
    "farmer",
    "engineer",
    "council",
    "tariff",
    "drought",
    "winter",
    "contract",
    "ledger",
    "canal",
    "silo",
    "cable",
]
CHINESE = [
    "港口",
    "货轮",
    "小麦",
    "果园",
    "风电",
    "电池",
    "管道",
    "合同",
    "关税",
    "干旱",
    "运河",
    "电缆",
]
# Short, so that a dead member's partitions move within seconds.
QUICK = {"session_timeout_ms": 3000, "heartbeat_interval_ms": 500}


def articles(number, first=0):
    """No two are alike, so their counters do not depend on order."""
    found = []
    for n in range(first, first + number):
        random = Random(n)
        words = [" ".join(random.choices(NOUNS, k=3)) + " in the" for _ in range(20)]
        time = datetime(2024, 5, 1, tzinfo=UTC) + timedelta(minutes=n)
        text = " ".join(words) + " " + "，".join(random.choices(CHINESE, k=20))
        found.append({"id": f"a{n}", "domain": DOMAINS[n % 3], "time": str(time), "text": text})
    return found


def wait(futures):
    return [future.result(30) for future in futures.values()]


def counters(monitor):
    tables = ("words", "terms", "bigrams")
    domains = monitor.status().domains
    return domains, {
        (d, table): monitor.counts(d, table, None) for d in domains for table in tables
    }


class Cluster:
    def __init__(self, shell, kafka, store, namespace):
        self.shell, self.kafka, self.namespace = shell, kafka, namespace
        settings = {"kafka": kafka.address, "store": store, "namespace": namespace}
        shell.env |= {f"STREAMTERM_{name.upper()}": value for name, value in settings.items()}
        shell.env |= {"STREAMTERM_KAFKA_OPTIONS": json.dumps(QUICK), "STREAMTERM_INTERVAL": "200ms"}
        self.monitor = Monitor(**settings, timezone="UTC")
        self.store, self.sent = self.monitor.store(), []
        self.topic = self.monitor.settings.documents_topic

    def send(self, number):
        new = articles(number, len(self.sent))
        self.monitor.add(new)
        self.sent += new

    def producer(self, **options):
        assert self.monitor.ingester  # creates the topic
        usual = {"bootstrap.servers": self.kafka.address, "message.max.bytes": 9_000_000}
        # A new partition refuses its first batch. Without this, the retry lands after the second.
        usual["enable.idempotence"] = True
        return confluent_kafka.Producer(usual | options)

    def counted(self):
        try:
            return self.store.tallies().get("documents", 0)
        except StreamtermError:
            return 0

    def wait_for_all(self):
        eventually(lambda: self.counted() >= len(self.sent))

    def stop(self, process):
        """Its log lines, once it has obeyed SIGTERM."""
        process.send_signal(signal.SIGTERM)
        _, errors = process.communicate(timeout=60)
        assert process.returncode == 0, errors
        return [json.loads(line) for line in errors.splitlines()]

    def read_topic(self, suffix):
        """Every record, through a client that is not ours."""
        options = {"bootstrap.servers": self.kafka.address, "enable.partition.eof": True}
        consumer = confluent_kafka.Consumer({**options, "group.id": "reader"})
        name = f"{self.namespace}.{suffix}"
        consumer.assign([confluent_kafka.TopicPartition(name, 0, confluent_kafka.OFFSET_BEGINNING)])
        records = []
        while not (record := consumer.poll(30)).error():
            records.append(record)
        consumer.close()
        return records

    def published(self):
        return {r.key().decode(): json.loads(r.value()) for r in self.read_topic("terms")}

    def published_documents(self):
        return sum(update["top"]["documents"] for update in self.published().values())

    def assert_exact(self):
        with Monitor(store=f"sqlite:///{self.shell.folder}/undisturbed.db") as undisturbed:
            undisturbed.add(self.sent)
            assert counters(self.monitor) == counters(undisturbed)
            return undisturbed.top()
