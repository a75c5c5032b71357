"""Passwords, TLS and missing rights, against real servers."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import redis
from confluent_kafka import admin as kafka_admin

from streamterm import Monitor, StreamtermError
from tests.faults.cluster import articles
from tests.servers import Server, eventually, missing

SECRET = "s3cret-Passw0rd"
TOPICS = [f"streamterm.{name}" for name in ("documents", "terms", "rejected")]


def right(kind, name, operation):
    return kafka_admin.AclBinding(kind, name, "literal", "User:monitor", "*", operation, "allow")


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """A folder with cert.pem, key.pem, and both in one file."""
    if not shutil.which("openssl"):
        missing("openssl is not installed")
    folder = tmp_path_factory.mktemp("tls")
    command = (
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -days 2 "
        "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    both = (folder / "key.pem").read_text() + (folder / "cert.pem").read_text()
    (folder / "both.pem").write_text(both)
    return folder


@pytest.fixture(scope="module")
def guarded_kafka(tmp_path_factory, certificate):
    """The address of a SCRAM and TLS listener, whose user may not create topics; and an admin.

    The plain listener's user may, within the bounds of HostedPolicy.java.
    """
    server = Server("kafka", tmp_path_factory.mktemp("guarded"))
    server.add_plugin(Path(__file__).with_name("HostedPolicy.java"))
    plain, controller, secure = server.ports
    server.configure(
        f"""
listeners=PLAINTEXT://127.0.0.1:{plain},CONTROLLER://127.0.0.1:{controller},\
SASL_SSL://127.0.0.1:{secure}
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL
sasl.enabled.mechanisms=SCRAM-SHA-256
listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config=\
org.apache.kafka.common.security.scram.ScramLoginModule required;
ssl.keystore.type=PEM
ssl.keystore.location={certificate}/both.pem
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS
create.topic.policy.class.name=HostedPolicy
"""
    )
    admin = kafka_admin.AdminClient({"bootstrap.servers": server.up().address})
    scram = kafka_admin.ScramCredentialInfo(kafka_admin.ScramMechanism.SCRAM_SHA_256, 4096)
    user = kafka_admin.UserScramCredentialUpsertion("monitor", scram, SECRET.encode())
    rights = [
        *(right("topic", name, operation) for name in TOPICS for operation in ("read", "write")),
        right("group", "streamterm", "read"),
    ]
    for future in (admin.alter_user_scram_credentials([user]) | admin.create_acls(rights)).values():
        future.result(30)
    yield f"127.0.0.1:{secure}", admin
    server.down()


@pytest.fixture
def redis_with(new_redis):
    def start(settings):
        server = new_redis()
        return f"127.0.0.1:{server.configure(settings.format(port=server.port)).up().port}"

    return start


def kafka_options(certificate, password=SECRET):
    return json.dumps(
        {
            "security_protocol": "SASL_SSL",
            "sasl_mechanism": "SCRAM-SHA-256",
            "sasl_plain_username": "monitor",
            "sasl_plain_password": password,
            "ssl_cafile": f"{certificate}/cert.pem",
            "bootstrap_timeout_ms": 4000,
        }
    )


def test_scram_and_tls_without_the_right_to_create_topics(shell, guarded_kafka, certificate):
    address, admin = guarded_kafka
    shell.env |= {"STREAMTERM_KAFKA": address, "STREAMTERM_STORE": "sqlite:///shared.db"}
    shell.write("news.jsonl", *articles(9))
    shell.env["STREAMTERM_KAFKA_OPTIONS"] = kafka_options(certificate, f"{SECRET}?")
    refusal = shell.error("feed", "news.jsonl")
    assert "password" in refusal and SECRET not in refusal

    shell.env["STREAMTERM_KAFKA_OPTIONS"] = kafka_options(certificate)
    refusal = shell.error("feed", "news.jsonl")
    assert "streamterm.documents is missing" in refusal and "Authorization failed" in refusal
    names = {*TOPICS, "streamterm.forgotten"}
    admin.create_topics([kafka_admin.NewTopic(name, 1) for name in names])
    eventually(lambda: names <= set(admin.list_topics(timeout=10).topics))
    commands = ["feed news.jsonl", "consume --drain", "score --once", "status"]
    said = "".join(str(shell(*command.split())) for command in commands)
    assert SECRET not in said
    assert shell.json("top", "ports")[0]["documents"] == 3

    # Only `forget` needs its topic.
    assert said.count("refused access to streamterm.forgotten") == 1
    forget = "forget", "--id", "a0", "--yes"
    assert "refused access to streamterm.forgotten" in shell.error(*forget)
    rights = [right("topic", "streamterm.forgotten", operation) for operation in ("read", "write")]
    for future in admin.create_acls(rights).values():
        future.result(30)
    shell(*forget)
    assert shell.json("top", "ports")[0]["documents"] == 2


def test_topics_are_created_within_a_hosted_brokers_bounds(shell, guarded_kafka, namespace):
    _, admin = guarded_kafka
    (broker,) = admin.list_topics(timeout=10).brokers.values()
    shell.env |= {"STREAMTERM_KAFKA": f"{broker.host}:{broker.port}"}
    shell.env |= {"STREAMTERM_NAMESPACE": namespace, "STREAMTERM_STORE": "sqlite:///shared.db"}
    refusal = shell.error("feed", "--sample")
    assert "retention.ms must be from 1 to 2592000000" in refusal
    shell("feed", "--sample", "--retention", "30d")
    assert "segment.ms must be" in shell("score", "--once").stderr
    for name, policy in [("documents", "delete"), ("terms", "compact")]:
        topic = kafka_admin.ConfigResource("topic", f"{namespace}.{name}")
        found = admin.describe_configs([topic])[topic].result(30)
        assert (found["cleanup.policy"].value, found["max.message.bytes"].value) == (
            policy,
            "8388608",
        )


def test_redis_with_a_password_and_tls_that_forbids_config(shell, redis_with, certificate):
    address = redis_with(
        f"""port 0
