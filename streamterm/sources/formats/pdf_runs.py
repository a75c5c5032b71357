"""Finds the runs of text in a PDF. `converter.py` runs this, so it imports none of streamterm."""

import math
import re
from collections.abc import Iterable
from ctypes import c_double
from itertools import groupby, pairwise
from statistics import mode
from typing import IO, Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

_WORD = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?")
_WIDE = re.compile(r"[\u2e80-\u9fff\uff00-\uffef]")


def read(file: IO[bytes], longest: int, marks: tuple[str, str]) -> list[list[list[Any]] | None]:
    """Return each page's runs of text in the order of the file, or None for a page of pictures.

    Raised text comes between the `marks`. Raises OverflowError past `longest` characters.
    """
    try:
        document = pypdfium2.PdfDocument(file)
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise (PermissionError if is_locked else ValueError) from None
    pages = []
    for page in document:
        text = page.get_textpage()
        if (longest := longest - text.count_chars()) < 0:
            raise OverflowError
        runs = _runs(text.raw, text.count_chars(), marks)
        is_scan = not runs and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
        pages.append(None if is_scan else runs)
        page.close()
    return pages


class _Piece(NamedTuple):
    """Some of a page's characters, and their place with the text upright and `level` downward."""

    start: int
    end: int
    left: float
    right: float
    level: float
    size: float


def _runs(page: Any, count: int, marks: tuple[str, str]) -> list[list[Any]]:
    """Return each stretch of a line that has no wide gap: text, left, right, level and size."""
    text = "".join(chr(min(raw.FPDFText_GetUnicode(page, n), 0x10FFFF)) for n in range(count))
    words = [word.span() for word in _WORD.finditer(text)]
    angles = [raw.FPDFText_GetCharAngle(page, start) for start, _ in words]
    turns = mode([round(2 * angle / math.pi) % 4 for angle in angles] or [0])
    box, matrix, x, y = raw.FS_RECTF(), raw.FS_MATRIX(), c_double(), c_double()

    def piece(start: int, end: int) -> _Piece:
        raw.FPDFText_GetCharOrigin(page, start, x, y)
        raw.FPDFText_GetLooseCharBox(page, end - 1, box)
        raw.FPDFText_GetMatrix(page, start, matrix)
        xs, ys = [x.value, box.left, box.right], [-y.value, -box.top, -box.bottom]
        for _ in range(turns):
            xs, ys = ys, [-edge for edge in xs]
        size = raw.FPDFText_GetFontSize(page, start) * math.hypot(matrix.c, matrix.d)
        # A font that the file draws itself may state any size.
        return _Piece(start, end, xs[0], max(xs), ys[0], max(size, abs(ys[1] - ys[2]) / 2))

    def between(before: _Piece, after: _Piece, narrowest: float) -> str | None:
        """Return what stands between two pieces of a line, or None for a gap that parts them."""
        gap = (after.left - before.right) / max(before.size, after.size, 1)
        if gap > 1.5:  # a justified line has such gaps too, but then all of them are alike
            return " " if after.left - before.right < 1.2 * narrowest else None
        is_next = after.start == before.end + 1 and text[before.end] == " "
        if is_next and not raw.FPDFText_IsGenerated(page, before.end):
            return " "
        # PDFium also sees spaces in Chinese that is stretched to fill its line.
        if _WIDE.search(text[before.end - 1] + text[after.start]):
            return " " * (gap > 0.5)
        return " " * (is_next or gap > 0.12)

    def written(word: _Piece, usual: _Piece) -> str:
        """Return a word, with marks around what is both above its line and smaller."""

        def is_raised(place: int) -> bool:
            raw.FPDFText_GetCharOrigin(page, place, x, y)
            rise = usual.level - (-y.value, -x.value, y.value, x.value)[turns]
            return rise > 0.2 * usual.size and piece(place, place + 1).size < 0.9 * usual.size

        groups = groupby(range(word.start, word.end), is_raised)
        stretches = ((is_up, "".join(text[n] for n in places)) for is_up, places in groups)
        return "".join(stretch.join(marks) if is_up else stretch for is_up, stretch in stretches)

    runs: list[list[Any]] = []
    for line in _lines(piece(*word) for word in words):
        # Signs in another font, such as quotation marks in Chinese, may come after their line.
        if any(after.left < before.right - before.size for before, after in pairwise(line)):
            line = [piece(n, n + 1) for word in line for n in range(word.start, word.end)]
            line.sort(key=lambda word: word.left)
        main = max(line, key=lambda word: word.right - word.left)
        gaps = [after.left - before.right for before, after in pairwise(line)]
        narrowest = min(gaps) if len(gaps) > 1 else 0
        spaced = [(None, line[0]), *((between(a, b, narrowest), b) for a, b in pairwise(line))]
        starts = [n for n, (space, _) in enumerate(spaced) if space is None]
        for start, end in pairwise([*starts, len(line)]):
            widest = max(line[start:end], key=lambda word: word.right - word.left)
            places = range(widest.start, widest.end, 1 + (widest.end - widest.start) // 8)
            samples = sorted((piece(n, n + 1) for n in places), key=lambda sample: sample.size)
            usual = samples[2 * len(samples) // 3]
            run = "".join((space or "") + written(w, usual) for space, w in spaced[start:end])
            runs.append([run, line[start].left, line[end - 1].right, main.level, main.size])
    return runs


def _lines(words: Iterable[_Piece]) -> list[list[_Piece]]:
    lines: list[list[_Piece]] = []
    for word in words:
        last = lines[-1][-1] if lines else None
        if last and abs(word.level - last.level) <= 0.6 * max(word.size, last.size):
            lines[-1].append(word)
        else:
            lines.append([word])
    return lines
