"""A file that grows gives what it would have given if it had been read only at the end."""

import json
import os
import time
from contextlib import suppress
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamterm.models.documents import Correction, Document, digest_of
from streamterm.settings import Settings
from streamterm.sources.files import read_file
from streamterm.sources.following import polling, tailing
from streamterm.sources.following.tailing import Bookmark, tail_file
from streamterm.sources.problems import BadSource
from streamterm.sources.records import RecordOrigin
from tests.servers import eventually
from tests.sources.samples import CHINESE, ENGLISH, item, rss
from tests.sources.test_polling import Follower

ORIGIN = RecordOrigin("a", Settings(timezone="UTC"), "d")
ROWS = [{"id": n, "text": text} for n, text in enumerate([ENGLISH, CHINESE, "Tugs idle."])]
TABLE = f'id,text,date\n1,{CHINESE},2022-03-14\n2,"One.\nTwo, three\nFour, five",\n3,Tugs idle.,\n'
FILES = {
    "a.csv": TABLE.encode(),
    "wide.csv": TABLE.replace("\n", "\r\n").encode("utf-16"),
    "a.jsonl": "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS).encode(),
    "a.json": json.dumps(ROWS, indent=1).encode(),
    "a.txt": f"{ENGLISH}\n{CHINESE}".encode(),
    "a.xml": rss(item("Tugs idle"), item("Lock shut")).encode(),
}


@pytest.fixture
def no_wait(monkeypatch):
    """Every file counts as one that was last written long ago."""
    monkeypatch.setattr(tailing, "QUIET_SECONDS", 0)


def gained(path, bookmark, patient=False):
    records = []
    with suppress(BadSource):
        records.extend(tail_file(path, ORIGIN, bookmark, patient=patient))
    return [record for record in records if isinstance(record, Document)]


@pytest.mark.usefixtures("no_wait")
@pytest.mark.parametrize("name", FILES)
@given(cuts=st.lists(st.integers(1, 400), max_size=5), patient=st.booleans())
def test_however_a_file_is_cut_each_row_is_left_once(name, cuts, patient):
    path, content, bookmark = Path(name), FILES[name], Bookmark()
    path.write_bytes(b"")
    sent = []
    for start, end in pairwise([0, *sorted(cut % len(content) for cut in cuts), None]):
        with path.open("ab") as file:
            file.write(content[start:end])
        sent += gained(path, bookmark, patient)
    sent += gained(path, bookmark, patient)
    replaced = {one.replaces for one in sent if isinstance(one, Correction)}
    assert set(map(digest_of, sent)) - replaced == set(map(digest_of, read_file(path, ORIGIN)))


def test_only_new_rows_are_sent_unless_the_file_is_rewritten():
    path, bookmark = Path("a.csv"), Bookmark()

    def after_writing(*rows):
        path.write_text("text\n" + "".join(f"row {row}\n" for row in rows))
        return [int(document.text[4:]) for document in gained(path, bookmark)]

    assert after_writing(*range(90)) == [*range(90)]
    assert after_writing(*range(92)) == [90, 91]
    assert after_writing(*range(92)) == []
    assert after_writing(7, *range(1, 93)) == [7, *range(1, 93)]
    assert after_writing(200, 201) == [200, 201]


@pytest.mark.parametrize(("added", "is_undone"), [("Tugs idle.", True), (ENGLISH * 2, False)])
def test_a_text_that_is_put_back_replaces_its_grown_version_unless_most_would_go(added, is_undone):
    path, bookmark, sent = Path("a.txt"), Bookmark(), []
    for text in (ENGLISH, f"{ENGLISH}\nLock shut.", f"{ENGLISH}\nLock shut.\n{added}", ENGLISH):
        path.write_text(text)
        sent += gained(path, bookmark)
    first, _, grown, last = sent
    assert digest_of(last) == digest_of(first)
    assert getattr(last, "replaces", None) == (digest_of(grown) if is_undone else None)


