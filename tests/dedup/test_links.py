"""Stored fingerprints depend on these spellings."""

import pytest

from streamterm.dedup.links import canonical_url


@pytest.mark.parametrize(
    "ending",
    [
        "/",
        "#comments",
        "#/",
        "?utm_source=rss&amp;utm_medium=feed#top",
        "?ref=homepage&at_medium=RSS",
        *(f"?{name}=Ab3" for name in ("gclid", "TTCLID", "anyone_clid", "irclickid", "click_id")),
        *(f"?{name}=Ab3" for name in ("msclkid", "li_fat_id", "srsltid", "mc_eid", "spm")),
    ],
)
def test_a_fragment_or_a_tracker_names_nothing(ending):
    assert canonical_url(f"HTTP://www.News.example:80/%E6%B8%AF{ending}") == "news.example/港"


@pytest.mark.parametrize(
    "ending", ["?eid=7", "?cid=ab", "?uid=7", "?ref=A7", "?game=7", "?articleid=7", "#/news/7"]
)
def test_what_may_name_the_article_stays(ending):
    assert canonical_url(f"https://news.example/a{ending}") == f"news.example/a{ending}"


def test_parameters_have_one_order_and_other_text_stays():
    assert canonical_url("https://a.example/?b=%20&fbclid=1&a=2") == "a.example/?a=2&b= "
    assert canonical_url("urn:Item#7?x") == "urn:Item#7?x"
