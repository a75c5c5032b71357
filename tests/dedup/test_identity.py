"""Which records are one document, and which are two."""

from random import Random

import pytest

from streamterm.maintenance import upkeep
from streamterm.models.parts import State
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
        ({"url": f"{URL}#top", "id": "8"}, "duplicates"),
        ({"text": STORY.replace("The", "Our", 1), "day": 0.1}, "changed"),
        ({"title": "Reservoir closed", "url": "https://news.example/b"}, "changed"),
        ({"title": "Dam closed", "url": f"{URL}b", "text": f"{STORY} More.", "day": 1}, "changed"),
        ({"text": OTHER}, "new"),
        ({"text": OTHER, "title": "Dam reopens"}, "new"),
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
        ({"id": "x", "title": "Note", "text": "Draft"}, {"text": "Final"}, "new"),
        (
            {"id": "x", "text": "The bridge is shut."},
            {"text": "The bridge is now shut."},
            "changed",
        ),
        ({"id": "x", "url": URL, "title": "Dam shut"}, {"title": "Reservoir closed"}, "new"),
        ({"id": "x", "url": URL, "title": "Dam shut"}, {"title": "Tugs idle", "day": 0.1}, "new"),
        ({"id": "x", "url": URL, "title": STORY, "text": "Goal!"}, {"text": "Half time."}, "new"),
        ({"url": URL, "title": "Thread", "text": "My reply 1"}, {"text": "My reply 2"}, "new"),
        ({"url": f"{URL}?eid=1", "title": "Open day"}, {"url": f"{URL}?eid=2"}, "new"),
        ({"url": URL, "title": "Open day"}, {"url": f"{URL}?eid=2"}, "new"),
        ({"url": URL, "title": "Open day"}, {"url": f"{URL}?xclid=2#top"}, "duplicates"),
        (FIRST | {"id": "none"}, {"title": "Tugs idle", "url": f"{URL}b"}, "new"),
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


FORM = (
    "The river at {} stood at {} metres at noon, after {} hours of rain, and people who live near "
    "the lower meadows should move their animals and their cars to higher ground today."
)


@pytest.mark.parametrize(
    ("id", "values", "day", "kind"),
    [
        ("x", ("Arden", 4, 9), 0.1, "changed"),
        ("x", ("Arden", 4, 9), 1, "changed"),
        ("x", ("Arden", 4, 7), 1, "new"),
        (None, ("Arden", 4, 9), 0.1, "changed"),
        (None, ("Brill", 3, 9), 0.1, "new"),
    ],
)
def test_a_correction_or_a_form_that_is_filled_in_again(id, values, day, kind):
    first = {"id": id, "url": URL, "title": "Flood warning", "text": FORM.format("Arden", 3, 9)}
    assert second_is(first, first | {"text": FORM.format(*values), "day": day}) == kind


@pytest.mark.parametrize(
    ("title", "kind"),
    [
        ("Arden dam closed after leak", "changed"),
        ("Brill dam shut after leak", "new"),
        ("Tugs idle", "new"),
    ],
)
@pytest.mark.parametrize("has_id", [False, True])
def test_a_link_that_is_made_of_the_headline(title, kind, has_id):
    def record(title):
        url = f"https://news.example/2024/{title.lower().replace(' ', '-')}"
        return {"id": url if has_id else None, "url": url, "title": title, "text": STORY}

    assert second_is(record("Arden dam shut after leak"), record(title)) == kind


INTRODUCTION = prose(0, 7)
CHINESE = (
    "本通报由市水务局每日早间发布，供沿河居民和种植户参考，数据来自各水文站的自动监测设备。" * 2
)


@pytest.mark.parametrize("id", ["x", None])
@pytest.mark.parametrize("hours", [0, 1, 24])
@pytest.mark.parametrize(
    "form",
    [
        INTRODUCTION + " The level was {} cm, the flow {} litres and the rain {} mm.",
        "The level was {} cm, the flow {} litres and the rain {} mm. " + INTRODUCTION,
        CHINESE + "今日水位{}厘米，流量{}立方米，降水{}毫米。",
    ],
    ids=["last", "first", "chinese"],
)
def test_every_report_of_figures_is_stored_once(id, hours, form):
    reports = [
        {"id": id, "text": form.format(10 + n, 200 + n, 30 + n), "day": n * hours / 24}
        for n in range(6)
    ]
    again = [
        report | {"text": f"{report['text']} End", "day": 0.01 + report["day"]}
        for report in reports
    ]
    memory = Memory().add(*reports, *again, url=URL, title="Bulletin")
    assert sum(part.stored for part in memory.store.index()) == memory.tallies["changed"] == 6


@pytest.mark.parametrize("change", [{"day": 9}, {"url": f"{URL}b", "title": "More"}, {"id": "8"}])
def test_a_figure_in_an_article_may_always_be_corrected(change):
    text = prose(1, 20) + " It cost {} million."
    first = FIRST | {"text": text.format(12)}
    assert second_is(first, first | change | {"text": text.format(15)}) == "changed"


