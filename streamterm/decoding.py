"""Turns bytes in an unknown encoding into text.

Too many declarations are wrong, so one matters only where the bytes are too few to tell. chardet
and charset-normalizer each rule an encoding out for one bad byte, which real pages and exports
have. So no single call to either is enough: it would garble the whole file.
"""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from streamterm.limits import MAX_RECORD_BYTES, MB

DAMAGED = "not UTF-8, or not in the same encoding as the rest"
"""The reason for rejecting a record that is `damaged`."""
MARK_DAMAGE = "streamterm.mark"
"""The name of the codecs error handler that leaves a mark for `damaged` to find."""

_BLOCK = 65536
_DAMAGE = "\udcff"
_DECLARATION = re.compile(rb"""(?:charset|coding) ?[=:] ?["']?([\w-]{0,20})""", re.IGNORECASE)
_FEW_BYTES = 100
"""With fewer non-ASCII bytes than this, chardet may take Chinese for any other script."""
_CHINESE = ("gb18030", "cp950")
_SUPERSETS = {"big5": "cp950", "big5hkscs": "cp950", "gb2312": "gb18030", "gbk": "gb18030"}

codecs.register_error(MARK_DAMAGE, lambda error: (_DAMAGE, getattr(error, "end", 0)))


def decode(data: bytes, content_type: str = "") -> str:
    """Return the text, with a space for any damaged bytes."""
    with open_text(io.BytesIO(data), content_type) as text:
        return text.read().replace(_DAMAGE, " ").lstrip("\ufeff")


def open_text(file: IO[bytes], content_type: str = "") -> io.TextIOWrapper:
    """Return a seekable `file` as text, whose pieces can be tested with `damaged`.

    `content_type` is the header that it came with, if it came over HTTP.
    """
    declared = _DECLARATION.search(content_type.encode(errors="ignore") + b" " + file.read(2048))
    file.seek(0)
    encoding = _encoding(_evidence(file), _codec(declared[1].decode()) if declared else None)
    file.seek(0)
    return io.TextIOWrapper(file, encoding, errors=MARK_DAMAGE)


def damaged(text: str) -> bool:
    """Say whether a piece of text from `open_text` had bytes that could not be decoded."""
    return _DAMAGE in text


def bounded_lines(text: IO[str]) -> Iterator[str | None]:
    """Yield each line as it arrives, or None for one that is longer than a record may be."""
    while line := text.readline(MAX_RECORD_BYTES + 2):
        if len(line) <= MAX_RECORD_BYTES + 1:
            yield line
            continue
        yield None
        while line and not line.endswith("\n"):
            line = text.readline(MB)


def _evidence(file: IO[bytes]) -> bytes:
    """Return the first lines that are not ASCII, however far into the file they are."""
    head = file.read(_BLOCK)
    if b"\0" in head[:200] or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return head  # UTF-16 cannot be cut at a newline's byte
    file.seek(0)
    evidence = bytearray()
    while len(evidence) < _BLOCK and (line := file.readline(16 * _BLOCK)):
        if not line.isascii():
            evidence += line
    return bytes(evidence)


def _codec(name: str) -> str | None:
    with suppress(LookupError):
        name = codecs.lookup(name).name
        return _SUPERSETS.get(name, name)
    return None


def _encoding(evidence: bytes, declared: str | None) -> str:
    if _mostly_utf8(evidence):
        return "utf-8-sig"
    import chardet

    evidence = _DECLARATION.sub(b"", evidence)  # which chardet would believe

    def detect(data: bytes) -> str:
        era = chardet.EncodingEra.MODERN_WEB  # or a lone euro sign passes for DOS Hebrew
        detected = chardet.detect(data, encoding_era=era, prefer_superset=True)["encoding"]
        return _codec(detected or "") or "utf-8"

    # chardet rules an encoding out for one bad byte, and sites cut headlines in mid-character.
    for encoding in _CHINESE:
        whole = evidence.decode(encoding, "ignore").encode(encoding)
        if 0 < len(evidence) - len(whole) < len(evidence) / 100 and detect(whole) == encoding:
            return encoding
    detected = detect(evidence)
    is_short = len(evidence) - len(evidence.decode("ascii", "ignore")) < _FEW_BYTES
    if is_short and declared in _CHINESE and detected not in _CHINESE:
        return detected if damaged(evidence.decode(declared, MARK_DAMAGE)) else declared
    return detected


def _mostly_utf8(evidence: bytes) -> bool:
    """Say whether the bytes are UTF-8. One bad line must not turn all the others into Latin-1."""
    if b"\0" in evidence[:8] or evidence.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return False
    text = evidence.decode(errors=MARK_DAMAGE)
    bad = text.count(_DAMAGE)
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    lines = text.removesuffix("\n").split("\n")
    return good >= 2 * bad or (good > 0 and sum(map(damaged, lines)) <= len(lines) / 2)
