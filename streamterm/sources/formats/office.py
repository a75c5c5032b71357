"""Reads PDF and Word files, each of which is one document."""

import email
import json
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Final

from more_itertools import interleave_longest

from streamterm import limits
from streamterm.decoding import decode
from streamterm.limits import MB
from streamterm.models.documents import Parsed, Rejection, Rereading
from streamterm.sources.fields.markup import html_text
from streamterm.sources.formats.articles import article
from streamterm.sources.formats.converter import RAISED
from streamterm.sources.formats.pdf_layout import (
    TextRun,
    lines_of,
    notes_last,
    running_text,
    without_line_numbers,
)
from streamterm.sources.formats.word_xml import CHUNK
from streamterm.sources.formats.wrapping import unwrap
from streamterm.sources.problems import BadRecord, BadSource
from streamterm.sources.records import RecordOrigin

_REFUSALS: Final = {
    "encrypted": "it is encrypted: save a copy that needs no password",
    "damaged": "it is damaged or cut short: save it again",
    "long": f"its text is larger than {limits.MAX_RECORD_BYTES // MB} MB: split it",
    "deep": "its parts are nested too deeply: save it as text",
    "memory": "reading it takes over {memory:,} MB of memory: split it, or save it as text",
    "crash": "it is damaged, or reading it takes over {memory:,} MB of memory",
    "library": "this needs {library}. Install streamterm again, with its dependencies",
}
_NO_LETTER: Final = re.compile(r"[\x00-\x08\x0e-\x1f\ue000-\uefff\ufffd]")
_NOTE_MARK: Final = re.compile(r'<a href="#(?:foot|end)note-[^<>]{0,200}>[^<>]{0,10}</a>')
_UP, _DOWN = RAISED
_RAISED: Final = re.compile(f" ?{_UP}([^{_UP}{_DOWN}]*){_DOWN}|(?<=\\w)([⁰¹²³⁴-⁹]+)")
_MARK: Final = re.compile(r"[\W\d]{1,30}|[\W ]*(?:[a-z]|[ivx]{2,5}|TM|SM)(?:,[a-z\d]{1,2})*\W*")
_UNIT: Final = re.compile(r"(?<![A-Za-z])(?:[a-z]?m|ft|[A-Za-z])$")
_POWER: Final = re.compile("[-−]?[23²³]|[-−]1")
_TEN: Final = re.compile(r"(?<!\d)10$")
_ELEMENT: Final = re.compile(r"[A-Z][a-z]?\b")
_MIME: Final = re.compile(rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*){0,9}MIME-Version:", re.IGNORECASE)
_SUP: Final = re.compile(r"<sup\b[^<>]*>(.{0,300}?)</sup>", re.IGNORECASE)
_TITLE: Final = re.compile(r"<title>[^<>]*</title>", re.IGNORECASE)


def read_pdf(file: IO[bytes], origin: RecordOrigin) -> Parsed:
    """Return a PDF's text as it would be read aloud. Raises BadSource."""
    pages = _convert(file, "pdf_runs")

    def runs(clean: Callable[[str], str]) -> list[list[TextRun]]:
        cleaned = (
            [TextRun(clean(text), *place) for text, *place in page] for page in pages if page
        )
        return [[run for run in page if run.text] for page in cleaned]

    text = running_text(notes_last(lines_of(without_line_numbers(runs(_without_note_marks)))))
    scans = sum(page is None for page in pages)
    if not any(map(str.isalpha, text)):
        raise BadSource("it has no text, so it may be a scan: put it through OCR first")
    if len(_NO_LETTER.findall(text)) > len(text) / 4:
        raise BadSource("its fonts do not say which letters they draw: put it through OCR first")
    if scans:
        example = f"such as {scans} of {len(pages)} in {origin.name}"
        origin.notices.add("Some pages of {} are only pictures, and need OCR", example)
    former = running_text(lines_of(runs(_lowered)))
    return _with_former(article({"text": text}, origin), former, origin)


def is_word(file: IO[bytes]) -> bool:
    """Say whether a zip archive is a Word file. Raises BadSource for one that is too large."""
    try:
        with zipfile.ZipFile(file) as archive:
            parts = [part for part in archive.infolist() if part.filename.startswith("word/")]
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise BadSource(_REFUSALS["damaged"]) from None
    finally:
        file.seek(0)
    if sum(p.file_size for p in parts if p.filename.endswith(".xml")) > limits.MAX_WORD_BYTES:
        size = limits.MAX_WORD_BYTES // MB
        raise BadSource(f"without its pictures, it unpacks to over {size} MB: split it")
    return bool(parts)


