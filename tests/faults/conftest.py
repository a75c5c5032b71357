import pytest

from tests.faults.cluster import Cluster
from tests.servers import Server


@pytest.fixture
def own_redis(tmp_path):
    """One that a test may kill, fill or empty."""
    server = Server("redis", tmp_path / "redis").up()
    yield server
    server.down()


@pytest.fixture
def cluster(shell, kafka_server, own_redis, namespace):
    cluster = Cluster(shell, kafka_server, own_redis, namespace)
    yield cluster
    cluster.monitor.close()