tls-port {{port}}
tls-cert-file {certificate}/cert.pem
tls-key-file {certificate}/key.pem
tls-auth-clients no
user default on >{SECRET} ~* &* +@all -config
"""
    )
    trust = f"?ssl_ca_certs={certificate}/cert.pem"
    good = f"rediss://:{SECRET}@{address}{trust}"
    said = [shell("feed", "--sample", "--store", good), shell("status", "--store", good)]
    assert "transport" in said[1].stdout
    said += [
        wrong := shell.error("status", "--store", f"rediss://:{SECRET}x@{address}{trust}"),
        untrusted := shell.error("status", "--store", f"rediss://:{SECRET}@{address}"),
        shell.error("status", "--store", f"rediss://:{SECRET}/@{address}", status=2),
        shell.error("status", "--store", f"redis://:{SECRET}@{address}{trust}", status=2),
    ]
    assert "password" in wrong and "certificate" in untrusted
    assert SECRET not in str(said)


def test_start_up_refuses_eviction_and_an_unknown_format(shell, redis_with):
    store = f"redis://{redis_with('maxmemory-policy allkeys-lru')}"
    assert "maxmemory-policy to noeviction" in shell.error("feed", "--sample", "--store", store)
    redis.from_url(store).hset("{streamterm}:meta", "format", "99")
    assert "has format 99" in shell.error("top", "--store", store)


def test_a_key_of_another_type_cannot_tear_a_commit(shell, redis_with):
    store = f"redis://{redis_with('')}"
    client = redis.from_url(store)
    client.set("{streamterm}:tallies", "not a hash")
    assert "WRONGTYPE" in shell.error("feed", "--sample", "--store", store)
    assert not client.exists(
        "{streamterm}:catalog", "{streamterm}:blobs", "{streamterm}:fingerprints"
    )


def test_sentinel_and_a_cluster_over_tls(new_redis, certificate):
    def start(*settings):
        server = new_redis(
            *settings,
            "port 0",
            f"tls-cert-file {certificate}/cert.pem",
            f"tls-key-file {certificate}/key.pem",
            f"tls-ca-cert-file {certificate}/cert.pem",
            "tls-auth-clients no",
            "tls-replication yes",
            "tls-cluster yes",
        )
        return server.configure(f"tls-port {server.port}", f"cluster-port {server.ports[0]}").up()

    trust = f"?ssl_ca_certs={certificate}/cert.pem"
    sentinel = start(f"sentinel monitor terms 127.0.0.1 {start().port} 1")
    node = start("cluster-enabled yes", "cluster-announce-ip 127.0.0.1")
    client = redis.from_url(f"rediss://127.0.0.1:{node.port}{trust}")
    client.execute_command("CLUSTER", "ADDSLOTS", *range(16384))
    eventually(lambda: b"cluster_state:ok" in client.execute_command("CLUSTER", "INFO"))
    for url in (f"sentinel://127.0.0.1:{sentinel.port}/terms", f"cluster://127.0.0.1:{node.port}"):
        with Monitor(store=f"rediss+{url}{trust}") as monitor:
            assert monitor.add(articles(3)) == {"documents": 3}
        with pytest.raises(StreamtermError, match="certificate"):
            Monitor(store=f"rediss+{url}").store()