def read_word(file: IO[bytes], origin: RecordOrigin) -> Parsed:
    """Return the text that a Word file shows. Raises BadSource or BadRecord."""
    content, former = _convert(file, "word_xml"), ""
    chunks = [_chunk_text(chunk.encode("latin-1")) for chunk in content["chunks"]]
    pieces = interleave_longest(content["text"].split(CHUNK), chunks)
    text = "".join(filter(None, pieces))
    if len(text) > limits.MAX_RECORD_BYTES:
        raise BadSource(_REFUSALS["long"])
    for kind in dict.fromkeys(content["left_out"] + ["embedded files"] * (None in chunks)):
        origin.notices.add(f"Left out the {kind} of {{}}", f"such as {origin.name}")
    lines = (_without_note_marks(line.strip()) for line in text.splitlines())
    with suppress(BadRecord):
        former = unwrap(html_text(_NOTE_MARK.sub("", content["former"])))
    document = article({"text": unwrap("\n".join(filter(None, lines)))}, origin)
    return _with_former(document, former, origin)


def _chunk_text(data: bytes) -> str | None:
    """Return the text of a page or a text inside a Word file, or None for another format."""
    content_type = ""
    if _MIME.match(data[:2000]):  # a web archive, whose first text is the page
        parts = email.message_from_bytes(data).walk()
        page = next((part for part in parts if part.get_content_maintype() == "text"), None)
        if page is None or not isinstance(body := page.get_payload(decode=True), bytes):
            return None
        data, content_type = body, str(page.get("Content-Type", ""))
    text = decode(data, content_type).strip()
    if text.startswith("{\\rtf") or "<pkg:package" in text[:1000]:
        return None
    if not re.search(r"</\w+>|<br", text, re.IGNORECASE):
        return text
    # In HTML, the end of a line is only a space.
    return html_text(_SUP.sub(rf"{_UP}\1{_DOWN}", _TITLE.sub("", " ".join(text.split()))))


def _without_note_marks(line: str) -> str:
    """Drop the raised marks of notes and citations. Powers, ions, isotopes and ordinals stay."""

    def kept(match: re.Match[str]) -> str:
        raised, (start, end) = match[1] or match[2] or "", match.span()
        before, after = line[max(0, start - 4) : start], line[end : end + 4]
        is_attached = bool(before) and match[0][0] != " "
        is_glued = after[:1].isascii() and after[:1].isalpha()
        if is_attached and _TEN.search(before) and raised[-1:].isdigit():
            return f"^{raised}"
        is_power = is_attached and _UNIT.search(before) and _POWER.fullmatch(raised)
        is_isotope = before and not is_attached and _ELEMENT.match(after)
        is_in_word = is_attached and is_glued and raised.isalpha()
        if is_power or is_isotope or is_in_word or "+" in raised or not _MARK.fullmatch(raised):
            return match[0]
        return " " * (is_glued or raised.endswith(" "))

    line = re.sub(f"{_DOWN}( ?){_UP}", r"\1", line)
    return _lowered(_RAISED.sub(kept, line)).strip()


def _lowered(text: str) -> str:
    return text.replace(_UP, "").replace(_DOWN, "")


def _with_former(document: Parsed, text: str, origin: RecordOrigin) -> Parsed:
    """Add the text that version 0.2 read in the file, if that was another."""
    former = article({"text": text}, origin)
    if isinstance(document, Rejection) or isinstance(former, Rejection) or former == document:
        return document
    both = Rereading(**dict(document), former_id=former.id, former_text=former.text)
    return both if len(both.to_json()) <= limits.MAX_RECORD_BYTES else document


def _convert(file: IO[bytes], reader: str) -> Any:
    memory, seconds = limits.MAX_CONVERSION_BYTES, limits.MAX_CONVERSION_SECONDS
    program = [sys.executable, "-P", str(Path(__file__).with_name("converter.py"))]
    with tempfile.TemporaryFile() as copy:
        while block := file.read(MB):
            copy.write(block)
            if copy.tell() > limits.MAX_OFFICE_BYTES:
                raise BadSource(f"it is larger than {limits.MAX_OFFICE_BYTES // MB} MB")
        copy.seek(0)
        try:
            command = [*program, reader, str(memory), str(limits.MAX_RECORD_BYTES)]
            done = subprocess.run(command, stdin=copy, capture_output=True, timeout=seconds)
        except subprocess.TimeoutExpired:
            raise BadSource(f"reading it takes over {seconds} seconds: split it") from None
    # PDFium aborts when it is refused memory.
    answer = {"refusal": "crash"} if done.returncode else json.loads(done.stdout)
    if "refusal" in answer:
        library = "pypdfium2" if reader == "pdf_runs" else "lxml and mammoth"
        raise BadSource(_REFUSALS[answer["refusal"]].format(memory=memory // MB, library=library))
    return answer["content"]
