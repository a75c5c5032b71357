"""Other people's topics on a real Kafka, through the command line."""

import json

import confluent_kafka
import pytest
from confluent_kafka.admin import NewTopic

from tests.faults.cluster import wait
from tests.registry import record_of, serving_registry
from tests.shell import QuickShell


@pytest.fixture
def quick(shell, kafka_server, namespace):
    quick = QuickShell(shell.folder)
    quick.started = shell.started
    quick.env |= {"STREAMTERM_KAFKA": kafka_server.address, "STREAMTERM_NAMESPACE": namespace}
    quick.env["STREAMTERM_STORE"] = "sqlite:///counts.db"
    return quick


@pytest.fixture
def topics(admin, namespace):
    names = [f"{namespace}-{name}" for name in "ab"]
    wait(admin.create_topics([NewTopic(name, 1, config={"retention.ms": "-1"}) for name in names]))
    return names


@pytest.fixture
def produce(kafka_server):
    producer = confluent_kafka.Producer({"bootstrap.servers": kafka_server.address})

    def produce(topic, *values, key=None):
        for value in values:
            producer.produce(topic, json.dumps(value) if isinstance(value, dict) else value, key)
        assert producer.flush(30) == 0

    return produce


def test_a_keyed_avro_topic_reaches_a_list_after_an_outage_of_the_registry(quick, topics, produce):
    with serving_registry() as registry:
        write = registry.writer(record_of("Note", id="long", words="string"))
        notes = [write({"id": n, "words": f"The river barge is at lock {n}."}) for n in range(4)]
        produce(topics[0], *notes, None, key=registry.writer("string", field="key")("canals"))
        quick.write(
            "streamterm.toml",
            f'documents_topic = "{topics[0]}"\nschema_registry = "{registry.url}"',
            'fields = {domain = "@key", text = "words"}',
        )
        registry.outage = 503, ""
        consumer = quick.service("consume", "--drain")
        consumer.logs("Counting is waiting.*schema_registry")
        registry.outage = None
        consumer.end()
    (status,) = quick.json("status")
    assert (status["domains"], status["rejected"], status["tombstones"]) == ({"canals": 4}, 0, 1)
    assert quick.json("top", "canals")[0]["terms"][0]["term"] == "river barge"
    assert "hun" not in "".join(consumer.err)


def test_a_topic_is_added_rejected_whole_and_read_again(quick, topics, produce):
    first, second = topics
    note = {"id": 1, "domain": "d", "title": "Daily report", "time": "2024-05-01"}
    produce(first, note | {"text": "Barges."})
    quick("consume", "--drain", "--documents-topic", first)

    # The first topic's ids keep their meaning, though it is now named last.
    quick.env["STREAMTERM_DOCUMENTS_TOPIC"] = f"{second},{first}"
    produce(first, note | {"text": "Barges."})
    produce(second, *[note | {"text": "Tugs.", "domain": None}] * 20)
    assert quick.json("status")[0]["lag"] == 21
    said = quick("consume", "--drain", status=1).stderr
    assert said.count("no domain") == 1 and "Rejected 19 more" in said
    assert said.endswith(f"run this again with --rewind {second}.\n")
    assert f"{second}:0:19: no domain" in quick("status").stdout

    quick("consume", "--drain", "--strict", "--domain", "d", "--rewind", second)
    (status,) = quick.json("status")
    assert [status[name] for name in ("documents", "duplicates", "changed", "lag")] == [2, 20, 0, 0]


def test_feed_writes_to_the_first_topic_and_changes_no_domain(quick, topics):
    quick.env["STREAMTERM_DOCUMENTS_TOPIC"] = ",".join(topics)
    quick.write("a.jsonl", {"text": "Barges."})
    quick.write("b.jsonl", {"text": "Barges.", "domain": ["x", "y"]})
    quick.env["STREAMTERM_FIELDS"] = '{"domain": "@topic"}'
    assert f"would have the domain {topics[0]}" in quick.error("feed", "a.jsonl", "--domain", "x")
    assert f"to {topics[0]}." in quick("feed", "a.jsonl", "--domain", topics[0]).stderr
    quick.env["STREAMTERM_FIELDS"] = '{"domain": "@key"}'
    assert "would have the domain x" in quick.error("feed", "b.jsonl")
    quick("feed", "a.jsonl", "--domain", "x")
    quick("consume", "--drain")
    assert quick.json("status")[0]["domains"] == {topics[0]: 1, "x": 1}
