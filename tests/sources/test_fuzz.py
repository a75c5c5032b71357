import gzip
import io
import json
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamterm.models.documents import Document
from streamterm.settings import Settings
from streamterm.sources.fields.presets import _SERVICE_KEYS
from streamterm.sources.formats.sniffing import read_stream, suffix_of
from streamterm.sources.problems import BadSource
from streamterm.sources.records import RecordOrigin
from tests.sources.samples import CHINESE, ENGLISH, item, page, parse_record, pdf, rss

SETTINGS = Settings(timezone="Asia/Shanghai")
RECORD = {"id": 1, "title": "a", "text": CHINESE, "date": "2022/3/14 15:00"}
TABLE = f'id,title,text,date\n1,a,"{ENGLISH}",14 Mar 2022\n2,b,{CHINESE},\n'
ENTRY = "<link>/a</link><pubDate>14 Mar 2022</pubDate><description>&lt;p>b</description>"
JSON_FEED = {"version": "https://jsonfeed.org/version/1", "items": [{"id": 1, "summary": "s"}]}


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(list(RECORD))
    book.active.append(list(RECORD.values()))
    book.save(file)
    return file.getvalue()


FILES = {
    "a.jsonl": f"{json.dumps(RECORD, ensure_ascii=False)}\n".encode() * 2,
    "a.json": json.dumps([RECORD, RECORD], indent=1).encode(),
    "feed.json": json.dumps(JSON_FEED).encode(),
    "a.csv": TABLE.encode("gb18030"),
    "a.txt": TABLE.encode("utf-16"),
    "a.csv.gz": gzip.compress(TABLE.encode(), mtime=0),
    "a.xlsx": workbook(),
    "a.pdf": pdf([(50, 50, ENGLISH[:40]), (50, 62, ENGLISH[40:]), (50, 90, CHINESE)]),
    "a.xml": rss(item("a", ENTRY), item(CHINESE)).encode(),
    "a.html": page(ENGLISH).encode(),
    "a.md": f"---\ntitle: a\ndate: 2022-03-14\n---\n# b\n{CHINESE}".encode(),
}
PIECES = [*(bytes([byte]) for byte in b'\0\xff"<>[]{},\r\n\\'), b"&#xD800;", b"\\ud800", b"<!["]
EDITS = st.tuples(st.floats(0, 1), st.integers(0, 9), st.sampled_from(PIECES) | st.binary())


@pytest.mark.parametrize("name", FILES)
@given(edits=st.lists(EDITS, min_size=1, max_size=4))
def test_a_damaged_file_gives_sound_documents_or_a_reason(name, edits):
    content = bytearray(FILES[name])
    for share, removed, inserted in edits:
        start = int(share * len(content))
        content[start : start + removed] = inserted
    with suppress(BadSource):
        for record in read_stream(
            io.BytesIO(content), suffix_of(name), RecordOrigin(name, SETTINGS, "d")
        ):
            if isinstance(record, Document):
                raw = record.model_dump_json(exclude_none=True).encode()
                assert parse_record(raw, SETTINGS, canonical=True) == record
            else:
                assert record.reason


OTHER_NAMES = "text title message data includes users type date id commit did record reblog acct"
OTHER_NAMES += " content chat code $date"
NAMES = st.sampled_from([*sorted(_SERVICE_KEYS), *OTHER_NAMES.split()])
LEAVES = st.sampled_from([None, True, 0, 503, 1.5, "", "at://", "message", "Create", "2022-03-14"])
SHAPES = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner), max_leaves=12
)


@settings(max_examples=300)
@given(st.dictionaries(NAMES, SHAPES))
def test_a_record_that_only_resembles_a_service_s_gives_a_document_or_a_reason(value):
    file = io.BytesIO(json.dumps(value).encode())
    for record in read_stream(file, ".json", RecordOrigin("a", SETTINGS, "d")):
        assert (record.title or record.text) if isinstance(record, Document) else record.reason
