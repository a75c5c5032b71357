from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamterm import Monitor
from streamterm.maintenance import compaction
from streamterm.models.parts import UNDATED
from streamterm.windows import scratch, segment_reader, sums
from tests.memory import START, Memory

PHRASES = ["harbor pilot", "Harbor Pilots", "cargo", "canal toll", "港口", "货轮码头", "貨輪"]
RECORDS = st.lists(
    st.fixed_dictionaries(
        {
            "domain": st.sampled_from(["a", "b", ["a", "c"]]),
            "day": st.sampled_from([0, 0, 6, 9, 9.5, 20]),
            "text": st.lists(st.sampled_from(PHRASES), min_size=1, max_size=3).map(", ".join),
        }
    ),
    min_size=1,
    max_size=25,
)


@settings(max_examples=30)
@given(RECORDS, st.randoms(use_true_random=False))
def test_any_batches_in_any_order_give_the_lists_of_a_cold_start(records, random):
    records = [record | {"id": number} for number, record in enumerate(records)]
    cold, warm = Memory().add(*records), Memory()
    random.shuffle(records)
    while records:
        size = random.randint(1, 8)
        warm.add(*records[:size])
        del records[:size]
        if random.random() < 0.3:
            warm.tend()
        warm.everything()
    assert warm.everything() == cold.everything()


def test_only_new_parts_are_read_unless_days_are_sparse(monkeypatch):
    monkeypatch.setattr("streamterm.lists.evidence._SPARSE_CHARACTERS", 1)
    memory = Memory().add("harbor", day=0).add("cargo", day=1)
    memory.top()
    before = memory.store.index()
    (new,) = set(memory.add("canal", day=2).store.index()) - set(before)
    read, asked = memory.store.read, []
    monkeypatch.setattr(memory.store, "read", lambda some: asked.extend(some) or read(some))
    assert set(memory.top()) == {"harbor", "cargo", "canal"}
    assert asked == [new.key("counters"), new.key("documents")]


def test_sparse_domains_are_read_together_for_the_overall_list(monkeypatch):
    memory = Memory().add(
        *({"title": f"The harbor {n}", "domain": f"d{n % 100}", "day": n / 100} for n in range(400))
    )
    read, reads = memory.store.read, []
    monkeypatch.setattr(memory.store, "read", lambda some: reads.append(some) or read(some))
    memory.rising("*")
    assert 0 < len(reads) < 30


def test_a_query_begins_again_if_parts_are_merged_under_it(monkeypatch):
    memory = Memory().add("harbor").add("cargo")
    read = memory.store.read

    def merge_first(keys):
        monkeypatch.undo()
        memory.restarted().tend()
        return read(keys)

    for ask in (lambda: set(memory.top()), lambda: {m.sentence for m in memory.search("cargo")}):
        memory.add("harbor")
        monkeypatch.setattr(memory.store, "read", merge_first)
        assert "cargo" in ask()
        assert len(memory.store.index()) == 1


def test_sums_on_disk_give_the_lists_of_sums_in_memory(monkeypatch):
    texts = [
        ", ".join(f"zorp{(n * k) % 97}x {PHRASES[k % 4]}" for k in range(9)) for n in range(90)
    ]
    batches = [[{"text": t, "day": n / 3, "source": t} for t in texts[n::30]] for n in range(30)]
    plain = Memory().add(*(record for batch in batches for record in batch)).everything()
    monkeypatch.setattr(sums, "ROWS_AT_ONCE", 300)
    monkeypatch.setattr(segment_reader, "_ROWS_AT_ONCE", 100)
    monkeypatch.setattr(scratch, "MEMORY_BYTES", 500)
    memory = Memory()
    for number, batch in enumerate(batches):
        memory.add(*batch)
        if number % 4 == 0 or number > 26:
            memory.everything()
    assert memory.everything() == plain
    assert memory.scorer._windows["top"]._sums._runs[0]._arena._file


def test_windows_end_with_the_newest_hour_of_any_domain():
    memory = Memory().add("harbor", day=0).add("cargo", day=3).add("wheat", day=7, domain="farms")
    (found,) = memory.top_lists("news")
    assert (found.end, found.documents) == (START + timedelta(days=7, hours=1), 1)
    assert set(memory.top(window=None)) == {"harbor", "cargo"}
    assert set(memory.top(at=START + timedelta(days=3))) == {"harbor"}


def test_undated_documents_are_in_every_top_window_and_never_rise():
    memory = Memory().add("harbor", time="undated")
    assert memory.top_lists()[0].end is None
    memory.add("cargo", day=100)
    assert set(memory.top(window=timedelta(hours=1))) == {"harbor", "cargo"}
    assert memory.rising_lists("news")[0].documents == 1


def test_a_window_keeps_nothing_of_what_has_left_it():
    memory = Memory()
    for week in range(12):
        memory.add(", ".join(f"zorp{week}x{n}" for n in range(10)), day=20 * week)
        assert len(memory.top()) == 10
    assert len(memory.scorer._windows["top"]._sums) == 10 + 1  # and the totals
    assert len(memory.scorer.reader._fetched) == 1


@pytest.mark.parametrize(("unwritten_days", "left"), [(29, 4), (31, 2)])
def test_a_bucket_goes_only_when_it_is_both_old_and_long_unwritten(unwritten_days, left):
    memory = (
        Memory(retention="30d")
        .add({"text": "harbor", "id": "old"})
        .add("cargo", day=20)
        .add("canal", day=40)
    )
    memory.add("pilot", time="undated")
    written = max(part.written_at for part in memory.store.index())
    memory.tend(written + unwritten_days * 86400)
    hours = [bucket.hour for bucket in memory.store.index()]
    assert len(hours) == left and (UNDATED in hours) == (unwritten_days < 30)
    assert ("harbor" in memory.top(window=None)) == (left == 4)
    assert memory.add({"text": "harbor", "id": "old"}).counts("words")["harbor"] == 1


def test_merging_keeps_the_sums_and_leaves_full_parts_alone(monkeypatch):
    memory = Memory().add(", ".join(f"zorp{n}x" for n in range(500)))
    memory.add("harbor").add("harbor pilot")
    before = memory.everything()
    monkeypatch.setattr(compaction, "FULL_CHARACTERS", 600)
    assert sorted(part.stored for part in memory.tend().store.index()) == [1, 2]
    assert memory.restarted().everything() == before


def test_a_blocklist_that_is_briefly_missing_stays_in_force(tmp_path, caplog):
    (path := tmp_path / "blocked.txt").write_text("harbor")
    memory = Memory(blocklist=path).add("harbor, cargo")
    assert set(memory.top()) == {"cargo"}
    path.unlink()
    assert set(memory.top()) == set(memory.top()) == {"cargo"}
    assert len(caplog.records) == 1


def test_a_reset_expires_nothing_and_feeding_again_restores_the_totals():
    shared = [
        {"domain": ["a", "b"], "text": text, "time": "2024-05-01"} for text in ("tug", "quay")
    ]
    with Monitor() as monitor:
        monitor.add([*shared, {"domain": "b", "text": "barge", "time": "2020-01-01"}])
    for domain in "ab":
        with Monitor(retention="1ms") as monitor:
            monitor.reset(domain)
            assert monitor.status().domains == ({"b": 3} if domain == "a" else {"a": 2})
        with Monitor() as monitor:
            monitor.add(shared)
            assert monitor.rising(overall=True)[0].documents == 2
            assert monitor.status().documents == (3 if domain == "a" else 2)
