"""Tells a file's format from its content and its suffix, and calls that format's reader."""

import gzip
import re
import zlib
from collections.abc import Iterator
from pathlib import PurePath
from typing import IO, cast

from streamterm.decoding import bounded_lines, open_text
from streamterm.limits import MAX_RECORD_BYTES, MAX_RESPONSE_BYTES, MB
from streamterm.models.documents import Parsed
from streamterm.sources.formats.feeds import read_feed
from streamterm.sources.formats.json_files import read_json, read_json_lines
from streamterm.sources.formats.tables import has_header, read_csv, read_workbook
from streamterm.sources.problems import BadRecord, BadSource, NotRecords
from streamterm.sources.records import RecordOrigin

HEAD = 65536
"""The number of characters at the start of a file from which its format is told."""

_JSON = {".json", ".jsonl", ".ndjson"}
TABLES = {".csv", ".tsv", ".tab"}
_PAGES = {".html", ".htm", ".xhtml", ".shtml"}
_MARKDOWN = {".md", ".markdown"}
_FEEDS = {".xml", ".rss", ".atom", ".rdf"}
_OFFICE = {".pdf", ".docx", ".docm"}
_OTHERS = {".txt", ".text", ".xlsx", ".xlsm"}
SUFFIXES = _JSON | TABLES | _PAGES | _MARKDOWN | _FEEDS | _OFFICE | _OTHERS

_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "it is an old or encrypted Office file: save it as plain docx or xlsx",
    b"{\\rt": "it is RTF: save it as text",
}
_BINARY = re.compile(r"[\x00-\x08\x0e-\x19\udcff]")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_ROOT = re.compile(r"<(?:\w{1,20}:)?([A-Za-z]\w*)")
_OBJECT_LINE = re.compile(r'^\{ ?".*\}[ \t\r]*$', re.MULTILINE)
_JSON_START = re.compile(r'\[\s*[{\]]|\{\s*["}]')
# A Twitter archive's files are scripts.
_ASSIGNMENT = re.compile(r"\ufeff?window\.[\w.]+ ?= ?(?=\[)")
_FEED_START = re.compile(r"<(?:rss\s+(?:version|xmlns)|(?:feed|rdf:RDF)\s+xml)")


def suffix_of(name: str) -> str:
    """Return a name's suffix in lower case, looking past a final .gz."""
    return PurePath(name.lower().removesuffix(".gz")).suffix


def is_json_lines(head: str) -> bool:
    """Say whether a line is a whole object, and not one inside something larger."""
    start = head.lstrip("\ufeff \t\r\n")
    if re.match(r"<|\[\s*\{|\{\s*\n|\{.*\[\s*\n", start):
        return False
    return _OBJECT_LINE.search(start) is not None


def read_stream(file: IO[bytes], suffix: str, origin: RecordOrigin) -> Iterator[Parsed]:
    """Yield the records in a seekable file. Raises BadSource."""

    def reread(origin: RecordOrigin) -> Iterator[Parsed]:
        position = file.tell()
        file.seek(0)
        try:
            yield from _read(file, suffix, origin)
        finally:
            file.seek(position)

    return _read(file, suffix, origin.rereading(reread))


def _read(file: IO[bytes], suffix: str, origin: RecordOrigin) -> Iterator[Parsed]:
    try:
        if _magic(file).startswith(b"\x1f\x8b"):
            file = cast("IO[bytes]", gzip.GzipFile(fileobj=file, mode="rb"))
        magic = _magic(file)
        if magic in _OTHER_FORMATS:
            raise BadSource(_OTHER_FORMATS[magic])
        if magic == b"%PDF" or (suffix == ".pdf" and b"%PDF-" in _magic(file, 1024)):
            from streamterm.sources.formats.office import read_pdf

            yield read_pdf(file, origin)
        elif magic == b"PK\x03\x04":
            from streamterm.sources.formats.office import is_word, read_word

            if is_word(file):
                yield read_word(file, origin)
            else:
                yield from read_workbook(file, origin)
        elif suffix in _OFFICE:
            raise BadSource(f"it is named {suffix}, but is something else, or is damaged")
        else:
            text = open_text(file, origin.content_type)
            try:
                yield from _read_text(text, suffix, origin)
            finally:
                text.detach()  # or it would close the caller's file
    except BadRecord as error:  # in a file that is one document
        yield origin.rejection(str(error))
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise BadSource("its gzip data is damaged or cut short") from None


