import json
from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from streamterm.limits import MAX_RECORD_BYTES
from streamterm.settings import Settings
from streamterm.sources.fields.times import parse_time
from streamterm.sources.problems import BadRecord
from tests.sources.samples import parse_record

SHANGHAI = ZoneInfo("Asia/Shanghai")


def record(**fields):
    return json.dumps({"domain": "d", "text": "t", **fields}).encode()


REFUSED = [
    (b" ", "empty"),
    (b'{"text": "\xff"}', "not UTF-8"),
    (b"{", "not JSON"),
    (b"[]", "not a JSON object"),
    (b'{"text": "t", "desk": "d"}', "no domain among text, desk"),
    (b'{"domain": "d", "story": "t"}', "no text among domain, story"),
    (record(text=" <p></p> "), "no text"),
    (record(text={"a": 1}), "text is not a string"),
    (record(domain=["a", " * "]), "reserved"),
    (record(domain=list(range(33))), "more than 32 domains"),
    (record(domain="d" * 201), "domain is longer"),
    (record(id="i" * 3000), "id is longer"),
    (record(text="x" * MAX_RECORD_BYTES), "larger than 8 MB"),
    (b"[" * 100_000, "nested too deeply"),
    ('{"domain": "d", "title": "t", "正文": "港口"}'.encode("gbk"), "not in the same encoding"),
    (record(domain="a.example", url="https://a.example/1"), "no domain but its link's host"),
    (b'{"id": ' + b"9" * 5000 + b"}", "too many digits"),
    (record(text="<b>x" * 600), "HTML is nested"),
    (record(time="01/02/2024"), "ambiguous: set time_format"),
    (record(time=1e300), "not a date"),
]


@pytest.mark.parametrize(("raw", "reason"), REFUSED, ids=[reason for _, reason in REFUSED])
def test_a_bad_record_is_refused_with_its_reason(settings, raw, reason):
    with pytest.raises(BadRecord, match=reason):
        parse_record(raw, settings)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("<p>R&amp;D <b>cost</b>s</p><script>x()</script><p>rose</p>", "R&D costs\nrose"),
        ("AT&amp;T&#8217;s", "AT&T’s"),
        ("a<b and c>d, List<String>, ?x=1&copy=2", "a<b and c>d, List<String>, ?x=1&copy=2"),
        ("\x1b[32mgreen\x1b[0m", "green"),
        ("cut\ud83dshort\0", "cut short"),
    ],
)
def test_text_is_made_plain(settings, written, read):
    assert parse_record(record(text=written), settings).text == read


def test_the_domain_is_the_records_then_the_fallback_then_a_category(settings):
    assert parse_record(record(domain=["a", "b", "a"]), settings, "flag").domains == ("a", "b")
    categorised = '{"标题": "t", "Category": "c"}'.encode()
    assert parse_record(categorised, settings, "flag").domain == "flag"
    assert parse_record(categorised, settings).domain == "c"


@pytest.mark.parametrize(
    "unused",
    [
        {"more": json.loads("[" * 100 + "]" * 100)},
        {"title": {"label": "Pinned"}, "subject": [{"code": 4}]},
        {"source": ["wire", "desk"], "link": [{"href": "/1"}], "guid": True},
        {"time": [], "date": {}, "published": False, "category": ["*"] * 99},
    ],
    ids=range(4),
)
def test_a_field_that_is_not_used_rejects_nothing(settings, unused):
    assert parse_record(record(**unused), settings) == parse_record(record(), settings)


def test_damaged_bytes_reject_only_the_record_that_uses_them(settings, read_file):
    rows = [{"text": "港口启用了新的码头" * 9, "bio": "CUT"}, {"text": "Tugs CUT idle."}]
    table = "\n".join(["text,bio", *(",".join(row.values()) for row in rows)])
    lines = [json.dumps(row, ensure_ascii=False) for row in rows]
    files = {"a.csv": table, "a.jsonl": "\n".join(lines), "a.json": f'{{"x": [{",".join(lines)}]}}'}
    for name, content in files.items():
        kept, refused = read_file(name, content.encode().replace(b"CUT", b"\xe6"), "d")
        assert kept.text == rows[0]["text"] and "not UTF-8" in refused.reason
    assert parse_record(record(bio="CUT").replace(b"CUT", b"\xe6"), settings).text == "t"


@pytest.mark.parametrize(
    ("domain", "link", "read"),
    [
        ("a.example", {"url": "https://A.example/1"}, "given"),
        ("www.a.example", {"link": "http://news.a.example:81/1"}, "given"),
        ("https://a.example", {"article_address": "https://www.a.example/1"}, "given"),
        ("news.a.example:81", {"links": {"web": "https://a.example:81/1"}}, "given"),
        ("a.example", {"urls": ["a.example/1"]}, "given"),
        ("a.example", {"subreddit": "ports", "title": "Tugs"}, "given"),
        ("Tug.js", {"title": "Tug.js/Dock compared", "permalink": "/1"}, "Tug.js"),
        ("sci.space", {"url": "https://a.example/sci.space/1"}, "sci.space"),
        ("news", {"url": "https://a.news/1"}, "news"),
    ],
)
def test_a_link_s_host_is_no_domain_unless_it_is_mapped(settings, domain, link, read):
    raw = record(domain=domain, **link)
    assert parse_record(raw, settings, "given").domain == read
    assert parse_record(raw, Settings(fields={"domain": "domain"}), "given").domain == domain


