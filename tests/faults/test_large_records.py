"""Records that are too large for a topic, or that unpack to far more than they were sent as."""

import json
import time
import tracemalloc
from base64 import b64encode
from contextlib import closing
from itertools import chain
from random import Random

import pytest
from confluent_kafka.admin import NewTopic
from kafka.record.default_records import DefaultRecordBatchBuilder

from streamterm.kafka.log import DocumentLog
from streamterm.kafka.unpacking import POLL_RECORDS, _StreamedBatch
from streamterm.limits import MB
from tests.faults.cluster import articles, wait


def noise(size):
    """Text that hardly compresses."""
    return b64encode(Random(size).randbytes(size * 3 // 4)).decode()


@pytest.mark.parametrize(("limit", "size"), [(1_048_588, 2_400_000), (20_000, 40_000)])
def test_a_document_that_its_topic_refuses_costs_no_other(cluster, shell, admin, limit, size):
    wait(admin.create_topics([NewTopic(cluster.topic, 2, config={"max.message.bytes": limit})]))
    cluster.sent = articles(600)
    large = [{"id": f"large{n}", "domain": "ports", "text": noise(size + n)} for n in range(2)]
    shell.write("news.jsonl", cluster.sent[0], large[0], *cluster.sent[1:], large[1])
    said = shell("feed", "news.jsonl").stderr
    assert "Sent 600 documents" in said and "2 rejected" in said
    assert "large0" in said and "max.message.bytes" in said
    shell("consume", "--drain")
    cluster.assert_exact()
    assert cluster.monitor.status().duplicates == 0


def test_a_rejection_that_its_topic_refuses_is_sent_without_the_record(cluster, shell, admin):
    topic = NewTopic(f"{cluster.namespace}.rejected", 1, config={"max.message.bytes": 5000})
    wait(admin.create_topics([topic]))
    producer = cluster.producer()
    for value in (noise(9000), "{"):
        producer.produce(cluster.topic, value, partition=0)
    producer.flush()
    shell("consume", "--drain", status=1)
    rejected = [json.loads(record.value()) for record in cluster.read_topic("rejected")]
    assert {one["offset"]: one["record"] for one in rejected} == {0: "", 1: "{"}


def send_as_one_batch(cluster, codec, records):
    sizes = dict.fromkeys(("message.max.bytes", "batch.size"), 500 * MB)
    producer = cluster.producer(**sizes, **{"compression.type": codec, "linger.ms": 60_000})
    producer.list_topics(cluster.topic, 30)
    for record in records:
        producer.produce(cluster.topic, partition=0, **record)
    assert producer.flush(60) == 0


@pytest.mark.parametrize("codec", ["gzip", "lz4", "zstd"])
def test_a_batch_that_unpacks_to_far_more_than_a_poll_is_read_in_little_memory(cluster, codec):
    values = [b"first", b"x" * 100 * MB, *[b"y" * 2 * MB] * 50, b"last"]
    send_as_one_batch(cluster, codec, [{"value": value} for value in values])
    seen = []
    with closing(DocumentLog(cluster.monitor.settings)) as source:
        tracemalloc.start()
        while len(seen) < len(values):
            for partition in source.without_position():
                source.seek(partition, 0)
            seen += [(one.offset, len(one.value), one.fault) for one in source.poll().records]
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 50 * MB
    assert seen.pop(1)[::2] == (1, "larger than 8 MB")
    assert seen == [
        (offset, len(value), None) for offset, value in enumerate(values) if offset != 1
    ]


@pytest.mark.parametrize("partitions", [4, 40])
def test_a_backlog_is_read_across_its_partitions_in_bounded_polls(cluster, admin, partitions):
    wait(admin.create_topics([NewTopic(cluster.topic, partitions)]))
    producer, start = cluster.producer(), int(time.time() * 1000)
    for n in range(4000):  # the first partition has more than the others
        producer.produce(cluster.topic, b"%d" % n, None, n % 41 % partitions, timestamp=start + n)
    assert producer.flush(60) == 0
    polls = []
    with closing(DocumentLog(cluster.monitor.settings)) as source:
        while sum(map(len, polls)) < 4000:
            for partition in source.without_position():
                source.seek(partition, 0)
            polls += filter(None, [[int(one.value) for one in source.poll().records]])
    assert sorted(chain(*polls)) == list(range(4000))
    assert all(poll == sorted(poll) and len(poll) <= POLL_RECORDS for poll in polls)
    if partitions == 4:
        assert max(polls[0]) < 1.2 * POLL_RECORDS


@pytest.mark.parametrize("codec", ["snappy", "zstd"])
def test_a_record_that_cannot_be_read_is_rejected_and_its_batch_is_counted(cluster, shell, codec):
    cluster.sent, huge = articles(4), b"x" * 10 * MB
    bad = [
        {"key": b"k", "value": b"{" + huge},
        {"key": huge, "value": b"{}"},
        {"value": b"{}", "headers": {"h": huge}},
    ]
    first, *others = [{"value": json.dumps(article)} for article in cluster.sent]
    send_as_one_batch(cluster, codec, [first, *sum(zip(bad, others, strict=True), ())])
    shell("consume", "--drain")
    cluster.assert_exact()
    rejected = [json.loads(record.value()) for record in cluster.read_topic("rejected")]
    assert [(one["offset"], one["record"][:3]) for one in rejected] == [
        (1, "{xx"),
        (3, ""),
        (5, "{}"),
    ]
    assert {one["reason"] for one in rejected} == {"larger than 8 MB"}


def test_a_header_whose_name_is_not_utf_8_costs_only_its_record():
    builder = DefaultRecordBatchBuilder(2, 0, False, -1, -1, -1, 9999)
    for offset, name in enumerate(["good", "bad!", "good"]):
        builder.append(offset, None, b"key", b"{}", [(name, b"")])
    records = list(_StreamedBatch(builder.build().replace(b"bad!", b"bad\xff")))
    assert [(record.offset, record.value) for record in records] == [(n, b"{}") for n in range(3)]
    assert [hasattr(record.value, "reason") for record in records] == [False, True, False]
