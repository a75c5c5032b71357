"""What was stored in format 1 opens whole, and goes on counting."""

import json
import shutil
from base64 import b64decode
from pathlib import Path

import pytest
import redis

from streamterm import Monitor

SAMPLE = Path(__file__).with_name("format-1")


@pytest.fixture(params=["sqlite", "redis"])
def monitor(request, namespace):
    if request.param == "sqlite":
        shutil.copy(SAMPLE / "sqlite.db", "streamterm.db")
        settings = {}
    else:
        settings = {
            "store": request.getfixturevalue("redis_server").address,
            "namespace": namespace,
        }
        client = redis.from_url(settings["store"])
        for name, value in json.loads((SAMPLE / "redis.json").read_text("utf-8")).items():
            key = f"{{{namespace}}}:{name}"
            if isinstance(value, list):
                client.rpush(key, *map(b64decode, value))
            else:
                client.hset(key, mapping={b64decode(k): b64decode(v) for k, v in value.items()})
    with Monitor(**settings, retention="none") as monitor:
        yield monitor


def test_its_counters_evidence_and_lists_are_read(monitor):
    status = monitor.status()
    assert (status.documents, status.domains) == (4, {"ports": 3, "港口": 2})
    assert (status.copies, status.undated) == (1, 1)
    assert dict(monitor.counts("ports", "terms", None))["dredger"] == 2
    assert dict(monitor.counts("港口", "bigrams", None))["港口 货轮"] == 1
    found = monitor.explain("dredgers", "ports")
    assert (found.domains[0].copies, found.examples[0].url) == (1, "https://example.org/1")
    assert monitor.rising(overall=True)[0].documents == 3
    assert {update.domain for update in monitor.updates()} == {"ports", "港口", "*"}


def test_its_fingerprints_are_still_recognised(monitor):
    lines = (SAMPLE / "documents.jsonl").read_text("utf-8").splitlines()
    first, *_ = documents = list(map(json.loads, lines))
    copy = first | {"id": "new", "source": "third"}
    with_footer = first | {"id": "newer", "title": "Tugs", "text": "Tugs idle.\nSent by the guild."}
    tallies = monitor.add([*documents, copy, with_footer])
    assert (tallies["documents"], tallies["copies"]) == (1, 1)
    assert dict(monitor.counts("ports", "words", None))["guild"] == 1
