"""`forget`, `reset` and `recount` on real Kafka and Redis, while consumers and a scorer run."""

import time

import redis

from streamterm import Monitor
from tests.faults.cluster import articles, counters
from tests.servers import eventually


def caught_up(cluster):
    eventually(lambda: cluster.monitor.status().lag == 0)


def test_forget_outlives_a_flushed_redis(cluster, own_redis, shell):
    spam = [one | {"source": "spam"} for one in articles(30, 5000)]
    cluster.monitor.add(spam)
    cluster.send(300)
    consumer = shell.service("consume")
    caught_up(cluster)
    shell("forget", "--source", "spam", "--yes")
    cluster.assert_exact()

    # First under the consumer that is running, and then under one that never saw the documents.
    redis.from_url(own_redis.address).flushall()
    caught_up(cluster)
    cluster.assert_exact()
    consumer.stop()
    redis.from_url(own_redis.address).flushall()
    shell("consume", "--drain")
    cluster.assert_exact()
    assert cluster.store.tallies()["forgotten"] == len(spam)


def test_corrections_while_two_consumers_count(cluster, shell):
    cluster.monitor.add(one | {"domain": "doomed"} for one in articles(30, 5000))
    cluster.monitor.add(one | {"source": "spam"} for one in articles(30, 6000))
    services = [shell.service(command) for command in ("consume", "consume", "score")]
    for consumer in services[:2]:
        consumer.logs("Counting documents")
    caught_up(cluster)
    for command in [
        "forget --source spam --yes",
        "reset doomed --yes",
        "recount --analysis character",
    ]:
        correction, most = shell.service(*command.split()), len(cluster.sent) + 300
        while correction.process.poll() is None and len(cluster.sent) < most:
            cluster.send(3)
            time.sleep(0.05)
        correction.end()
    cluster.send(100)
    caught_up(cluster)
    services[-1].until(lambda: cluster.published_documents() == len(cluster.sent))
    for service in services:
        service.stop()
    with Monitor(analysis="character") as undisturbed:
        undisturbed.add(cluster.sent)
        assert counters(cluster.monitor) == counters(undisturbed)
