"""Each kind of fault that term extractors are known for, on one page."""

import pytest

from streamterm import Document, Monitor


def terms(text, title="", **settings):
    document = Document(domain="page", title=title, text=text)
    return {found.term: found.count for found in Monitor(**settings).extract(document, limit=200)}


@pytest.mark.parametrize(
    ("name", "sentence", "pieces"),
    [
        ("SARS-CoV-2", "Labs sequenced {} in March.", ["SARS", "CoV"]),
        ("C++", "The firmware is written in {} and tested daily.", ["C"]),
        ("F#", "The team chose {} for the model.", ["F"]),
        ("Vue.js", "They moved to {} for speed.", ["Vue", "js"]),
        ("P&O", "Ferries of {} were delayed.", ["P"]),
        ("6G", "Trials of {} start soon.", ["G"]),
        ("Pixel 9", "Shops sold the {} at a loss.", []),
        ("Galaxy 12 Ultra", "Shops sold the {} at a loss.", ["Galaxy", "Ultra"]),
        ("Cyber Monday", "Sales fell on {} again.", ["Cyber"]),
        ("Vision 2040", "The city adopted {} at last.", ["Vision"]),
        ("Marks & Spencer", "Shares in {} rose.", ["Marks", "Spencer"]),
        ("John F. Kennedy", "A bust of {} stands there.", ["Kennedy"]),
        ("vitamin K", "Infants need {} at birth.", ["vitamin"]),
        ("运-20", "一架{}降落。", []),
        ("一村一品", "当地推广{}。", ["一村"]),
        ("拼多多", "他在{}上开店。", []),
        ("维生素K", "医生建议补充{}。", ["维生素"]),
        ("B站", "他常在{}看纪录片。", []),
        ("天鲲三号", "昨夜，{}顺利入轨。", ["三号"]),
        ("安娜·柯林斯", "演员{}到场。", ["安娜", "柯林斯"]),
        ("碳普惠", "市民可以通过{}获得积分。", ["普惠"]),
        ("云养猫", "年轻人喜欢“{}”。", ["养猫"]),
        ("cost of living", "Voters worry about the {}.", []),
    ],
)
def test_names_are_kept_whole(name, sentence, pieces):
    found = terms(f"{sentence.format(name)}\n{name}\n{name}!")
    assert found[name] == 3
    assert not found.keys() & pieces


@pytest.mark.parametrize(
    ("text", "shown", "count"),
    [
        (
            "Tide gauges fail. We fit a tide gauge. The tide gauges work. Two tide gauges.",
            "tide gauges",
            4,
        ),
        ("QUIET, NEW: HEAT PUMPS\nThe heat pumps hum. A heat pump.", "heat pumps", 3),
        ("Banks fear stablecoins. A stablecoin. Stablecoins. Two stablecoins.", "stablecoins", 4),
        ("ＧＰＵ很贵。GPU很热。GPU很快。", "GPU", 3),
        ("貨輪很大。貨輪很慢。货轮很旧。", "貨輪", 3),
        ("The tur\u00adbine broke. A tur\u200bbine hums. The turbine\ufe0f stood.", "turbine", 3),
        ("The cafe\u0301 is open. A café is shut.", "café", 2),
        ("The harbour's gate. The harbour’s wall. The harbour.", "harbour", 3),
    ],
)
def test_variants_are_merged_and_shown_as_spelled(text, shown, count):
    assert terms(text)[shown] == count


def test_an_acronym_is_not_the_word_that_it_spells():
    found = terms("The SAD clinic is in Leeds. SAD is common. Hearing aids help, but AIDS kills.")
    assert {"SAD", "AIDS"} <= found.keys() and "AID" not in found


def test_both_languages_in_one_text():
    found = terms(
        "港口引进了岸电系统。The shore power is clean, and so is the quay crane. 港口很忙。"
    )
    assert {"港口", "shore power", "quay crane"} <= found.keys()


