"""Hashtags, mentions and cashtags are terms. The rest of a post's furniture is not."""

import pytest

from streamterm.analysis.clean import clean
from tests.memory import Memory

TAGS = [
    ("#TidalPower", "{} is the future, says nobody"),
    ("#save_the_ferry", "We marched for {} again"),
    ("#2030harbour", "Plans for {} are out"),
    ("@harbour_master", "Ask {} about the tide"),
    ("@pilot.example.social", "Ask {} about the tide"),
    ("$TUGS", "Sold my {} at last"),
    ("#北航道今天恢复通航#", "太好了{}终于能出海"),
    ("#3艘货轮改用LNG#", "{}好消息"),
    ("#港口 台风#", "注意{}快回家"),
    ("#今天吃什么鱼", "出海啦 {} #渔村"),
    ("@爱看海的老周", "问问{} 他知道"),
]


@pytest.mark.parametrize(("tag", "post"), TAGS)
def test_a_tag_is_one_term_and_is_found_with_or_without_its_sign(tag, post):
    bare = tag.strip("#@$")
    memory = Memory().add(*(f"{post.format(tag)} {n}" for n in range(3)), "The canal froze.")
    assert memory.top()[bare].documents == 3
    for typed in (tag, bare):
        assert memory.explain(typed).domains[0].documents == 3
        assert len(memory.search(typed)) == 3


def test_a_hashtag_and_the_plain_word_are_one_term():
    memory = Memory().add("Look, #Dredger!", "The dredger left.")
    assert memory.explain("#dredger").documents == memory.top()["dredger"].documents == 2


def test_a_topic_names_its_story():
    memory = Memory()
    for day in range(10):
        memory.add(*(f"第{day}天第{n}批小麦入库" for n in range(8)), day=day)
    for n, thing in enumerate(["咖啡", "雨伞", "车票", "午饭", "书包", "外套"]):
        post = f"#跨江轮渡全线停航#{thing}白买了[裂开]//@江边的阿雀:转发微博"
        memory.add(post, day=10, source=f"user {n}")
    assert next(iter(memory.rising())) == "跨江轮渡全线停航"
    assert len(memory.search("#跨江轮渡全线停航#咖啡")) == 1


@pytest.mark.parametrize(
    ("post", "left"),
    [
        ("涨潮了[泪奔][good]快跑[笑cry]", "涨潮了 快跑"),
        ("High tide [Sigh][Wave]", "High tide"),
        ("High tide :ocean::wave_2: now <:ship:123456789012345678>", "High tide now"),
        ("同意//@江边的阿雀:涨潮了//@Old-Gull：转发微博", "同意 涨潮了"),
        ("回复@江边的阿雀:涨潮了", "涨潮了"),
        ("RT @old_gull: High tide t.co/a1B2 bit.ly/xyz", "High tide"),
        ("涨潮了 O网页链接 L江边的阿雀的微博视频 展开全文c", "涨潮了"),
        ("#渔村[超话]# 涨潮了", "#渔村# 涨潮了"),
        ("Ask @gull@birds.example or gull@birds.example", "Ask @gull or"),
    ],
)
def test_codes_chains_and_placeholders_are_dropped(post, left):
    assert clean("", post)[1].replace("|", " ").split() == left.split()
    assert clean(post, "")[0].replace("|", " ").split() == left.split()


@pytest.mark.parametrize(
    "text",
    [
        "He said that [Okafor] had left at 10:30:15.",
        "Call std::vector::size: it is quick.",
        "骗子常让人点击网页链接，或者转发微博抽奖。",
    ],
)
def test_ordinary_text_that_looks_like_them_stays(text):
    assert clean(text, "")[0] == clean("", text)[1].strip() == text


def test_other_uses_of_the_signs_make_no_tags():
    memory = Memory().add("我们用C#写程序也用F#写程序，住在3#楼旁边的4#楼。")
    assert {"C#", "F#"} <= memory.top().keys()
    assert not memory.explain("写程序也用F").domains and not memory.explain("楼旁边的4").domains