def test_a_plain_time_is_used_before_an_object(settings):
    assert parse_record(record(time={"read": 5}, date="2024-05-01"), settings).time.month == 5


def test_fields_reach_nested_names():
    settings = Settings(fields={"text": "story.parts.0", "domain": "tags.name"})
    raw = record(story={"parts": ["first", "second"]}, tags=[{"name": "a"}, {"name": "b"}])
    document = parse_record(raw, settings)
    assert (document.text, document.domains) == ("first", ("a", "b"))


VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(st.characters())
    | st.datetimes().map(str) | st.text("<>/&;#pb 019-:+T年月日"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("name"), inner),
    max_leaves=3,
)  # fmt: skip


@hypothesis_settings(derandomize=True, deadline=None, max_examples=300)
@given(st.dictionaries(st.sampled_from(["id", "domain", "title", "text", "time", "url"]), VALUES))
def test_any_record_is_refused_or_survives_kafka_unchanged(fields):
    document = None
    with suppress(BadRecord):
        document = parse_record(record(**fields), Settings(timezone=SHANGHAI))
    if document:
        other = Settings(fields={"text": "id"}, time_format="%Y-%d-%mT%H:%M:%S%z")
        raw = document.model_dump_json(exclude_none=True).encode()
        assert parse_record(raw, other, canonical=True) == document


@pytest.mark.parametrize(
    "written",
    [
        "2022-03-14T15:00:00+08:00", "2022-03-14 07:00Z", "Mon, 14 Mar 2022 07:00:00 GMT",
        "Mon, 14 Mar 2022 02:00:00 EST", "Mon, 14 Mar 2022 16:00:00+0900", 1647241200,
        "1647241200000", "2022/3/14 15:00",
        "2022年3月14日 星期一 下午3点", "2022年03月14日15时00分",
        "Mon, Mar 14 2022 03:00:00 PM", "14.03.2022 15:00", "3/14/2022 3:00 PM", "202203141500",
        "Mon Mar 14 2022 15:00:00 GMT+0800", "Mon Mar 14 15:00:00 CST 2022", 44634.625,
        "2022031415", "Mon, 2022-03-14 15:00", "2022年3月14日 下午15:00",
        "2022-03-14 15:00:00 +0800 CST", "Mon Mar 14 2022 15:00:00 GMT+0800 (China Standard Time)",
    ],
)  # fmt: skip
def test_times_as_people_write_them(written):
    assert parse_time(written, SHANGHAI) == datetime(2022, 3, 14, 15, tzinfo=SHANGHAI)


@pytest.mark.parametrize("written", [None, "", 0, "N/A", "1970-01-01 08:00", "0001-01-01T00:00Z"])
def test_placeholders_are_no_time(written):
    assert parse_time(written, SHANGHAI) is None


@pytest.mark.parametrize("written", ["8:30", "March 2022", "2022", "soon", "112/12/19"])
def test_nothing_missing_from_a_time_is_guessed(written):
    with pytest.raises(ValueError, match="not a date"):
        parse_time(written, SHANGHAI)


def test_time_format_settles_day_and_month():
    assert parse_time("01/02/2024", SHANGHAI, "%d/%m/%Y").month == 2
    assert parse_time("2024-01-02", SHANGHAI, "%d/%m/%Y").month == 1
    assert parse_time("01/02/2024 8:30", SHANGHAI, "%d/%m/%Y").month == 2
    assert parse_time("01/02/2024", SHANGHAI, "%m/%d/%Y %H:%M").month == 1


def test_a_short_year_that_could_be_at_either_end_is_not_guessed():
    with pytest.raises(ValueError, match="ambiguous"):
        parse_time("23/12/19", SHANGHAI)
    assert parse_time("23/12/19 8:30", SHANGHAI, "%y/%m/%d").year == 2023
    assert parse_time("12/19/23", SHANGHAI).day == parse_time("19.12.23", SHANGHAI).day == 19


@pytest.mark.parametrize(
    ("clock", "hour"), [("中午11:30", 11), ("中午1点", 13), ("上午 12:30", 0), ("下午 12:30", 12)]
)
def test_parts_of_the_day_in_chinese(clock, hour):
    assert parse_time(f"2022/3/4 {clock}", SHANGHAI).hour == hour


def test_a_weekday_does_not_make_a_year_first_date_ambiguous():
    assert parse_time("Fri, 2022-03-04 08:30", SHANGHAI).month == 3
