"""What Kafka and its other producers can do to a consumer."""

import json

import redis
from confluent_kafka import ConsumerGroupTopicPartitions, TopicPartition
from confluent_kafka.admin import NewTopic

from tests.faults.cluster import articles, wait
from tests.servers import eventually


def test_from_a_file_through_two_consumers_to_a_foreign_subscriber(cluster, shell, admin):
    cluster.sent = articles(900)
    shell.write("news.jsonl", *cluster.sent)
    shell("feed", "news.jsonl", "news.jsonl")
    for consumer in [shell.start("consume", "--drain") for _ in range(2)]:
        assert consumer.wait(120) == 0
    shell("score", "--once")
    expected = [json.loads(found.model_dump_json()) for found in cluster.assert_exact()]
    published = cluster.published()
    assert [published[found["domain"]]["top"] for found in expected] == expected
    assert shell.json("top") == expected
    (status,) = shell.json("status")
    assert (status["documents"], status["duplicates"], status["lag"]) == (900, 900, 0)
    (group,) = wait(
        admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(cluster.namespace)])
    )
    assert sum(partition.offset for partition in group.topic_partitions) == 1800

    shell("score", "--once")
    assert len(cluster.read_topic("terms")) == len(published), "nothing changed"
    shell("reset", "farms", "--yes", "--method", "flr")
    after = cluster.published()
    assert (after["farms"]["top"]["terms"], after["ports"]) == ([], published["ports"])


def test_bad_records_reach_their_topic_and_neighbours_are_counted(cluster, shell):
    shell.env["STREAMTERM_FIELDS"] = '{"text": "story.words"}'
    producer = cluster.producer()
    bad = [b"", b"\xff\xfe", b"{", b'{"text": "no domain"}', b'{"domain": "x"}', b"[" * 9999]
    for value in bad:
        producer.produce(cluster.topic, value, partition=0)
    good = json.dumps({"story": {"words": "Barges carry gravel."}})
    producer.produce(cluster.topic, good, partition=0, headers={"domain": "rivers"})
    producer.flush()
    shell("consume", "--drain")
    rejected = [json.loads(record.value()) for record in cluster.read_topic("rejected")]
    assert [record["offset"] for record in rejected] == list(range(len(bad)))
    reasons = ["empty", "not UTF-8", "not JSON", "no ", "no text", "nested"]
    assert all(map(str.startswith, [record["reason"] for record in rejected], reasons))
    status = cluster.monitor.status()
    assert (status.domains, status.rejected, status.on_arrival) == ({"rivers": 1}, len(bad), 1)


def test_each_codec_and_aborted_transactions(cluster, shell):
    for codec in ("none", "gzip", "snappy", "lz4", "zstd"):
        producer = cluster.producer(**{"compression.type": codec})
        for article in articles(20, len(cluster.sent)):
            producer.produce(cluster.topic, json.dumps(article | {"padding": "x" * 100_000}))
            cluster.sent.append(article)
        producer.flush()
    producer = cluster.producer(**{"transactional.id": cluster.namespace})
    producer.init_transactions(60)
    for first, commits in [(1000, False), (2000, True), (3000, False)]:
        producer.begin_transaction()
        for article in articles(20, first):
            producer.produce(cluster.topic, json.dumps(article))
            cluster.sent += [article] * commits
        producer.flush()
        (producer.commit_transaction if commits else producer.abort_transaction)(60)
    shell("consume", "--drain")
    cluster.assert_exact()
    assert cluster.monitor.status().lag == 0


def test_a_large_article_is_ordinary(cluster, shell):
    cluster.sent = [{"id": "big", "domain": "ports", "text": "Cranes lift cargo. " * 200_000}]
    cluster.monitor.add(cluster.sent)
    shell("consume", "--drain")
    assert dict(cluster.monitor.counts("ports", "words"))["cargo"] == 200_000


