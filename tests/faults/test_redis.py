"""A Redis that is full, demoted or cut off, in the system's version, the oldest, and Valkey."""

import socket
import socketserver
import threading
from contextlib import suppress
from select import select

import pytest
import redis

from streamterm import Monitor, StreamtermError
from streamterm.errors import Unavailable
from streamterm.sources.records import to_document
from streamterm.store import redis as redis_store
from tests.faults.cluster import articles
from tests.shell import closed_port

every_version = pytest.mark.parametrize("version", ["system", "old_redis", "valkey"])


def used(client):
    return client.info("memory")["used_memory"]


@every_version
def test_the_scorer_reads_merges_and_frees_a_full_redis(new_redis, version):
    server = new_redis("appendonly no", version=version).up()
    client, sent = redis.from_url(server.address), articles(1560)
    with Monitor(store=server.address, timezone="UTC") as monitor:
        for third in sent[:500], sent[500:1000], sent[1000:1500]:
            monitor.ingester.take(to_document(one, monitor.settings) for one in third)
        store = monitor.store()
        parts, limit = len(store.index()), used(client) - 300_000
        client.config_set("maxmemory", limit)
        with pytest.raises(Unavailable, match="is full"):
            monitor.add(sent[1500:])
        assert (len(store.index()), monitor.status().documents) == (parts, 1500)

        client.config_set("maxmemory", 1)  # which no deletion can satisfy
        monitor.score(once=True)
        assert len(store.index()) == 25 * 3 < parts, "one part for each hour of each domain"
        assert sum(update.top.documents for update in monitor.updates()) == 1500
        assert monitor.forget(id="a1499") == 1 and monitor.search("cargo", limit=1)
        with Monitor(store=server.address, retention="1ms") as scorer:
            scorer.score(once=True)
        assert monitor.status().documents == 59

        client.config_set("maxmemory", limit)
        assert monitor.add(sent[1500:]) == {"documents": 60}


@pytest.fixture
def endpoint():
    """An address whose new connections go to `target`, as a hosted Redis's name does."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", relay.target)) as far, suppress(OSError):
                other = {far: self.request, self.request: far}
                while data := (source := select(list(other), [], [])[0][0]).recv(65536):
                    other[source].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, args=(0.01,), daemon=True).start()
        yield relay
        relay.shutdown()


@every_version
@pytest.mark.parametrize("serves_stale_data", ["yes", "no"], ids=["READONLY", "MASTERDOWN"])
def test_a_demoted_primary_is_left_for_the_new_one(new_redis, endpoint, version, serves_stale_data):
    old = new_redis(f"replica-serve-stale-data {serves_stale_data}", version=version).up()
    new, endpoint.target = new_redis(version=version).up(), old.port
    address = f"redis://127.0.0.1:{endpoint.server_address[1]}"
    with Monitor(store=address) as monitor, closed_port() as nowhere:
        store = monitor.store()
        redis.from_url(old.address).replicaof(*nowhere.split(":"))
        endpoint.target = new.port
        with pytest.raises(Unavailable, match=r"read only replica|MASTER is down"):
            store.put_notes("lists", {"a": b"1"})
        store.put_notes("lists", {"a": b"2"})
    assert redis.from_url(new.address).hget("{streamterm}:notes:lists", "a") == b"2"


def test_a_primary_that_waits_for_replicas_is_an_outage(new_redis):
    server = new_redis("min-replicas-to-write 1").up()
    with Monitor(store=server.address) as monitor, pytest.raises(Unavailable, match="NOREPLICAS"):
        monitor.add(articles(1))


def test_the_version_that_redis_reports_is_checked(old_redis_server, namespace, monkeypatch):
    monkeypatch.setattr(redis_store, "OLDEST_REDIS", (6, 3))
    with (
        Monitor(store=old_redis_server.address, namespace=namespace) as monitor,
        pytest.raises(StreamtermError, match=r"has version 6\.2\.5\. Use Redis 6\.3 or newer"),
    ):
        monitor.add(articles(1))