@pytest.mark.parametrize("posts_shown", [slice(None), slice(None, None, -1), slice(-5, None)])
@pytest.mark.parametrize("id", ["live", None])
def test_every_post_of_a_growing_page_is_found_until_it_is_forgotten(posts_shown, id):
    posts = [prose(n, 9) for n in range(12)]
    pages = [{"text": "\n".join(posts[: n + 1][posts_shown]), "day": n / 24} for n in range(12)]
    memory = Memory().add(*pages[:11], id=id, url=URL, title="Live")
    assert all(memory.search(post[:50].rpartition(" ")[0]) for post in posts[:11])
    assert memory.forget(url=URL) == 11
    assert memory.restarted().add(*pages, id=id, url=URL, title="Live").tallies == {"forgotten": 12}


@pytest.mark.parametrize(
    "change",
    [
        {"id": "8", "title": "Tugs idle", "day": 0.1},
        {"url": f"{URL}b", "title": "Tugs idle", "day": 1},
        {"title": "Briefing of 2 April", "day": 1},
    ],
)
def test_the_parts_of_a_series_may_have_one_blurb(change):
    first = FIRST | {"title": "Briefing of 1 April", "text": prose(1, 2)}
    assert second_is(first, first | change) == "new"


@pytest.mark.parametrize(
    ("first", "change", "kind"),
    [
        ({"url": f"{URL}/4711"}, {}, "changed"),
        ({"url": f"{URL}/4711"}, {"day": 1}, "changed"),
        ({"url": URL, "id": "x"}, {"day": 0.1}, "changed"),
        ({"url": URL}, {"day": 0.1}, "new"),
        ({"url": URL, "id": "x"}, {"id": "y"}, "new"),
    ],
)
def test_another_name_is_a_correction_only_if_more_than_a_shared_link_agrees(first, change, kind):
    title = "今天夜间到明天白天{}将有强降水并伴有雷电和短时大风"
    first = first | {"title": title.format("桂林"), "source": "Bugle"}
    assert second_is(first, first | change | {"title": title.format("柳州")}) == kind


def chinese(seed, sentences):
    return "".join(map(chr, Random(seed).choices(range(0x4E00, 0x5E00), k=15 * sentences)))


def edits(posts):
    """Each post with another start, middle or end, an hour later."""
    for n, post in enumerate(posts):
        text, middle = post["text"], len(post["text"]) // 2
        edited = [f"so {text}", f"{text[:middle]}o{text[middle + 1 :]}!", f"{text} more"][n % 3]
        yield post | {"text": edited, "day": post["day"] + 1 / 24}


@pytest.mark.parametrize("fields", [{"id": "live"}, {"id": None}, {"id": URL}])
@pytest.mark.parametrize("write", [prose, chinese])
@pytest.mark.parametrize("sentences", [2, 9])
def test_each_post_at_one_link_counts_once_until_it_is_forgotten(fields, write, sentences):
    page = fields | {"url": URL, "title": "Live"}
    posts = [page | {"text": write(n, sentences), "day": n / 9} for n in range(30)]
    memory = Memory().add(*posts[:9]).add(*posts[9:29], *edits(posts[:29]))
    assert memory.tallies == {"documents": 29, "duplicates": 29, "changed": 29}
    assert memory.forget(url=URL) == 29
    tallies = memory.restarted().add(*posts, *edits(posts[:29])).tallies
    assert tallies == {"documents": 1, "forgotten": 58}
    memory.add("Tugs idle.", source="Spam").forget(source="Spam")
    assert [part.stored for part in memory.store.index()] == [1]


@pytest.mark.parametrize("fields", [{"id": None}, {"id": "0"}, {}])
def test_an_edit_is_known_after_a_busy_day_is_summarised(fields, monkeypatch):
    monkeypatch.setattr(upkeep, "BUSY_DAY", 5)
    posts = [
        {"id": f"a{n}", "url": f"{URL}{n}", "title": "Dam", "text": prose(n), "day": 0} | fields
        for n in range(9)
    ]
    memory = Memory().add(*posts).add("Tugs idle.", day=3).tend()
    assert State.TRIMMED in {part.state for part in memory.store.index()}
    again = [*posts, *edits(posts), *(post | {"id": "b", "title": "Weir"} for post in posts)]
    assert memory.restarted().add(*again).tallies == {"duplicates": 27, "changed": 18}


@pytest.mark.parametrize("footer", [prose(0, 11), prose(0, 30)], ids=["long", "longer"])
def test_new_text_above_the_same_footer_is_new(footer):
    first = {"id": "x", "url": URL, "text": f"{prose(1, 4)}\n{footer}"}
    assert second_is(first, first | {"text": f"{prose(2, 4)}\n{footer}", "day": 1}) == "new"


def test_later_posts_are_known_when_the_first_has_expired():
    posts = [{"id": "live", "text": prose(n), "day": 20 * n} for n in range(3)]
    memory = Memory(retention="30d").add(*posts).tend(now=2e10)
    assert sum(part.stored for part in memory.store.index()) == 2
    assert memory.restarted().add(*edits(posts[1:])).tallies["changed"] == 2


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


def test_long_notices_for_other_places_with_ids_of_their_own_are_all_stored():
    random, memory = Random(3), Memory()

    def characters(number):
        return "".join(chr(random.randrange(0x4E00, 0x6000)) for _ in range(number))

    opening, advice = characters(14), characters(90)
    for number in range(200):
        text = f"{opening}{chr(0x6100 + number)}州{advice}。"
        memory.add({"id": f"n{number}", "text": text}, url=URL, title="预警")
    assert sum(part.stored for part in memory.store.index()) == 200
