from random import Random

import pytest

from tests.memory import Memory
from tests.prose import prose

TOPICS = [
    "harbour",
    "cargo",
    "tanker",
    "canal",
    "pilot",
    "wheat",
    "barley",
    "tractor",
    "orchard",
    "turbine",
    "cable",
    "ledger",
]


def routine(memory, days, per_day=20, **shared):
    for day in days:
        random = Random(day)
        texts = [", ".join(random.sample(TOPICS, 3)) for _ in range(per_day)]
        memory.add(
            *({"title": text.partition(",")[0], "text": text} for text in texts), day=day, **shared
        )
    return memory


def story(title, text, number=8):
    return [{"title": title, "text": f"{text}, {n}"} for n in range(number)]


@pytest.fixture
def memory():
    return routine(Memory(), range(15))


def test_a_story_takes_one_line_with_its_terms_and_headlines_under_it(memory):
    memory.add(
        *story("Ash cloud", "Ash cloud, volcano, lava flow"), day=14, url="https://a.example"
    )
    memory.add(*story("Rail strike", "Rail strike, picket", 5), day=14)
    found = memory.rising()
    assert list(found) == ["Ash cloud", "Rail strike"]
    ash = found["Ash cloud"]
    assert {"volcano", "lava flow"} <= set(ash.related)
    assert (ash.documents, round(ash.expected)) == (8, 0)
    assert [(h.title, h.url) for h in ash.headlines] == [("Ash cloud", "https://a.example")] * 3


def test_stories_that_share_only_a_word_stay_apart(memory):
    memory.add(*story("Rail strike", "picket"), *story("Lightning strike", "storm"), day=14)
    assert set(memory.rising()) == {"Rail strike", "Lightning strike"}


def test_a_new_chinese_word_rises_whole(memory):
    memory.add(*story("多地试行碳普惠", "市民通过碳普惠换车票"), day=14)
    (entry,) = memory.rising().values()
    assert "碳普惠" in entry.term and "普惠" not in entry.related


def test_documents_without_titles_rise_too():
    memory = Memory()
    for day in range(15):
        memory.add(*TOPICS, day=day)
    assert list(memory.add(*["volcano"] * 9, day=14).rising()) == ["volcano"]


def test_a_strong_rise_needs_no_headline(memory):
    assert list(memory.add(*story("", "volcano"), day=14).rising()) == ["volcano"]


def test_a_weekly_habit_does_not_rise(memory):
    for day in (0, 7, 14):
        memory.add(*story("Lottery draw", "Lottery draw", 12), day=day)
    assert memory.rising() == {}


def test_a_jump_in_volume_does_not_rise(memory):
    assert routine(memory, [14], per_day=400).rising() == {}


def test_a_new_source_s_boilerplate_does_not_rise(memory):
    footer = "Seawire Syndicate is a member of the Coastal Press Guild."
    texts = [f"The {topic} is there.\n{footer}" for topic in TOPICS]
    appended = [f"The {topic} is here. {footer}" for topic in TOPICS]
    memory.add(*texts, day=14, source="one").add(*appended, day=14, source="other")
    assert memory.rising() == {}
    assert memory.counts("words")["guild"] <= 2


def test_nothing_rises_on_a_cold_start():
    (found,) = Memory().add(*story("Ash cloud", "volcano", 30)).rising_lists("news")
    assert found.terms == () and found.note.startswith("too little history")


def test_one_article_s_repeated_word_does_not_rise(memory):
    assert memory.add({"title": "Volcano", "text": "volcano, " * 500}, day=14).rising() == {}


def test_overall_a_document_in_two_domains_counts_once(memory):
    memory.add(*story("Ash cloud", "volcano"), day=14, domain=["news", "travel"])
    (overall,) = memory.rising_lists("*")
    assert (overall.documents, overall.terms[0].documents) == (28, 8)


@pytest.mark.parametrize(("blocked", "is_listed"), [("Kestrel", False), ("cargo ship", True)])
def test_blocking_a_form_of_its_name_mutes_a_story_but_another_term_does_not(
    tmp_path, blocked, is_listed
):
    (path := tmp_path / "blocked.txt").write_text(blocked)
    memory = Memory(blocklist=path).add(*({"text": prose(n), "day": n / 2} for n in range(20)))
    memory.add(
        *(
            f"A cargo ship hit Kestrel Bridge. So Kestrel is shut. {prose(-n, 1)}"
            for n in range(1, 7)
        ),
        day=11,
    )
    rising = memory.rising()
    assert any("Kestrel" in name for name in rising) == is_listed
    assert blocked not in {
        name for entry in rising.values() for name in (entry.term, *entry.related)
    }
