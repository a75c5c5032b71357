"""This program takes the text out of a PDF or a Word file, in a process of its own.

A small file of either kind can unpack without bound, and PDFium is native code that is not
thread-safe. So this runs apart, under a cap on memory. It imports nothing of streamterm, in order
to start quickly. It reads the file from standard input, and prints one JSON object.
"""

import json
import math
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from ctypes import c_double
from itertools import pairwise
from statistics import mode
from typing import IO, Any, NamedTuple

_WORD = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?")
_WIDE = re.compile(r"[\u2e80-\u9fff\uff00-\uffef]")


class Refusal(Exception):
    """The file cannot be read. The argument is a word for the cause, which `office.py` explains."""


def word_html(file: IO[bytes], longest: int) -> str:
    """Return the body and the notes as HTML, with tracked changes accepted."""
    import mammoth

    no_images = mammoth.images.img_element(lambda _: {})
    html: str = mammoth.convert_to_html(
        file, convert_image=no_images, include_embedded_style_map=False
    ).value
    if len(html) > 4 * longest:
        raise Refusal("long")
    return html


def pdf_pages(file: IO[bytes], longest: int) -> Iterator[list[list[Any]] | None]:
    """Yield each page's runs of text in the order of the file, or None for a page of pictures."""
    import pypdfium2
    from pypdfium2 import raw

    try:
        document = pypdfium2.PdfDocument(file)
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise Refusal("encrypted" if is_locked else "damaged") from None
    for page in document:
        text = page.get_textpage()
        if (longest := longest - text.count_chars()) < 0:
            raise Refusal("long")
        runs = _runs(text.raw, text.count_chars())
        yield runs if runs or not any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])) else None
        page.close()


class _Piece(NamedTuple):
    """Some of a page's characters, and their place with the text upright and `level` downward."""

    start: int
    end: int
    left: float
    right: float
    level: float
    size: float


def _runs(page: Any, count: int) -> list[list[Any]]:
    """Return each stretch of a line that has no wide gap: text, left, right, level and size."""
    from pypdfium2 import raw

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

    runs: list[list[Any]] = []
    for line in _lines(piece(*word) for word in words):
        # Signs in another font, such as quotation marks in Chinese, may come after their line.
        if any(after.left < before.right - before.size for before, after in pairwise(line)):
            line = [piece(n, n + 1) for word in line for n in range(word.start, word.end)]
            line.sort(key=lambda word: word.left)
        main = max(line, key=lambda word: word.right - word.left)
        gaps = [after.left - before.right for before, after in pairwise(line)]
        narrowest = min(gaps) if len(gaps) > 1 else 0
        for before, word in zip([None, *line], line, strict=False):
            written = text[word.start : word.end]
            if before and (space := between(before, word, narrowest)) is not None:
                runs[-1][0] += space + written
                runs[-1][2] = word.right
            else:
                runs.append([written, word.left, word.right, main.level, main.size])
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


def main(kind: str, memory: int, longest: int) -> None:
    """Convert standard input within `memory` bytes, and refuse over `longest` characters."""
    with suppress(ImportError, ValueError, OSError):  # not on Windows, or under a lower cap
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    file = sys.stdin.buffer
    try:
        content = list(pdf_pages(file, longest)) if kind == "pdf" else word_html(file, longest)
        answer = json.dumps({"content": content})
    except Refusal as refusal:
        answer = json.dumps({"refusal": refusal.args[0]})
    except MemoryError:
        answer = '{"refusal": "memory"}'
    except ImportError:
        answer = '{"refusal": "library"}'
    except Exception:  # both libraries let through whatever their parsers raise
        answer = '{"refusal": "damaged"}'
    print(answer)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