def test_a_topic_that_is_created_again(cluster, shell, admin):
    cluster.send(60)
    consumer = shell.start("consume")
    cluster.wait_for_all()
    wait(admin.delete_topics([cluster.topic]))
    eventually(lambda: cluster.topic not in admin.list_topics(timeout=10).topics)
    wait(admin.create_topics([NewTopic(cluster.topic, 6)]))
    producer = cluster.producer()
    # More than before, so that the old offsets are in range and only the topic's id tells.
    for article in articles(200, 60):
        producer.produce(cluster.topic, json.dumps(article), key=article["id"])
        cluster.sent.append(article)
    producer.flush()
    cluster.wait_for_all()
    assert any("created again" in line["message"] for line in cluster.stop(consumer))
    cluster.assert_exact()
    assert cluster.monitor.status().gaps > 0


def test_offsets_lost_to_retention(cluster, own_redis, shell, admin):
    producer = cluster.producer()

    def produce(some):
        for article in some:
            producer.produce(cluster.topic, json.dumps(article), partition=0)
        producer.flush()

    every = articles(30)
    produce(every[:10])
    shell("consume", "--drain")
    produce(every[10:])
    wait(admin.delete_records([TopicPartition(cluster.topic, 0, 20)]))
    assert "offsets 10 to 19" in shell("consume", "--drain").stderr
    cluster.sent = every[:10] + every[20:]
    cluster.assert_exact()
    assert cluster.monitor.status().gaps == 1
    redis.from_url(own_redis.address).flushall()
    assert "deleted those before 20" in shell("consume", "--drain").stderr


def test_our_own_topics_are_created_again_if_they_are_deleted(cluster, shell, admin):
    cluster.send(3)
    shell.start("run")
    eventually(lambda: len(cluster.monitor.updates()) == 4)
    wait(admin.delete_topics([f"{cluster.namespace}.{name}" for name in ("terms", "rejected")]))
    producer = cluster.producer()
    producer.produce(cluster.topic, b"{")
    producer.flush()
    cluster.send(3)
    eventually(lambda: sum(update.top.documents for update in cluster.monitor.updates()) == 6)
    eventually(lambda: cluster.monitor.status().rejected)
    assert cluster.published_documents() == 6 and cluster.read_topic("rejected")


def test_start_up_names_topics_that_are_set_up_wrongly(cluster, shell, admin):
    short = NewTopic(
        cluster.topic, 1, config={"retention.ms": "3600000", "cleanup.policy": "compact"}
    )
    wait(admin.create_topics([short, NewTopic(f"{cluster.namespace}.terms", 1)]))
    said = shell("consume", "--drain").stderr
    assert "retention.ms to 2592000000" in said and "cleanup.policy to delete" in said
    assert "cleanup.policy to compact" in shell("score", "--once").stderr


def test_run_does_everything_and_watch_follows(cluster, shell):
    shell.write("news.jsonl", *articles(30))
    runner = shell.start("run", "news.jsonl")
    watcher = shell.start("watch", "ports", "--format", "json")
    assert any(json.loads(line)["top"]["documents"] == 10 for line in watcher.stdout)
    cluster.sent = articles(30)
    cluster.send(3)
    update = next(u for u in map(json.loads, watcher.stdout) if u["top"]["documents"] == 11)
    assert any(entry["previous_rank"] for entry in update["top"]["terms"])
    watcher.terminate()
    runner.terminate()
    assert (watcher.wait(60), runner.wait(60)) == (0, 0)


def test_a_broker_with_no_topic_ids_and_its_upgrade(cluster, shell):
    """The test broker speaks the old protocol too. Before 2.4, a topic needs its replicas named."""
    shell.env["STREAMTERM_KAFKA_OPTIONS"] = json.dumps({"api_version": [2, 3]})
    cluster.sent = articles(30)
    shell.write("news.jsonl", *cluster.sent)
    shell("feed", "news.jsonl")
    shell("consume", "--drain")
    assert all(offset.endswith("@") for offset in cluster.store.offsets().values())
    shell("score", "--once")
    assert shell.json("status")[0]["lag"] == 0 and cluster.published_documents() == 30
    cluster.send(3)
    cluster.monitor.consume(drain=True)
    status = cluster.monitor.status()
    assert (status.documents, status.duplicates, status.gaps) == (33, 0, 0)