@pytest.mark.parametrize(
    ("boilerplate", "junk"),
    [
        ("海风网云港3月4日电 (记者 某甲)", ["海风", "云港", "某甲"]),
        ("【责任编辑:某乙丙】", ["编辑", "乙丙"]),
        ("本报记者 某丁戊 摄", ["丁戊", "本报"]),
        ("版权所有，未经授权不得转载", ["版权", "转载"]),
        ("2024年3月4日 星期一 下午3时", ["3", "星期"]),
        ("https://tides.example/berth?quay=7 desk@tides.example", ["tides", "berth", "quay"]),
        ("&nbsp;&nbsp &amp;", ["nbsp", "amp"]),
        ("PORTSIDE, March 4 (Seawire) - ", ["PORTSIDE", "Seawire", "March"]),
        ("(Photo: Harbour Images)", ["Photo", "Images"]),
        ("Sign up for our morning briefing", ["briefing"]),
        ("Port Town (Seawire) — ", ["Town", "Seawire"]),
        ("Updated 10:32 AM EST, Monday", ["Updated", "EST"]),
        ("题图来自：海风图库", ["题图", "海风"]),
        ("海风科技讯 ", ["海风"]),
        ("Seawire 3月4日报道 文/某甲", ["Seawire", "某甲"]),
        ("（微信号：seawire）工作邮箱：desk@tides.example", ["seawire", "微信", "邮箱"]),
        ("Advertisement", ["Advertisement"]),
    ],
)
def test_boilerplate_is_not_listed(boilerplate, junk):
    found = terms(f"{boilerplate}\n货轮在码头卸货。The dredger is in the channel.")
    assert {"货轮", "dredger"} <= found.keys()
    assert not [term for term in found for word in junk if word in term]


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("警方查明，该公司未经许可生产销售假药。", "假药"),
        ("市民请关注山洪风险", "山洪"),
        ("小说作者获得文学奖", "文学奖"),
        ("资金来源：专项债券", "专项债券"),
        ("截至3月4日电网已恢复供电", "电网"),
        ("交通运输部3月1日消息，航道恢复。", "交通运输部"),
        ("Heavy rain contributed to this disaster.", "disaster"),
        ("Sources: the club will sell its stadium", "stadium"),
        ("NASA - the space agency - said no.", "NASA"),
        ("Images by the orbiter show frost.", "orbiter"),
        ("Photo: the mayor opens the aquarium", "aquarium"),
        ("Sign up for the marathon by June.", "marathon"),
        ("Read more poetry, teachers urge.", "poetry"),
        ("RSV - Cases doubled.", "RSV"),
        ("Related species share the habitat.", "habitat"),
        ("Copyright 2025 reforms anger composers.", "composers"),
        ("法院认定免责声明无效，判决健身房退款。", "健身房"),
        ("请关注留守儿童，我们都有责任。", "儿童"),
        ("版权所有人起诉了出版社。", "出版社"),
    ],
)
def test_text_that_only_resembles_boilerplate_is_counted(text, term):
    assert any(term in found for found in terms(text))


def test_title_case_does_not_make_verbs_names():
    found = terms("Some text.", title="Council Rejects Harbour Bill")
    assert "Harbour Bill" in found and not any("Council Rejects" in term for term in found)


def test_terms_do_not_cross_punctuation_or_lines_nor_end_in_stop_words():
    found = terms("The wheat, barley and oats\nharvest is of the best. 小麦，大麦。")
    assert {"wheat", "barley", "oats", "小麦", "大麦"} <= found.keys()
    assert not [term for term in found if " " in term or (len(term) == 4 and not term.isascii())]


def test_one_word_again_and_again_is_no_phrase():
    assert terms("打折打折打折打折。sale sale sale").keys() <= {"打折", "sale"}


def test_dictionary_phrases_are_candidates_as_whole_words(tmp_path):
    (tmp_path / "words.txt").write_text("to be or not\nI/O\n看得见的手 10 nz\nart\n", "utf-8")
    text = "He said To be or not. Disk I/O is slow. 政府是看得见的手。The party departs."
    found = terms(text, dictionary=tmp_path / "words.txt")
    assert {"To be or not", "I/O", "看得见的手"} <= found.keys() and "art" not in found


def test_a_blocked_phrase_is_hidden_in_every_spelling(tmp_path):
    (tmp_path / "blocked.txt").write_text("TIDE GAUGE\n货轮\n", "utf-8")
    assert terms("tide gauges, 貨輪, dredger", blocklist=tmp_path / "blocked.txt") == {"dredger": 1}


@pytest.mark.parametrize("text", ["。", "the of and", "12 34", "\u200b", "🙂", "x" * 100])
def test_a_page_with_no_terms(text):
    assert terms(text) == {}
