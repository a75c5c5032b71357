"""Which records are one document, and which are two."""

import pytest

from streamterm.search.originals import copies
from tests.memory import Memory
from tests.prose import prose

STORY, OTHER = prose(1, 8), prose(2, 8)
URL = "https://news.example/a"
FIRST = {"id": "7", "url": URL, "title": "Dam shut", "text": STORY, "source": "Bugle"}


def second_is(first, second):
    """What becomes of the second record. It is the same in one batch as in two."""
    found = set()
    for batches in ([[first, second]], [[first], [second]]):
        memory = Memory()
        for batch in batches:
            memory.add(*batch, id=None)
        kinds = [kind for kind in ("changed", "copies", "duplicates") if memory.tallies[kind]]
        found.add([*kinds, "new"][0])
        memory.add(first, second, id=None)
        assert sum(part.stored for part in memory.store.index()) == 1 + (found <= {"new", "copies"})
    (kind,) = found
    return kind


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        ({}, "duplicates"),
        ({"day": 9}, "duplicates"),
        ({"url": f"{URL}?utm_source=mail&fbclid=1"}, "duplicates"),
        ({"url": "http://www.news.example/a/", "id": "8"}, "duplicates"),
        ({"url": "https://news.example/moved"}, "duplicates"),
        ({"title": "Dam closed", "id": "8"}, "changed"),
        ({"text": f"{STORY} It reopens on Friday.", "day": 5}, "changed"),
        ({"text": OTHER}, "changed"),
        ({"text": OTHER, "title": "Dam reopens"}, "changed"),
        ({"text": OTHER, "day": 30}, "new"),
        ({"text": OTHER, "id": "8"}, "new"),
        ({"text": OTHER, "url": "https://news.example/b"}, "new"),
        ({"id": "8", "day": 30}, "new"),
        ({"source": "Gazette", "url": "https://gazette.example/a"}, "copies"),
        ({"source": "Gazette", "url": "https://gazette.example/a", "day": 3}, "new"),
    ],
)
def test_a_record_beside_an_article(change, kind):
    assert second_is(FIRST, FIRST | change) == kind


@pytest.mark.parametrize(
    ("first", "change", "kind"),
    [
        ({"url": URL, "text": "Thanks!"}, {"day": 0.001}, "new"),
        ({"url": URL, "title": "A thread", "text": STORY}, {"text": OTHER}, "new"),
        ({"url": URL, "title": "Only a headline"}, {"day": 5}, "duplicates"),
        ({"text": "My parcel never came"}, {}, "duplicates"),
        ({"text": "My parcel never came"}, {"day": 1}, "new"),
        ({"text": STORY}, {"day": 1}, "new"),
        ({"id": 1, "text": "A row of one export"}, {"text": "A row of another"}, "new"),
        ({"id": "x", "title": "Note", "text": "Draft"}, {"text": "Final"}, "changed"),
        (
            {"id": f"{URL}?cid=1", "url": f"{URL}?cid=1", "text": STORY},
            {"id": f"{URL}?cid=2", "url": f"{URL}?cid=2", "text": OTHER},
            "new",
        ),
    ],
)
def test_records_with_few_fields(first, change, kind):
    assert second_is(first, first | change) == kind


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        (
            "{} on Monday reported a quarterly loss that was wider than the forecasts of analysts. "
            "The company said that sales had held up, and kept its outlook for the year.",
            "Moorland Dairy",
            "Moorland Steel",
        ),
        (
            "{}气象台发布暴雨预警，预计未来六小时内部分地区将出现强降水，"
            "并伴有雷电和短时大风，请市民减少外出。",
            "桂林",
            "柳州",
        ),
        (
            "The river stood at {} metres this morning at the old bridge, and people who live near "
            "the lower meadows should move their animals and their cars to higher ground today.",
            "3.1",
            "4.7",
        ),
    ],
)
def test_a_template_filled_in_for_another_subject_is_no_copy(template, one, other):
    first = {"text": template.format(one), "source": "Wire"}
    assert second_is(first, {"text": template.format(other), "source": "Paper"}) == "new"
    assert second_is(first, first | {"source": "Paper"}) == "copies"


def test_a_story_that_returns_after_months_has_copies_of_its_own():
    memory = Memory()
    for day in (0, 60):
        memory.add(
            *({"source": source, "day": day + n / 2} for n, source in enumerate("abc")), text=STORY
        )
    memory.view.refresh()
    found = copies(memory.view, memory.view.reach(None, None), [], None)
    assert [(one.id, one.original_id) for one in found] == [
        ("5", "3"),
        ("4", "3"),
        ("2", "0"),
        ("1", "0"),
    ]
