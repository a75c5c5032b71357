from contextlib import ExitStack

import pytest
from confluent_kafka.admin import AdminClient

from tests.faults.cluster import Cluster
from tests.servers import Server


@pytest.fixture
def new_redis(tmp_path):
    """Makes servers, not yet started, that a test may kill, fill or empty."""
    servers = []

    def new(*settings, version=None):
        servers.append(Server("redis", tmp_path / f"redis-{len(servers)}", version))
        return servers[-1].configure(*settings)

    yield new
    for server in servers:
        server.down()


@pytest.fixture
def own_redis(new_redis):
    return new_redis().up()


@pytest.fixture
def admin(kafka_server):
    return AdminClient({"bootstrap.servers": kafka_server.address})


@pytest.fixture
def cluster_on(shell, kafka_server, namespace):
    with ExitStack() as opened:

        def on(store):
            cluster = Cluster(shell, kafka_server, store, namespace)
            opened.enter_context(cluster.monitor)
            return cluster

        yield on


@pytest.fixture
def cluster(cluster_on, own_redis):
    return cluster_on(own_redis.address)
