import pytest
from opencc import OpenCC

from tests.memory import Memory

WIRE = (
    "A dredger began clearing the northern channel on Monday after silt left three freighters "
    "waiting outside the breakwater. The port expects the work to last a fortnight.\n"
    "Fishing boats may use the southern entrance meanwhile, although pilots warn that its "
    "current runs hard at spring tides. The cost will be shared with the county."
)
CHINESE_WIRE = (
    "北航道清淤工程周一开工，此前三艘货轮因淤泥滞留在防波堤外。港务部门预计工程持续两周。\n"
    "渔船可以暂时改走南侧入口，不过引航员提醒，大潮期间那里水流湍急。工程费用将由港口和县里分担。"
)


@pytest.mark.parametrize(("wire", "term"), [(WIRE, "dredger"), (CHINESE_WIRE, "货轮")])
@pytest.mark.parametrize("together", [True, False])
def test_ten_outlets_with_one_wire_story_are_one_document(wire, term, together):
    copies = [
        {
            "title": f"Port news {n}",
            "text": f"{wire[: -n - 1]} ({n})",
            "source": f"outlet {n}",
            "day": n / 9,
        }
        for n in range(10)
    ]
    memory = Memory()
    for batch in [copies] if together else [[copy] for copy in copies]:
        memory.add(*batch)
    (standing,) = memory.explain(term).domains
    assert (standing.documents, standing.copies, memory.tallies["copies"]) == (1, 9, 9)
    assert memory.top_lists()[0].documents == 1


def test_a_copy_in_another_domain_counts_there_and_once_overall():
    memory = Memory().add(WIRE).add(f"{WIRE} More follows.", domain="shipping")
    assert [found.documents for found in memory.rising_lists("news", "shipping", "*")] == [
        1,
        1,
        1,
    ]


@pytest.mark.parametrize("more", ["", " {0} Nobody at the {0} office would say why. {0} Again."])
def test_short_items_above_one_long_footer_are_not_copies(more):
    items = ["Wheat prices fell.", "A turbine was raised.", "The canal froze."]
    items = [item + more.format(item[::-1]) for item in items]
    memory = Memory().add(*(f"{item}\n{WIRE}" for item in items), source="digest")
    words = memory.counts("words")
    assert (words["wheat"], words["turbine"], words["canal"], words["dredger"]) == (1, 1, 1, 1)


@pytest.mark.parametrize(
    "copy",
    [
        CHINESE_WIRE.replace("，", ", ").replace("。", ". "),
        OpenCC("s2t").convert(CHINESE_WIRE),
        f"{CHINESE_WIRE}\n更多内容尽在海风新闻，每天为你讲述港口故事。",
    ],
)
def test_punctuation_script_and_a_footer_do_not_hide_a_copy(copy):
    assert Memory().add(CHINESE_WIRE, source="a").add(copy, source="b").tallies["copies"] == 1


def test_a_long_headline_alone_can_be_a_copy():
    title = "Dredger begins clearing the northern channel after silt strands three freighters"
    assert Memory().add(*({"title": title, "source": s} for s in "abc")).tallies["copies"] == 2


def test_a_source_s_paywall_notice_or_form_does_not_make_copies():
    titles = ["Wheat prices fall", "Turbine raised", "Canal freezes"]
    memory = Memory().add(*({"title": title, "text": WIRE} for title in titles), source="paper")
    forms = [{"title": name, "text": f"{name}: {WIRE[:160]}"} for name in ("Tanker", "Orchard")]
    words = memory.add(*forms, source="notices").counts("words")
    assert memory.tallies["documents"] == 5
    assert (words["turbine"], words["orchard"], words["county"]) == (1, 2, 1)


def test_title_endings_opening_sentences_and_timed_lines_are_learnt():
    items = [
        {
            "title": f"The {topic} - Bugle",
            "text": f"Welcome to the gazette. The {topic} is there.\nSet at {n}:15 by the guild",
        }
        for n, topic in enumerate(["wheat", "turbine", "canal"])
    ]
    words = Memory().add(*items, source="bugle").counts("words")
    assert (words["bugle"], words["gazette"], words["guild"], words["canal"]) == (1, 1, 1, 2)


def test_a_document_counts_on_arrival_without_a_usable_time():
    memory = Memory().add("harbor", time=None).add("cargo", time=0).add("canal", time="2999-01-01")
    assert (
        memory.tallies["on_arrival"] == 3 and len({part.hour for part in memory.store.index()}) <= 2
    )


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("据港务局网站消息，3月5日，", "记者5日从港务局获悉，"),
        ("2024年3月5日，青岛港务局通报，", "3月5日，山东青岛港务局通报，"),
        ("耗资1,200.0万元的", "耗资1200万元的"),
    ],
)
def test_a_credit_or_a_fuller_date_does_not_hide_a_copy(one, other):
    for first, second in ((one, other), (other, one)):
        memory = Memory().add(first + CHINESE_WIRE, source="a")
        assert memory.add(second + CHINESE_WIRE, source="b").tallies["copies"] == 1


def test_a_batch_of_copies_takes_no_more_look_ups_than_one_copy(monkeypatch):
    memory, calls = Memory().add(WIRE, source="first"), []
    lookup = memory.store.lookup
    monkeypatch.setattr(memory.store, "lookup", lambda keys: calls.append(1) or lookup(keys))
    memory.add(*({"text": f"{WIRE} ({n})", "source": str(n), "day": n / 9} for n in range(18)))
    assert memory.tallies["copies"] == 18 and len(calls) <= 3


def test_a_notice_that_is_issued_again_counts_its_terms_again():
    notice = "Gale warning for the estuary. Stay in port."
    memory = Memory().add(*({"text": notice, "day": 30 * n} for n in range(4)), source="Coastguard")
    assert memory.counts("terms")["estuary"] == 4
