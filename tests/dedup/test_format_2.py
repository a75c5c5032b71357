"""What version 0.2 counted is not counted again, and what it forgot stays out."""

import json
import shutil
from pathlib import Path

import pytest

from streamterm import Monitor
from streamterm.dedup.format_2 import former_url
from tests.prose import prose

SAMPLE = Path(__file__).with_name("format-2")
RECORDS = list(map(json.loads, (SAMPLE / "documents.jsonl").read_text("utf-8").splitlines()))
ARTICLE = RECORDS[1]


@pytest.fixture
def monitor(tmp_path):
    shutil.copy(SAMPLE / "sqlite.db", tmp_path / "streamterm.db")
    with Monitor() as monitor:
        yield monitor


def test_the_same_records_add_nothing(monitor):
    assert monitor.add(RECORDS) == {"duplicates": 6, "forgotten": 2}


def test_an_edit_is_known_and_new_text_counts(monitor):
    edit = {"text": f"{ARTICLE['text']} More.", "title": "New", "url": "https://bugle.example/z"}
    assert monitor.add([ARTICLE | edit]) == {"duplicates": 1, "changed": 1}
    assert monitor.add([ARTICLE | {"text": prose("new", 8)}]) == {"documents": 1}


def test_a_later_report_with_other_figures_counts(monitor):
    monitor.add([ARTICLE | {"text": prose("new", 8)}])
    report = {"text": f"{ARTICLE['text']} 12, 34, 56.", "time": "2024-04-02T11:00:00Z"}
    assert monitor.add([ARTICLE | report]) == {"documents": 1}


def test_a_short_note_does_not_swallow_a_long_text_with_its_id(monitor):
    note = RECORDS[5]
    assert monitor.add([note | {"text": "Tugs are idle."}]) == {"duplicates": 1, "changed": 1}
    assert monitor.add([note | {"text": prose("new")}]) == {"documents": 1}


def test_a_store_that_it_never_counted_in_is_not_asked_for_its_identities(monitor):
    assert monitor.store().rules()[1].has_format_2
    monitor.reset()
    monitor.add([ARTICLE])
    assert not monitor.store().rules()[1].has_format_2


def test_a_document_that_is_decided_again_keeps_its_fingerprints(monitor):
    assert monitor.forget(id="7") == 1  # which had a line of a document in two domains first
    assert monitor.add(RECORDS) == {"duplicates": 5, "forgotten": 3}
    assert monitor.status().documents == 5


def test_its_marks_can_be_undone(monitor):
    assert monitor.unforget(url="spam.example/a") == 1
    assert monitor.add(RECORDS) == {"documents": 1, "duplicates": 6, "forgotten": 1}


@pytest.mark.parametrize(
    ("url", "spelling"),
    [
        ("https://www.A.example:443/港/", "a.example:443/港"),
        (
            "https://A.example:443//港/?z=a%20b&amp;eid=1&a&b=#x y",
            "a.example/%E6%B8%AF/?a&z=a+b#x%20y",
        ),
        ("http://a.example?p=1&gallery=2#xtor=RSS", "a.example/?p=1"),
    ],
)
def test_links_are_spelt_as_they_were(url, spelling):
    assert former_url(url) == spelling
