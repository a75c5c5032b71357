"""A date that a record has is used, or else the user is told."""

import gzip
import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from streamterm.sources.fields.times import parse_time
from streamterm.sources.records import to_document
from tests.sources.samples import CHINESE, ENGLISH, item, rss

MOMENT = datetime(2022, 3, 14, 7, tzinfo=UTC)


@pytest.mark.parametrize(
    "fields",
    [
        {"create_time": 1647241200},
        {"created_utc": 1647241200.0},
        {"Review Date": "44634.625"},
        {"ctime": "1647241200000"},
        {"ts": "1647241200.000000"},
        {"crawldate": "20220314T070000Z"},
        {"Filed": "14 March 2022 15:00"},
        {"评论时间": "2022年3月14日 15:00"},
        {"stamp": {"$date": "2022-03-14T07:00:00Z"}},
        {"createdAt": {"$date": {"$numberLong": "1647241200000"}}},
        {"meta": {"published": "2022-03-14 15:00"}, "user": {"created_at": "2010-01-01"}},
        {"updated_at": "2023-01-01", "posted_on": "2022-03-14 15:00", "expires": "2024-01-01"},
        {"published": True, "lastModified": "Mon, 14 Mar 2022 07:00:00 GMT"},
        {"date": None, "fetched": "2022-03-14 15:00"},
    ],
    ids=str,
)
def test_a_date_under_any_name(settings, fields):
    assert to_document({"text": "t", **fields}, settings, "d").time == MOMENT


@pytest.mark.parametrize(
    "fields",
    [
        {"post_id": 1647241200},
        {"postcode": 20220314},
        {"reading_time": 45440},
        {"phone": "1647241200"},
        {"title": "14 March 2022"},
        {"app": "3.10.12"},
        {"date_of_birth": "1990-03-14"},
        {"opened": "2022-03-14", "closed": "2022-04-01"},
        {"logged": "2022-03-45"},
    ],
    ids=str,
)
def test_what_is_not_the_documents_date_neither_dates_nor_rejects_it(settings, fields):
    assert to_document({"text": "t", **fields}, settings, "d").time is None


@pytest.mark.parametrize(
    ("letters", "zone", "hours"),
    [
        ("IST", "UTC", 5.5),
        ("IST", "Asia/Jerusalem", 2),
        ("IST", "Europe/Dublin", 1),
        ("NZST", "UTC", 12),
        ("WIB", "UTC", 7),
        ("EDT", "America/New_York", -4),
        ("ET", "UTC", -4),
        ("MSK", "UTC", 3),
    ],
)
def test_the_letters_of_a_zone(letters, zone, hours):
    time = parse_time(f"Tue, 14 Jun 2022 15:00:00 {letters}", ZoneInfo(zone))
    assert time.utcoffset().total_seconds() == hours * 3600


@pytest.mark.parametrize(("text", "hour"), [(CHINESE, 7), (ENGLISH, 21)])
def test_cst_is_china_s_beside_chinese(read_file, text, hour):
    written, utc = "Mon Mar 14 15:00:00 CST 2022", ZoneInfo("UTC")
    [row] = read_file("a.jsonl", json.dumps({"text": text, "time": written}), "d", timezone=utc)
    feed = rss(item(text, f"<pubDate>{written}</pubDate>"))
    [entry] = read_file("a.xml", feed, "d", timezone=utc)
    assert row.time.astimezone(UTC).hour == entry.time.astimezone(UTC).hour == hour


@pytest.mark.parametrize(
    ("first", "last", "read"),
    [
        ("04.05.2022", "13.05.2022", "2022-05-04"),
        ("4/5/2022 8:30", "5/13/2022 9:00 PM", "2022-04-05"),
        ("04-05-22", "31-05-22", "2022-05-04"),
        ("22/05/04", "22/05/00", None),
        ("04.05.2022", "05.05.2022", None),
    ],
)
def test_the_other_rows_settle_the_order_of_day_and_month(read_file, first, last, read):
    table = "text,date\n" + f"t,{first}\n" + f'"{ENGLISH}",\n' * 2000 + f"t,{last}\n"
    for name, content in (("a.csv", table), ("a.csv.gz", gzip.compress(table.encode()))):
        records = read_file(name, content, "d")
        assert len(records) == 2002 and {record.text for record in records[1:-1]} == {ENGLISH}
        assert str(records[0].time.date()) == read if read else "ambiguous" in records[0].reason


def test_rows_that_disagree_settle_nothing(read_file):
    unclear, *clear = read_file("a.csv", "text,date\nt,4/5/2022\nt,13/5/2022\nt,5/13/2022", "d")
    assert "ambiguous" in unclear.reason and [row.time.day for row in clear] == [13, 13]


def test_feed_s_summary_names_each_date_that_was_not_used(shell):
    shell.write("a.csv", "text,opened,closed", *(f"t{n},2022-03-14,2022-04-01" for n in range(3)))
    shell.write("b.xml", rss(item("a", "<pubDate>14 Mar 2022 15:00 XQT</pubDate>")))
    shell.write("c.csv", "text,date", "late,2922-03-14")
    assert shell("feed", "a.csv", "b.xml", "c.csv", "--domain", "d").stderr.splitlines() == [
        "Counted 5 documents.",
        "No time for 5 documents, and what is undated cannot rise.",
        "No time for 3 documents: if it is in opened, closed, set fields.time to the name.",
        "No time for 1 document: the feed's date cannot be read (the zone XQT is unknown: write an "
        "offset, such as +0530).",
        "No time for 1 document: it lies in the future (such as 2922-03-14).",
    ]
