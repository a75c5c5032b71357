from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamterm import Monitor
from streamterm.query import scorer as scorer_module
from streamterm.query.scorer import Scorer
from streamterm.store import compaction as upkeep
from streamterm.store.compaction import Compactor
from streamterm.store.protocol import UNDATED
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


def everything(scorer):
    scorer.refresh()
    return scorer.top(), scorer.top(method="flr"), scorer.rising([*scorer.domains(), "*"])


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
            Compactor(warm.store, None).run(0, thorough=True)
        everything(warm.scorer)
    assert everything(warm.scorer) == everything(cold.scorer)


def test_only_changed_buckets_are_read(monkeypatch):
    memory = Memory().add("harbor", day=0).add("cargo", day=1)
    memory.top()
    read, asked = memory.store.read, []
    monkeypatch.setattr(memory.store, "read", lambda some: asked.extend(some) or read(some))
    assert not memory._scorer.refresh()
    assert set(memory.add("canal", day=1).top()) == {"harbor", "cargo", "canal"}
    assert [bucket.hour * 3600 for bucket in asked] == [(START + timedelta(1)).timestamp()]


def test_windows_end_with_the_newest_hour_of_any_domain():
    memory = Memory().add("harbor", day=0).add("cargo", day=3).add("wheat", day=7, domain="farms")
    (found,) = memory.scorer.top(["news"])
    assert (found.end, found.documents) == (START + timedelta(days=7, hours=1), 1)
    assert set(memory.top(window=None)) == {"harbor", "cargo"}
    assert set(memory.top(at=START + timedelta(days=3))) == {"harbor"}


def test_undated_documents_are_in_every_top_window_and_never_rise():
    memory = Memory().add("harbor", time="undated")
    assert memory.scorer.top()[0].end is None
    memory.add("cargo", day=100)
    assert set(memory.top(window=timedelta(hours=1))) == {"harbor", "cargo"}
    assert memory.scorer.rising()[0].documents == 1


def test_a_vocabulary_that_has_doubled_is_shed(monkeypatch):
    monkeypatch.setattr(scorer_module, "FEW_KEYS", 5)
    memory, sizes = Memory(), []
    for week in range(30):
        memory.add(", ".join(f"zorp{week}x{n}" for n in range(10)), day=20 * week)
        assert len(memory.top()) == 10
        sizes.append(len(memory.scorer.windows.vocabulary))
    assert max(sizes) < 80


@pytest.mark.parametrize(("unwritten_days", "left"), [(29, 4), (31, 3)])
def test_a_bucket_goes_only_when_it_is_both_old_and_long_unwritten(unwritten_days, left):
    memory = Memory().add({"text": "harbor", "id": "old"}).add("cargo", day=20).add("canal", day=40)
    memory.add("pilot", time="undated")
    written = max(info.written_at for info in memory.store.index().values())
    Compactor(memory.store, timedelta(days=30)).run(written + unwritten_days * 86400)
    hours = [bucket.hour for bucket in memory.store.index()]
    assert len(hours) == left and UNDATED in hours
    assert ("harbor" in memory.top(window=None)) == (left == 4)
    assert memory.add({"text": "harbor", "id": "old"}).counts("words")["harbor"] == 1


def test_merging_keeps_the_sums_and_leaves_full_parts_alone(monkeypatch):
    memory = Memory().add(", ".join(f"zorp{n}x" for n in range(500)))
    memory.add("harbor").add("harbor pilot")
    before = everything(Scorer(memory.store, memory.settings))
    monkeypatch.setattr(upkeep, "FULL_PART_BYTES", 600)
    Compactor(memory.store, None).run(0, thorough=True)
    assert [info.parts for info in memory.store.index().values()] == [2]
    assert everything(Scorer(memory.store, memory.settings)) == before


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
