"""A document with nothing to count is still a document, and stops no query."""

from datetime import UTC, datetime, timedelta

import pytest

from streamterm import Monitor
from tests.memory import Memory

WORDLESS = ["Why not?", "😀", "https://t.example/abc", "我们也是。", "42"]
START = datetime(2024, 4, 1, tzinfo=UTC)


@pytest.mark.parametrize("text", WORDLESS)
def test_a_store_of_such_documents_answers_everything(text):
    records = [
        {"domain": domain, "text": text, "id": f"{n}", "time": str(START + timedelta(n))}
        for n in range(14)
        for domain in "ab"
    ]
    with Monitor(timezone="UTC") as monitor:
        assert monitor.add(records)["documents"] == 28
        for method in ("blend", "flr", "ranksum"):
            assert not monitor.top("a", method=method, window=None, moves=True)[0].terms
        assert not monitor.top("a", words=True)[0].terms
        assert not monitor.rising(overall=True, at="2024-04-13")[0].terms
        assert not monitor.brief().new and not monitor.counts("a")
        assert monitor.explain("dredger").documents == 0 and not monitor.search("dredger")
        assert not list(monitor.replay("2024-04-12", "2024-04-14"))
        assert not monitor.extract(text)
        assert monitor.recount() == 28


def test_a_running_scorer_takes_one_in_its_stride():
    memory = Memory().add("The dredger is idle.")
    for number, text in enumerate(WORDLESS * 2, 2):
        memory.everything()
        (top,) = memory.add(text, day=number / 24).top_lists()
        assert (top.documents, top.terms[0].term) == (number, "dredger")
