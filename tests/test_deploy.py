"""The container files cannot be run here, so they are held against the real command line."""

import json
import re

import click
import kubernetes_validate
import pytest
import yaml

from streamterm.cli import cli
from streamterm.settings import Settings, load_settings
from tests.servers import ROOT

COMPOSE = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())["services"]
MANIFESTS = list(yaml.safe_load_all((ROOT / "deploy/kubernetes.yaml").read_text()))
OURS = [service for service in COMPOSE.values() if "build" in service]
CONTAINERS = [
    container
    for manifest in MANIFESTS
    if manifest["kind"] == "Deployment"
    for container in manifest["spec"]["template"]["spec"]["containers"]
]


def parse(arguments):
    name, *rest = arguments
    return cli.commands[name].make_context(name, rest, click.Context(cli))


@pytest.mark.parametrize("service", OURS)
def test_compose_commands_open_the_ports_that_are_used(service):
    context = parse(service["command"])
    assert f":{context.meta['metrics_port']}/health" in service["healthcheck"]["test"][-1]
    for mapping in service.get("ports", []):
        assert mapping.endswith(f":{context.params['port']}")
        assert "STREAMTERM_TOKEN" in service["environment"]


@pytest.mark.parametrize("container", CONTAINERS)
def test_kubernetes_commands_open_the_ports_that_are_declared(container):
    context = parse(container["args"])
    opened = {context.meta["metrics_port"], context.params.get("port")} - {None}
    assert opened == {port["containerPort"] for port in container["ports"]}
    assert context.meta["metrics_host"] == "0.0.0.0"


@pytest.mark.parametrize("variables", [*(s["environment"] for s in OURS), MANIFESTS[0]["data"]])
def test_variables_are_settings_with_good_values(variables, monkeypatch):
    for name, value in variables.items():
        assert name.removeprefix("STREAMTERM_").lower() in {*Settings.model_fields, "token"}
        monkeypatch.setenv(name, re.sub(r"\$\{\w+:[-?](.*)\}", r"\1", value))
    assert load_settings().kafka.startswith("kafka:")


def test_manifests_fit_the_kubernetes_schema():
    version = kubernetes_validate.latest_version()
    assert all(kubernetes_validate.validate(m, version, strict=True) for m in MANIFESTS)


def test_compose_runs_the_kafka_that_the_tests_run():
    (version,) = re.findall(r"(?m)^kafka_version=(.+)", (ROOT / "deploy/local.sh").read_text())
    assert COMPOSE["kafka"]["image"] == f"apache/kafka:{version}"


def test_every_container_can_write_temporary_files_to_disk():
    for pod in (m["spec"]["template"]["spec"] for m in MANIFESTS if m["kind"] == "Deployment"):
        on_disk = {volume["name"] for volume in pod["volumes"] if volume.get("emptyDir") == {}}
        for container in pod["containers"]:
            assert "/tmp" in [
                m["mountPath"] for m in container["volumeMounts"] if m["name"] in on_disk
            ]
    assert not any(service.get("read_only") for service in OURS)


def test_compose_is_safe_by_default():
    ports = [port for service in COMPOSE.values() for port in service.get("ports", [])]
    assert ports and all(port.startswith("127.0.0.1:") for port in ports)
    assert "--appendonly yes --maxmemory-policy noeviction" in " ".join(COMPOSE["redis"]["command"])


def test_the_image_copies_what_exists_and_does_not_run_as_root(shell):
    lines = (ROOT / "deploy/Dockerfile").read_text().splitlines()
    copied = [path for line in lines if line.startswith("COPY") for path in line.split()[1:-1]]
    assert copied and all((ROOT / path).exists() for path in copied)
    assert "USER 10001" in lines
    assert "Usage: streamterm" in shell(*json.loads(lines[-1].removeprefix("CMD"))).stdout
