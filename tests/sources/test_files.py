import gzip
import io
import json
import os
import subprocess
import sys
from datetime import datetime

import openpyxl
import pytest

from streamterm.errors import StreamtermError
from streamterm.limits import MAX_RECORD_BYTES
from streamterm.models.documents import Document, Rejection
from streamterm.phrase_lists import read_phrases
from streamterm.sources import read, size
from tests.memory import Memory
from tests.sources.samples import CHINESE, ENGLISH, TRADITIONAL, page

RECORDS = [{"domain": "d", "text": CHINESE}, {"domain": "d", "text": ENGLISH}]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
TABLE = f'domain,text\nd,{CHINESE}\nd,"{ENGLISH}"\n'
FORMS = {
    "a.jsonl": LINES,
    "a.jsonl.gz": gzip.compress(LINES.encode()),
    "joined.jsonl": "\ufeff" + LINES.replace("\n", "\r\n\ufeff"),
    "utf16.jsonl": LINES.encode("utf-16"),
    "no-suffix": LINES,
    "array.json": json.dumps(RECORDS),
    "indented.jsonl": json.dumps(RECORDS, indent=0),
    "wrapped.json": json.dumps({"status": "ok", "articles": RECORDS}, indent=2),
    "pasted.csv": f"```csv\n{TABLE}```\n",
    "bom.csv": TABLE.encode("utf-8-sig"),
    "gb.csv": f'分类,正文\r\nd,{CHINESE}\r\nd,"{ENGLISH}"\r\n'.encode("gb18030"),
    "europe.CSV": f"sep=;\nWeekly clippings;\n;\n Category ;BODY\nd;{CHINESE}\n;\nd;{ENGLISH}\n",
    "unicode.txt": f"domain\ttext\nd\t{CHINESE}\nd\t{ENGLISH}\n".encode("utf-16"),
}


def outcomes(records):
    return [r.text if isinstance(r, Document) else r.where.rpartition("/")[2] for r in records]


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_documents(read_file, name):
    assert read_file(name, FORMS[name]) == [Document(**r, time="undated") for r in RECORDS]


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "array.json", "gb.csv"])
def test_a_pipe_gives_them_with_no_time(settings, monkeypatch, name):
    reading, writing = os.pipe()
    os.write(writing, FORMS[name].encode() if isinstance(FORMS[name], str) else FORMS[name])
    os.close(writing)
    with os.fdopen(reading) as pipe:
        monkeypatch.setattr(sys, "stdin", pipe)
        assert list(read("-", settings)) == [Document(**record) for record in RECORDS]


def test_a_pipe_yields_each_line_as_it_arrives(settings, monkeypatch):
    reading, writing = os.pipe()
    with os.fdopen(reading) as pipe, os.fdopen(writing, "wb", 0) as writer:
        monkeypatch.setattr(sys, "stdin", pipe)
        records = read("-", settings)
        writer.write(b'a banner\n{"domain": "d", "text": "one"}\n')
        assert outcomes([next(records), next(records)]) == ["stdin:1", "one"]
        writer.write(b'{"domain": "d", "text": "two"}\n')
        assert next(records).text == "two"


def test_bad_lines_cost_only_themselves(read_file):
    content = b'{"cut\n{"domain": "d", "text": "\xff"}\n' + b"x" * (MAX_RECORD_BYTES + 9) + b"\n"
    records = read_file("a.jsonl", content + LINES.encode())
    assert outcomes(records) == ["a.jsonl:1", "a.jsonl:2", "a.jsonl:3", CHINESE, ENGLISH]


def test_an_encoding_shows_only_far_into_the_file(read_file):
    table = "domain,text\n" + f'd,"{ENGLISH}"\n' * 3000 + f"d,{CHINESE}\n"
    assert read_file("a.csv", table.encode("gb18030"))[-1].text == CHINESE