def _magic(file: IO[bytes], length: int = 4) -> bytes:
    magic = file.read(length)
    file.seek(0)
    return magic


def _read_text(text: IO[str], suffix: str, origin: RecordOrigin) -> Iterator[Parsed]:
    head = text.read(HEAD)
    text.seek(0)
    start = head.lstrip("\ufeff \t\r\n")
    if not start and len(head) < HEAD:
        return
    tag = _ROOT.search(_COMMENT.sub("", start)) if start.startswith("<") else None
    root = tag[1].lower() if tag else None
    is_page = root in ("html", "head") or start[:14].lower() == "<!doctype html"
    if root in ("rss", "feed", "rdf"):
        yield from read_feed(_read_whole(text, MAX_RESPONSE_BYTES), origin)
    elif not is_page and (stray := _stray_text(head, suffix, origin)):
        yield from read_feed(_read_whole(text, MAX_RESPONSE_BYTES)[stray:], origin)
    elif root == "opml":
        raise BadSource("it is a list of feeds: save it as a file named *.opml, and give that")
    elif suffix in _FEEDS:
        raise BadSource("it is not an RSS or Atom feed")
    elif suffix in _PAGES or is_page:
        yield _read_article(text, ".html", suffix, origin)
    elif suffix in _MARKDOWN:
        yield _read_article(text, ".md", suffix, origin)
    elif suffix in TABLES:
        yield from read_csv(text, head, origin)
    elif assignment := _ASSIGNMENT.match(head):
        text.read(assignment.end())
        yield from read_json(text, origin)
    elif _spans_lines(start, suffix):
        yield from read_json(text, origin)
    elif suffix in _JSON or (is_json_lines(start) and (suffix != ".txt" or start[0] == "{")):
        yield from read_json_lines(bounded_lines(text), origin)
    elif len(_BINARY.findall(head)) > len(head) / 50:
        raise BadSource("it is not text, a table, JSON, a feed or a page")
    elif has_header(head, origin.settings.fields):  # Excel's "Unicode Text" is a .txt
        yield from read_csv(text, head, origin)
    else:
        yield _read_article(text, ".txt", suffix, origin)


def _stray_text(head: str, suffix: str, origin: RecordOrigin) -> int:
    """Return the length of what a server printed before a feed, such as a script's warning."""
    may_be_feed = suffix in _FEEDS or not suffix or (origin.address and suffix not in _MARKDOWN)
    feed = may_be_feed and not _JSON_START.match(head.lstrip()) and _FEED_START.search(head)
    return feed.start() if feed else 0


def _read_article(text: IO[str], kind: str, suffix: str, origin: RecordOrigin) -> Parsed:
    from streamterm.sources.formats.articles import read_markdown, read_page, read_text

    if origin.expects_records or suffix in _JSON | TABLES:
        raise NotRecords("it is a page or a message, where records were expected")
    read = {".html": read_page, ".md": read_markdown, ".txt": read_text}[kind]
    return read(_read_whole(text, MAX_RECORD_BYTES), origin)


def _spans_lines(start: str, suffix: str) -> bool:
    """Say whether it is JSON, but not one record to a line."""
    if not _JSON_START.match(start) or is_json_lines(start):
        return False
    # In a file named for JSON Lines, a first line that is long or broken is only that.
    return suffix not in (".jsonl", ".ndjson") or bool(re.match(r"\[|\{\s*\n", start))


def _read_whole(text: IO[str], limit: int) -> str:
    """Return all of a text, or raise BadSource if it is longer than `limit`."""
    content = text.read(limit + 1)
    if len(content) > limit:
        raise BadSource(f"it is larger than {limit // MB} MB")
    return content.encode(errors="ignore").decode()  # without the marks of damaged bytes
