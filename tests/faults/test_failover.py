"""Real failovers, under Sentinel and in a cluster, while a consumer and a scorer run."""

import pytest
import redis

from streamterm import Monitor, StreamtermError
from streamterm.settings import BadSetting
from tests.servers import eventually
from tests.shell import closed_port

SECRET = "s3cret"
REPLICATED = f"requirepass {SECRET}", f"masterauth {SECRET}", "repl-diskless-sync-delay 0"


def client_of(server):
    return redis.Redis("127.0.0.1", server.port, password=SECRET)


def is_in_step(replica):
    return client_of(replica).info("replication").get("master_link_status") == "up"


def survives(cluster, shell, *failovers):
    services = [shell.service("consume"), shell.service("score")]
    for failover in failovers:
        cluster.send(100)
        cluster.wait_for_all()
        cluster.send(100)
        failover()
    cluster.send(100)
    cluster.wait_for_all()
    services[1].until(lambda: cluster.published_documents() == len(cluster.sent))
    for service in services:
        service.stop()
        assert SECRET not in "".join(service.err)
    cluster.assert_exact()
    assert cluster.monitor.status().duplicates == 0


def test_sentinel_replaces_a_killed_primary(new_redis, cluster_on, shell):
    primary = new_redis(*REPLICATED).up()
    replica = new_redis(*REPLICATED, f"replicaof 127.0.0.1 {primary.port}").up()
    eventually(lambda: is_in_step(replica))
    sentinel = new_redis(
        "requirepass other",
        f"sentinel monitor terms 127.0.0.1 {primary.port} 1",
        f"sentinel auth-pass terms {SECRET}",
        "sentinel down-after-milliseconds terms 2000",
        "sentinel failover-timeout terms 5000",
    ).up()
    with closed_port() as dead:
        url = f"redis+sentinel://:{SECRET}@{dead},127.0.0.1:{sentinel.port}"
        survives(cluster_on(f"{url}/terms/2?sentinel_password=other"), shell, primary.kill)
        for path, words in [("terms", "the login"), ("x?sentinel_password=other", "no primary")]:
            with pytest.raises(StreamtermError, match=words):
                Monitor(store=f"{url}/{path}").store()
    assert list(client_of(replica).info("keyspace")) == ["db2"]


def test_a_cluster_changes_its_primary_on_request_and_after_a_kill(
    new_redis, cluster_on, shell, namespace
):
    nodes = [
        new_redis(*REPLICATED, "cluster-enabled yes", "cluster-node-timeout 2000") for _ in range(4)
    ]
    for node in nodes:
        node.configure(f"cluster-port {node.ports[0]}").up()
    first, second, *others = nodes

    def ask(node, *words):
        return client_of(node).execute_command("CLUSTER", *words)

    # The first has the namespace's slot, and the second is its replica. Two more make a majority.
    slot = ask(first, "KEYSLOT", namespace)
    rest = [number for number in range(16384) if number != slot]
    for node, slots in zip([first, *others], [[slot], rest[:1], rest[1:]], strict=True):
        ask(node, "ADDSLOTS", *slots)
        ask(second, "MEET", "127.0.0.1", node.port, node.ports[0])
    eventually(lambda: all(b"cluster_state:ok" in ask(node, "INFO") for node in nodes))
    ask(second, "REPLICATE", ask(first, "MYID"))
    eventually(lambda: all(b"slave" in ask(node, "NODES") for node in nodes))
    eventually(lambda: is_in_step(second))

    def swap():
        ask(second, "FAILOVER")
        eventually(lambda: is_in_step(first))

    # The one node that the URL names is the one that is killed.
    survives(
        cluster_on(f"redis+cluster://:{SECRET}@127.0.0.1:{second.port}"), shell, swap, second.kill
    )
    assert client_of(first).dbsize() and not any(client_of(node).dbsize() for node in others)
    for url, words in [
        (f"redis://:{SECRET}@127.0.0.1:{others[0].port}", r"Write store as redis\+cluster"),
        (f"redis+cluster://:wrong@127.0.0.1:{first.port}", "the login"),
    ]:
        with pytest.raises(StreamtermError, match=words):
            Monitor(store=url, namespace=namespace).store()


def test_a_single_server_is_not_taken_for_a_cluster(redis_server):
    with pytest.raises(StreamtermError, match="is no cluster"):
        Monitor(store=redis_server.address.replace("redis:", "redis+cluster:")).store()


@pytest.mark.parametrize(
    "url",
    [
        "redis+sentinel://:s3cret@{}",
        "redis+sentinel://:s3cret@{}/terms/first",
        "redis+sentinel://:s3cret@{},/terms",
        "redis+sentinel://127.0.0.1:1/s3cret@{}",
        "redis+sentinel://127.0.0.1:1/s3cret?@{}/terms",
        "redis+sentinel://{}/terms?pasword=s3cret",
        "redis+cluster://:s3cret@{}/1",
        "redis+cluster://:s3cret@{}?db=1",
        "redis+cluster://:s3cret@{}?ssl_ca_certs=ca.pem",
        "redis+cluster://:s3cret@{}?decode_responses=yes",
    ],
)
def test_a_bad_url_is_refused_without_being_quoted(url):
    with closed_port() as nowhere, pytest.raises(BadSetting, match="store") as raised:
        Monitor(store=url.format(nowhere)).store()
    assert "s3cret" not in str(raised.value)