def test_a_long_array_is_read_across_buffers(read_file):
    assert outcomes(read_file("a.json", json.dumps(RECORDS * 5000))) == [CHINESE, ENGLISH] * 5000


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", json.dumps(RECORDS)[:-1], "line 1 is not JSON"),
        ("a.jsonl.gz", gzip.compress(LINES.encode())[:-9], "cut short"),
        ("a.csv", "desk,story\nd,t\n", "no column of text among desk, story"),
        ("a.csv", "desk,text\nd,t\n", "no column of domains among desk, text"),
        ("a.rtf", "{\\rtf1", "save it as text"),
        ("a.xlsx", b"PK\x03\x04 and no more", "damaged"),
        ("a.bin", bytes(range(256)) * 9, "not text"),
        ("a.xml", "<sitemap/>", "not an RSS or Atom feed"),
    ],
    ids=range(8),
)
def test_an_unreadable_file_says_why(read_file, name, content, message):
    with pytest.raises(StreamtermError, match=message):
        read_file(name, content)


def test_mapped_columns(read_file):
    table = "Desk,The Story\nd,t\n"
    assert read_file("a.csv", table, fields={"text": "the story", "domain": "desk"})[0].text == "t"
    with pytest.raises(StreamtermError, match="its columns are Desk, The Story"):
        read_file("a.csv", table, fields={"text": "the story", "domain": "dsek"})


@pytest.mark.parametrize("text", [CHINESE, ENGLISH])
def test_a_text_beside_a_title_is_found_under_any_name(read_file, text):
    table = f'title,copy,credit\nt,"{text}",{"The guild took all of these photographs. " * 3}\n'
    record = json.dumps({"title": "t", "kind": "long form report", "selftext": text})
    assert (
        read_file("a.csv", table, "d")[0].text == read_file("a.jsonl", record, "d")[0].text == text
    )
    assert read_file("a.csv", f'title,text,notes\nt,,"{text}"\n', "d")[0].text == ""


def test_stray_quotes_and_commas_cost_only_their_rows(read_file):
    table = 'domain,text\nd,"never closed\nd,two\nd,a,b\nd,"three\nlines"\n'
    assert outcomes(read_file("a.csv", table)) == ["a.csv:2", "two", "a.csv:4", "three\nlines"]
    table = 'domain\ttext\nd\t"Yes," she said\nd\t"open\nd\tlast\n'
    assert outcomes(read_file("a.tsv", table)) == ['"Yes," she said', '"open', "last"]


def test_row_numbers_and_rounded_ids_do_not_collide(read_file):
    records = read_file("a.csv", "id,text\n1,one\n1.73E+18,two\n1.73E+18,three\n", "d")
    records += read_file("b.csv", "id,text\n1,four\n", "d")
    assert Memory().add(*map(dict, records)).tallies["documents"] == 4


def test_exports_that_number_their_rows_alike_lose_none(read_file):
    def counted(name, *rows):
        table = "id,source,text\n" + "".join(f"{row}\n" for row in rows)
        return memory.add(*map(dict, read_file(name, table, "d"))).tallies["documents"]

    memory = Memory()
    assert counted("export.csv", "1,,one", "4,,two", "5,Wire,three") == 3
    assert counted("export.csv", "1,,four", "4,,five", "5,Wire,six") == 6
    assert counted("export (1).csv", "5,Wire,three", "4,,two", "1,,one") == 6
    assert read_file("a.csv", "id,text\n1,one\n", "d")[0].id == "1"


@pytest.mark.parametrize("day", ["2022/3/14", "2022-03-14 00:00:00", "2022-03-14 15:00"])
def test_a_day_and_a_clock_in_columns_of_their_own(read_file, day):
    [document] = read_file("a.csv", f"Date,Time,Text\n{day},3:00 PM,t\n", "d")
    assert document.time.isoformat() == "2022-03-14T15:00:00+08:00"


@pytest.mark.parametrize("text", ["It costs €40.", "Müller won’t pay £5."])
def test_western_european_excel(read_file, text):
    assert read_file("a.csv", f"domain;text\nd;{text}\n".encode("cp1252"))[0].text == text


def test_a_workbook(read_file):
    book, file = openpyxl.Workbook(), io.BytesIO()
    when = datetime.fromisoformat("2022-03-14 15:00")
    for row in (
        ["Clippings"],
        [],
        ["分类", "正文", "日期"],
        ["d", CHINESE, when],
        ["d", None, when],
    ):
        book.active.append(row)
    book.create_sheet("Empty")
    book.save(file)
    document, rejection = read_file("a.xlsx", file.getvalue())
    assert (document.text, document.time.isoformat()) == (CHINESE, "2022-03-14T15:00:00+08:00")
    assert rejection.where.endswith("a.xlsx:Sheet:5")


