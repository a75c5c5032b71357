"""A busy store, in small: its lists are nearly the exact ones, and it says that they are not."""

import sqlite3
from datetime import timedelta
from pathlib import Path
from random import Random

import numpy as np
import pytest

from streamterm.maintenance import pruning, upkeep
from streamterm.models.parts import COUNTERS, State
from streamterm.store.bloom import Filter
from streamterm.store.sqlite import SqliteStore
from tests.memory import START, Memory
from tests.prose import word

DAYS, A_DAY = 9, 150


def article(random, domain, day):
    def noun():
        return word(Random(f"{domain}{int(random.paretovariate(0.5))}"))

    sentences = (f"The {noun()} is by the {word(random, 5)} {noun()}." for _ in range(5))
    return {"domain": domain, "day": day, "title": noun(), "text": " ".join(sentences)}


def stream():
    random = Random(1)
    records = [article(random, "ab"[n % 2], n / A_DAY) for n in range(DAYS * A_DAY)]
    records += [article(random, "quiet", n / 3) for n in range(DAYS * 3)]
    for day in range(DAYS):  # too rare to be kept on any day, until the last
        for record in records[day * A_DAY :: 2][: 4 if day == DAYS - 1 else 2]:
            record["title"] = "Lichen"
    for record in records[(DAYS - 1) * A_DAY + 20 : DAYS * A_DAY : 14]:
        record["title"] = "Kestrel Bridge"
    records[5]["text"] += " A quoll."
    return [record | {"id": n} for n, record in enumerate(records)]


@pytest.fixture(scope="module")
def exact():
    return Memory().add(*stream())


@pytest.fixture
def busy(exact, monkeypatch):
    for name, value in {
        "CHARACTERISTIC": 60,
        "WORDS": 60,
        "RISING": 15,
        "QUIET_DOCUMENTS": 10,
    }.items():
        monkeypatch.setattr(pruning, name, value)
    monkeypatch.setattr(upkeep, "BUSY_DAY", 100)
    monkeypatch.setattr(upkeep, "UNSUMMARISED", 40)
    store = SqliteStore(Path(":memory:"), "test", create=True)
    sqlite3.Connection.backup(exact.store._connection, store._connection)
    return Memory(store).tend()


def states(memory):
    return {State(part.state) for part in memory.store.index()}


@pytest.mark.parametrize("end", [DAYS, DAYS - 0.3, DAYS - 1.52])
def test_top_lists_agree_and_their_counts_are_right(exact, busy, end):
    assert states(busy) == {State.SUMMARY, State.SUMMARISED, State.TRIMMED}
    options = {"at": START + timedelta(end), "limit": 12}
    for whole, found in zip(exact.top_lists(**options), busy.top_lists(**options), strict=True):
        assert found.approximate and "approximate" in found.note and not whole.approximate
        assert found.documents == whole.documents
        counts = [{e.term: (e.count, e.documents) for e in one.terms} for one in (whole, found)]
        assert len(counts[0].items() & counts[1].items()) == len(counts[0].keys() & counts[1]) >= 11


def test_the_same_stories_rise_and_none_because_its_past_was_pruned(exact, busy):
    for memory in (exact, busy):
        for domain in ("a", "*"):
            found = memory.rising(domain)
            assert found["Kestrel Bridge"].documents == 10 and "Lichen" not in found
    assert busy.rising("*").keys() <= exact.rising("*").keys()


@pytest.mark.parametrize("term", ["quoll", "Lichen", "Kestrel Bridge"])
def test_search_and_explain_stay_exact(exact, busy, term):
    assert busy.search(term) == exact.search(term)
    whole, found = exact.explain(term), busy.explain(term)
    assert (found.documents, found.history) == (whole.documents, whole.history)
    assert [(s.domain, s.count, s.documents) for s in found.domains] == [
        (s.domain, s.count, s.documents) for s in whole.domains
    ]


def test_late_documents_count_and_a_day_is_made_again_from_its_documents(exact, busy):
    before = busy.explain("Lichen").domains[0].count
    for number in range(6):
        busy.add(*(f"Lichen, late{number}x{n}" for n in range(10)), domain="a", day=2.5).tend()
        assert busy.explain("Lichen").domains[0].count == before + 10 * (number + 1)
    assert busy.top("a", window=None)["Lichen"].count == before + 60
    assert sum(p.stored for p in busy.store.index() if p.state == State.COUNTED) == 20


def test_forget_reaches_summaries_and_a_day_that_is_no_longer_busy_is_exact_again(busy):
    records = stream()
    gone = [r for r in records if r["title"] == "Kestrel Bridge" or (r["day"] < 1 and r["id"] % 2)]
    assert busy.forget(id=[str(record["id"]) for record in gone]) == len(gone)
    assert "Kestrel Bridge" not in busy.rising("a") | busy.top("a")
    options = {"at": START + timedelta(1), "limit": 30}
    never = Memory().add(*(record for record in records if record not in gone))
    assert busy.top_lists(**options) == never.top_lists(**options)


def test_pruned_documents_are_still_known_and_expire_with_their_summary(busy):
    assert busy.add(*stream()).tallies["documents"] == 0
    expiring = Memory(busy.store, retention="2d").tend(2e9)
    assert len({part.day for part in expiring.store.index()}) == 2
    keys = {key for (key,) in expiring.store._run("SELECT key FROM $blobs")}
    assert keys == {part.key(name) for part in expiring.store.index() for name in part.blobs}


def test_the_undated_bucket_is_summarised_but_keeps_its_counters(monkeypatch):
    monkeypatch.setattr(upkeep, "BUSY_UNDATED", 100)
    memory = Memory().add(*stream()[:200], time="undated")
    whole = memory.top("a", limit=5)
    assert states(memory.tend()) == {State.SUMMARY, State.SUMMARISED}
    assert list(memory.top("a", limit=5)) == list(whole) and memory.top_lists()[0].approximate


@pytest.mark.parametrize("blob", ["keys", "day", "tail", COUNTERS])
def test_a_flipped_bit_is_named_and_mended(exact, busy, blob, caplog):
    memory = Memory().add(*stream()[:300]) if blob == COUNTERS else busy
    before = memory.restarted().everything()
    part = max(
        (p for p in memory.store.index() if blob in p.blobs), key=lambda p: (p.day % 2, p.hour)
    )
    data = bytearray(memory.store.read([part.key(blob)])[part.key(blob)])
    data[len(data) // 2] ^= 1
    memory.store._run("UPDATE $blobs SET value = ? WHERE key = ?", bytes(data), part.key(blob))
    assert all(found.documents for found in memory.everything()[0])
    assert part.bucket in caplog.text
    assert part not in memory.tend().store.index()
    assert [[e.term for e in one.terms[:5]] for one in memory.everything()[0]] == [
        [e.term for e in one.terms[:5]] for one in before[0]
    ]


@pytest.mark.parametrize("most_entries", [10**6, 3000])
def test_a_filter_never_answers_too_little(most_entries):
    random = np.random.default_rng(1)
    hashes, unseen = random.integers(2**64, size=(2, 5000), dtype=np.uint64)
    counts = random.zipf(2, 5000)
    bounds = Filter.sized_for(counts, 1, most_entries, 9)
    bounds.add(hashes, counts)
    assert (bounds.at_most(hashes) >= counts).all()
    assert bounds.at_most(unseen).mean() < (0.05 if most_entries > 5000 else 4.1)
