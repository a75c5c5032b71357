"""Reads PDF and Word files, each of which is one document."""

import json
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import IO, Any, Final

from streamterm import limits
from streamterm.limits import MB
from streamterm.models.documents import Parsed
from streamterm.sources.fields.markup import html_text
from streamterm.sources.formats.articles import article
from streamterm.sources.formats.pdf_layout import TextRun, running_text
from streamterm.sources.formats.wrapping import unwrap
from streamterm.sources.problems import BadRecord, BadSource
from streamterm.sources.records import RecordOrigin

_REFUSALS: Final = {
    "encrypted": "it is encrypted: save a copy that needs no password",
    "damaged": "it is damaged or cut short: save it again",
    "long": f"its text is larger than {limits.MAX_RECORD_BYTES // MB} MB: split it",
    "memory": "reading it takes over {memory:,} MB of memory: split it, or save it as text",
    "crash": "it is damaged, or reading it takes over {memory:,} MB of memory",
    "library": "this needs {library}. Install streamterm again, with its dependencies",
}
_NO_LETTER: Final = re.compile(r"[\x00-\x08\x0e-\x1f\ue000-\uefff\ufffd]")
_NOTE_MARK: Final = re.compile(r'<a href="#(?:foot|end)note-[^<>]{0,200}>[^<>]{0,10}</a>')


def read_pdf(file: IO[bytes], origin: RecordOrigin) -> Parsed:
    """Return a PDF's text as it would be read aloud. Raises BadSource."""
    pages = _convert(file, "pdf")
    text = running_text([[TextRun(*run) for run in page] for page in pages if page])
    scans = sum(page is None for page in pages)
    if not any(map(str.isalpha, text)):
        raise BadSource("it has no text, so it may be a scan: put it through OCR first")
    if len(_NO_LETTER.findall(text)) > len(text) / 4:
        raise BadSource("its fonts do not say which letters they draw: put it through OCR first")
    if scans:
        example = f"such as {scans} of {len(pages)} in {origin.name}"
        origin.notices.add("Some pages of {} are only pictures, and need OCR", example)
    return article({"text": text}, origin)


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
    """Return a Word file's body, tables, text boxes and notes. Raises BadSource."""
    try:
        text = html_text(_NOTE_MARK.sub("", _convert(file, "word")))
    except BadRecord:
        raise BadSource(f"it is nested more than {limits.MAX_HTML_DEPTH} deep") from None
    return article({"text": unwrap(text)}, origin)


def _convert(file: IO[bytes], kind: str) -> Any:
    memory, seconds = limits.MAX_CONVERSION_BYTES, limits.MAX_CONVERSION_SECONDS
    program = [sys.executable, "-P", str(Path(__file__).with_name("converter.py"))]
    with tempfile.TemporaryFile() as copy:
        while block := file.read(MB):
            copy.write(block)
            if copy.tell() > limits.MAX_OFFICE_BYTES:
                raise BadSource(f"it is larger than {limits.MAX_OFFICE_BYTES // MB} MB")
        copy.seek(0)
        try:
            command = [*program, kind, str(memory), str(limits.MAX_RECORD_BYTES)]
            done = subprocess.run(command, stdin=copy, capture_output=True, timeout=seconds)
        except subprocess.TimeoutExpired:
            raise BadSource(f"reading it takes over {seconds} seconds: split it") from None
    # PDFium aborts when it is refused memory.
    answer = {"refusal": "crash"} if done.returncode else json.loads(done.stdout)
    if "refusal" in answer:
        library = "pypdfium2" if kind == "pdf" else "mammoth"
        raise BadSource(_REFUSALS[answer["refusal"]].format(memory=memory // MB, library=library))
    return answer["content"]