def test_an_array_that_is_saved_again_with_more_sends_only_those():
    path, bookmark = Path("a.json"), Bookmark()
    for count in (1, 2, 3):
        path.write_text(json.dumps(ROWS[:count]))
        assert [document.id for document in gained(path, bookmark)] == [str(count - 1)]


def test_a_fresh_table_s_last_row_waits_and_then_counts_whole():
    path, bookmark = Path("a.csv"), Bookmark()
    path.write_text("text\none\ntw")
    sent = gained(path, bookmark) + gained(path, bookmark, patient=True)
    path.write_text("text\none\ntwo\nthree")
    sent += gained(path, bookmark, patient=True) + gained(path, bookmark, patient=True)
    assert [document.text for document in sent] == ["one", "two"]
    os.utime(path, (0, time.time() - tailing.QUIET_SECONDS))
    sent += gained(path, bookmark, patient=True)
    assert [(type(d), d.text) for d in sent] == [(Document, t) for t in ("one", "two", "three")]


def test_a_finished_last_row_does_not_wait_for_a_slow_poll(tmp_path, settings, monkeypatch):
    for module in (polling, tailing):
        monkeypatch.setattr(module, "QUIET_SECONDS", 0.5)
    follower, path = Follower(settings), tmp_path / "a.csv"
    path.write_text("text\none\ntwo")
    with follower.following(path, every=timedelta(hours=1)):
        eventually(lambda: len(follower.records) == 2)
    assert [document.text for document in follower.records] == ["one", "two"]


@pytest.mark.usefixtures("no_wait")
def test_a_writer_that_flushes_in_mid_row_causes_no_corrections():
    path, bookmark, sent = Path("a.csv"), Bookmark(), []
    table = "text\n" + "".join(f"row number {n}\n" for n in range(40)).rstrip()
    for end in [5, *range(55, len(table), 50), None, None]:
        path.write_text(table[:end])
        sent += gained(path, bookmark, patient=True)
    assert [type(document) for document in sent] == [Document] * 40


@pytest.mark.usefixtures("no_wait")
def test_a_half_row_is_replaced_across_a_restart(tmp_path, settings):
    follower, path = Follower(settings), tmp_path / "a.csv"
    for content in ("text\none\ntw", "text\none\ntwo\nthree"):
        path.write_text(content)
        with follower.following(path):
            follower.await_polls()
    assert [document.text for document in follower.records] == ["one", "tw", "two", "three"]
    assert follower.records[2].replaces == digest_of(follower.records[1])


HALF = (
    "id,title,date,text\nr1,Log,2022-03-14,Tugs idle.\nr2,Log,2022-03-14,The pilot boarded at Gre"
)
REST = "at Sluice.\n"


def test_feeding_a_table_again_replaces_its_half_row(shell):
    for content in (HALF, HALF + REST, HALF + REST):
        (shell.folder / "a.csv").write_text(content)
        shell("feed", "a.csv", "--domain", "d")
    assert [match["sentence"] for match in shell.json("search", "pilot")] == [
        "The pilot boarded at Great Sluice."
    ]


def test_through_kafka_each_row_is_sent_once_and_a_half_is_replaced(shell, kafka_server, namespace):
    shell.write("streamterm.toml", '[[sources]]\nlocation = "a.csv"\ndomain = "d"\nevery = "100ms"')
    shell.env |= {"STREAMTERM_KAFKA": kafka_server.address, "STREAMTERM_NAMESPACE": namespace}
    shell.env["STREAMTERM_STORE"] = "sqlite:///counts.db"
    (shell.folder / "a.csv").write_text(HALF)
    os.utime(shell.folder / "a.csv", (0, 0))
    service = shell.service("run")
    service.logs("Counting documents")
    eventually(lambda: shell.json("status")[0]["documents"] == 2)
    with (shell.folder / "a.csv").open("a") as table:
        table.write(REST + "r3,Log,2022-03-15,The lock is shut.\n")
    eventually(lambda: shell.json("search", "Great Sluice") and shell.json("search", "lock"))
    service.stop()
    [status] = shell.json("status")
    assert (status["documents"], status["duplicates"]) == (3, 0)
