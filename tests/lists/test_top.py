from tests.memory import Memory


def test_what_every_domain_says_is_not_characteristic():
    memory = Memory()
    for domain, own in [("news", "tanker"), ("farms", "tractor"), ("power", "turbine")]:
        memory.add(*[f"council, council, {own}"] * 5, domain=domain)
    assert list(memory.top()) == ["tanker", "council"]


def test_a_core_term_does_not_fade_once_every_domain_has_used_it():
    memory = (
        Memory().add(*["tanker"] * 40, "bollard").add(*["tractor"] * 40, "tanker", domain="farms")
    )
    assert next(iter(memory.top())) == "tanker"
    assert next(iter(memory.top(method="ranksum"))) == "bollard"


def test_one_article_s_repeated_name_does_not_lead():
    memory = Memory().add("Quillick, " * 30, *["container terminal"] * 12)
    assert next(iter(memory.top())) == "container terminal"


def test_english_neighbours_do_not_make_chinese_special():
    def scores(*others):
        memory = Memory().add(*["货轮，问题，港口"] * 5)
        for other in others:
            memory.add(*["wheat, barley, orchard"] * 200, domain=other)
        return {term: entry.score for term, entry in memory.top().items()}

    assert abs(scores("farms", "food")["问题"] / scores()["问题"] - 1) < 0.01


def test_five_hundred_domains():
    memory = Memory().add(*({"domain": f"d{n}", "text": f"harbor, zorp{n}x"} for n in range(500)))
    lists = memory.top_lists()
    assert all(found.terms[0].term == f"zorp{found.domain[1:]}x" for found in lists)
    assert len(lists) == 500


def test_a_new_word_is_listed_without_its_pieces():
    texts = ["市民通过碳普惠换车票", "碳普惠已经覆盖全城", "他们推广碳普惠", "这就是碳普惠"]
    found = Memory().add(*texts * 3).top()
    assert next(iter(found)) == "碳普惠" and "普惠" not in found


def test_traditional_text_gets_the_same_list_in_its_own_script():
    simplified = Memory().add("货轮驶入港区。", "港区的货轮很多。", "装卸设备需要维护。").top()
    traditional = Memory().add("貨輪駛入港區。", "港區的貨輪很多。", "裝卸設備需要維護。").top()
    assert [e.score for e in simplified.values()] == [e.score for e in traditional.values()]
    assert {"貨輪", "港區"} <= traditional.keys()
