"""The functions that work on a text or a term alone: cleaning, folding and naming."""

from itertools import pairwise

import pytest

from streamterm.analysis import languages, naming
from streamterm.analysis.analyzer import Analyzer
from streamterm.analysis.clean import as_phrase, clean, normalize, strip_addresses
from streamterm.analysis.languages import fold
from streamterm.analysis.variants import abbreviates


@pytest.mark.parametrize(
    ("text", "normal"),
    [
        ("ＧＤＰ增长５％", "GDP增长5%"),
        ("wind\u200bfarm™", "windfarm"),
        ("co\u2011op  shop", "co-op shop"),
        ("cafe\u0301", "café"),
        ("好，好。", "好，好。"),
    ],
)
def test_each_character_is_written_one_way(text, normal):
    assert normalize(text) == normalize(normal) == normal


def test_a_title_is_one_line_and_is_not_counted_again_in_the_text():
    title, text = clean("Wind\n farm", "Wind farm\nThe cable is laid.")
    assert (title, text.strip()) == ("Wind farm", "The cable is laid.")


@pytest.mark.parametrize(
    "address", ["https://example.org/a?b=1", "www.example.org", "desk@example.org", "&nbsp;"]
)
def test_an_address_becomes_a_break(address):
    assert strip_addresses(f"wind {address} farm").split() == ["wind", "|", "farm"]


@pytest.mark.parametrize(
    ("typed", "phrase"),
    [(" wind   farm ", "wind farm"), ("#春耕#", "春耕"), ("$ACME", "ACME"), ("C#", "C#")],
)
def test_a_typed_phrase_loses_its_spare_spaces_and_a_tags_signs(typed, phrase):
    assert as_phrase(typed) == phrase


def test_folding_changes_case_and_script_and_moves_nothing():
    assert fold("Wind 農業") == "wind 农业"
    assert len(fold("İstanbul Straße")) == len("İstanbul Straße")


def test_a_plain_key_has_no_accents_hyphens_or_spaces_but_keeps_a_decimal_point():
    assert [naming.plain(key) for key in ("são paulo", "g-20", "1.5")] == ["saopaulo", "g20", "1.5"]


def test_the_words_of_chinese_are_its_pairs_of_characters():
    assert naming.words_of("wind farm") == {"wind", "farm"}
    assert naming.words_of("青岚大桥") == {"青岚", "岚大", "大桥"}
    keys = "wind", "wind farm", "冬小麦", "青岚大桥"
    assert [naming.is_phrase(key) for key in keys] == [False, True, False, True]


@pytest.mark.parametrize(
    ("short", "long", "fits"),
    [
        ("EVs", "electric vehicles", True),
        ("AI", "人工智能", True),
        ("北大", "北京大学", True),
        ("VE", "electric vehicles", False),
        ("Eve", "electric vehicles", False),
        ("清华", "北京大学", False),
    ],
)
def test_what_can_be_short_for_what(short, long, fits):
    assert abbreviates(short, long) == fits


def test_titles_and_initials_end_no_sentence():
    text = "Dr. Lee met J. Smith. They left. 开会了。好"
    starts = [text[end : end + 2] for end in languages.sentence_ends(text)]
    assert starts == ["Th", "开会", "好"]


def test_a_term_that_mixes_scripts_is_chinese():
    assert [languages.language_of(term).code for term in ("5G", "5G基站")] == ["en", "zh"]


@pytest.mark.parametrize(
    "tokens",
    [
        ["the ", "old ", "tug", ",", " and ", "a ", "U.S. ", "C++ ", "port", "'", "s ", " MiG-29"],
        ["港口", "3", "号", "码头", " has ", "two ", "货轮", "，", "“", "OK", "”", "。"],
    ],
)
def test_tokens_tile_a_text_of_either_script_with_their_spaces(tokens):
    text = "".join(tokens)
    found, _ = Analyzer().tokenize([text])
    assert [text[start:end] for start, end in pairwise(found.offsets[:-1])] == tokens
