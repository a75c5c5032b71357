"""The mark of a replaced row keeps out its replays, but not a file that is put back."""

import json
from collections import Counter

import pytest

from streamterm.counting.batches import Arrival
from streamterm.counting.committer import Committer
from streamterm.counting.marks import marks_undone
from streamterm.counting.selection import Selection
from streamterm.maintenance.removal import remove
from streamterm.models.documents import Correction, Document, digest_of
from streamterm.models.rules import Removal
from tests.memory import START, Memory

HALF = Document(domain="news", text="The council met on Mon", time=START)
FULL = Correction(**dict(HALF) | {"text": "The council met at the quay."}, replaces=digest_of(HALF))
# The half, its correction, and the half again in a file that was put back, in the order of sending.
SENT = {"h": (HALF, 1), "f": (FULL, 2), "r": (HALF, 3)}


def texts_after(memory, batches):
    committer = Committer(memory.store, memory.settings)
    for batch in batches.split():
        committer.refresh()
        sent = [SENT[name] for name in batch]
        committer.count([Arrival.of(d, START.timestamp() + at) for d, at in sent], Counter(), {})
    return sorted(match.sentence for match in memory.search("council"))


@pytest.mark.parametrize("batches", ["h f", "hf", "f h", "h f hf", "h f h"])
def test_a_row_that_has_grown_replaces_its_half_in_any_order(batches):
    assert texts_after(Memory(), batches) == [FULL.text]


@pytest.mark.parametrize("batches", ["h f r", "hfr", "h f r h f r"])
def test_a_file_that_is_put_back_counts_again_and_outlasts_a_removal(batches):
    memory = Memory()
    assert texts_after(memory, batches) == [FULL.text, HALF.text]
    memory.add("Tugs idle.", source="Spam").forget(source="Spam")
    assert texts_after(memory, "") == [FULL.text, HALF.text]


@pytest.mark.parametrize(
    ("batches", "texts"), [("h f", [FULL.text]), ("f h", [FULL.text]), ("r", [HALF.text])]
)
def test_a_mark_that_has_no_time_is_harmless(batches, texts):
    memory, note = Memory(), json.dumps({"source": None, "url": None, "id": None})
    remove(memory.store, Removal(marked=True), {digest_of(HALF): note.encode()})
    assert texts_after(memory, batches) == texts
    assert marks_undone(memory.store, Selection(sources=["Spam"])) == ({}, 0)
