import json
import runpy
import subprocess
import sys
from contextlib import closing

import pytest
from jsonschema import Draft202012Validator

from streamterm import SAMPLE, Monitor
from streamterm.kafka.compacted import CompactedTopic
from streamterm.settings import Settings
from streamterm.sources.problems import BadRecord
from streamterm.sources.records import to_document
from tests.servers import ROOT

FOLDER = ROOT / "docs/schemas"


def validator(name):
    schema = json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def test_the_schemas_are_current():
    stored = {path.name: path.read_text(encoding="utf-8") for path in FOLDER.glob("*.json")}
    fresh = runpy.run_path(str(FOLDER / "generate.py"))["schemas"]()
    assert stored == fresh, "run python docs/schemas/generate.py"


@pytest.mark.parametrize(
    "record",
    [
        json.loads(SAMPLE.read_text(encoding="utf-8").splitlines()[0]),
        {"domain": "a", "text": "x", "other": {"ignored": 1}},
        {"title": "Only a title, and a domain from elsewhere"},
        {"domain": ["a", "b"], "text": ["one", "two"], "id": 7},
        {"domain": "a", "text": "x", "time": "undated"},
        {"domain": "a", "text": "x", "time": "2024-05-08 08:30"},
        {"domain": "a", "text": "x", "time": 1715157000},
        {"text": "x"} | dict.fromkeys(["id", "domain", "title", "time", "url", "source"]),
    ],
)
def test_the_input_schema_accepts_what_is_counted(record):
    to_document(record, Settings(), "from a header")
    validator("document").validate(record)


@pytest.mark.parametrize(
    "record",
    [
        [],
        {"domain": "a"},
        {"domain": "a", "text": " ", "title": None},
        {"domain": "a", "text": {"a": 1}},
        {"domain": "*", "text": "x"},
        {"domain": "a" * 201, "text": "x"},
        {"domain": "a", "text": "x", "id": True},
    ],
)
def test_the_input_schema_refuses_what_is_rejected(record):
    with pytest.raises(BadRecord):
        to_document(record, Settings())
    assert not validator("document").is_valid(record)


def test_published_updates_fit_their_schema_and_fields_may_be_added(loaded):
    with Monitor() as monitor:
        updates = [json.loads(update.model_dump_json()) for update in monitor.updates()]
    assert len(updates) == 5
    for update in updates:
        validator("update").validate(update | {"added": 1})
        assert not validator("update").is_valid(update | {"top": None})


def test_the_subscriber_reads_the_output_topic(shell, kafka_server, namespace):
    script = ROOT / "examples/subscriber.py"
    assert "import streamterm" not in script.read_text()
    assert "from streamterm" not in script.read_text()
    settings = {"namespace": namespace, "store": "sqlite:///counts.db"}
    with Monitor(**settings) as monitor:
        monitor.add([{"domain": "energy", "text": "The wind farm is new. It is a wind farm."}])
    with Monitor(**settings, kafka=kafka_server.address) as monitor:
        monitor.score(once=True)
        with closing(CompactedTopic(monitor.settings, f"{namespace}.terms", publish=True)) as topic:
            topic.send({"gone": None, "later": monitor.updates()[0].model_dump_json().encode()})
    command = [sys.executable, script, kafka_server.address, f"{namespace}.terms"]
    shell.started.append(process := subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    overall, energy = sorted(process.stdout.readline() for _ in range(2))
    assert overall == "* []\n"
    assert energy.startswith("energy ['wind farm'")
    assert process.stdout.readline() in (overall, energy), "it goes on after a tombstone"