@pytest.mark.parametrize("time", ["1970-01-01", "2999-01-01"])
def test_a_file_with_no_usable_time_is_undated(read_file, time):
    assert read_file("a.csv", f"text,date\nt,{time}\n", "d")[0].time == "undated"


def test_markdown_gives_its_prose(read_file):
    text = "---\ntitle: 'Cranes'\ndate: 2022-03-14\n---\n# A **new** [quay](http://x.example)\n```\nx\n```"
    [document] = read_file("a.md", text, "d")
    assert (document.title, document.text, document.time.day) == ("Cranes", "A new quay", 14)


@pytest.mark.parametrize(
    ("text", "encoding", "declared"),
    [(CHINESE, "gbk", "utf-8"), (CHINESE, "utf-8", "gb2312"), (TRADITIONAL, "big5", "iso-8859-1")],
)
@pytest.mark.parametrize("damage", [b"", b"\xb0"])
def test_a_page_is_read_whatever_it_declares(read_file, text, encoding, declared, damage):
    html = page(text, declared).encode(encoding).replace(b"</a>", damage + b"</a>")
    [document] = read_file("a.html", html, "d")
    assert text in document.text and "Subscribe" not in document.text
    assert (document.title, document.time.isoformat()) == (
        "New terminal",
        "2022-03-04T08:30:00+08:00",
    )


def test_a_fragment_of_a_page(read_file):
    assert ENGLISH in read_file("a.html", f"<div><p>{ENGLISH * 5}</p></div>", "d")[0].text


def test_subfolders_name_domains(tmp_path, settings):
    files = {"a/1.txt": "one", "b/deep/1.txt": "two", "b/x.pdf": "%PDF", "b/.hidden": "x"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    steps = []
    one, two, pdf = read(str(tmp_path), settings, progress=steps.append)
    assert (one.domain, two.domain, one.time) == ("a", "b", "undated")
    assert one.id != two.id and isinstance(pdf, Rejection)
    assert sum(steps) == size(str(tmp_path))
    assert next(read(str(tmp_path / "b" / "deep"), settings)).id == two.id


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_phrase_lists_in_any_encoding(tmp_path, encoding):
    (tmp_path / "words").write_text("自动化码头 3 n\r\n集装箱\n", encoding)
    assert read_phrases(tmp_path / "words") == ("自动化码头", "集装箱")


@pytest.mark.parametrize(
    ("lines", "phrases"),
    [
        ("LoRaWAN 1000", "LoRaWAN"),
        ("LoRaWAN 100000|heat pump 30", "LoRaWAN|heat pump"),
        ("LoRaWAN 5|heat pump 5", "LoRaWAN|heat pump"),
        ("LoRaWAN\t37|Route 66", "LoRaWAN|Route 66"),
        ("Green Quay标准 300", "Green Quay标准"),
        (
            "岸电 20|船闸|LoRaWAN 8|eSIM nz|vitamin d|air gap",
            "岸电|船闸|LoRaWAN|eSIM|vitamin d|air gap",
        ),
        ("Windows 11 5 nz|LoRaWAN 8", "Windows 11|LoRaWAN"),
        ("Windows 11", "Windows 11"),
        ("Windows 2000|Route 66|Fortune 500", "Windows 2000|Route 66|Fortune 500"),
        ("岸电|船闸|Windows 11|华为 Mate 60|plan b", "岸电|船闸|Windows 11|华为 Mate 60|plan b"),
        ("岸电|LoRaWAN 1000", "岸电|LoRaWAN 1000|LoRaWAN"),
    ],
)
def test_a_number_is_a_frequency_only_in_a_dictionary_of_jieba(tmp_path, lines, phrases):
    (tmp_path / "words").write_text(lines.replace("|", "\n"), "utf-8")
    assert "|".join(read_phrases(tmp_path / "words")) == phrases


def test_plain_json_lines_load_no_heavy_library(tmp_path):
    (tmp_path / "a.jsonl").write_text(LINES, "utf-8")
    script = (
        "import sys; from streamterm.sources import Settings, read;"
        "list(read('a.jsonl', Settings())); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    heavy = {
        "mammoth",
        "pypdfium2",
        "wordfreq",
        "chardet",
        "dateutil",
        "feedparser",
        "lxml",
        "openpyxl",
        "trafilatura",
        "urllib3",
    }
    assert not heavy & set(loaded.split())
