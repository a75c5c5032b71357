"""Reads a file of names into rows, whether it was typed or saved from a spreadsheet."""

import csv
import io
import logging
import re
import warnings
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Final, TypeAlias

from streamterm.decoding import decode
from streamterm.errors import StreamtermError

log = logging.getLogger(__name__)

Rows: TypeAlias = list[list[str]]

QUOTED: Final = re.compile('["“「][^"”」]*["”」]')
_OPENING_QUOTE: Final = re.compile(r'(?<![^\s(（:])["“「]')
_COMMENT: Final = re.compile(r"#+( |$)|sep=.?$|```")  # a hashtag has no space after its sign
_FORMULA_GUARD: Final = re.compile(r"^'(?=[=+\-@＝＋－＠])")  # which our own exports add
_OTHER_NAMES: Final = re.compile(
    r"(alias(es)?|synonyms?|forms|variants?|abbreviations?|acronyms?|aka|also known as|english"
    r"|chinese|(other|alternative|short|english|chinese) names?|别名|別名|简称|簡稱|同义词"
    r"|[中英]文名?[称稱]?) ?\d*"
)
_NAME: Final = re.compile(
    r"(\w+ )?(name|term|keyword)s?( en| zh| ?\d+)?|(word|phrase|client|brand)s?|query|company"
    r"|(公司|客户|品牌)?名[称稱]|关键[词字]|關鍵[詞字]|词语?|术语|公司|客户|品牌"
)


def read_rows(path: Path | None) -> Rows:
    """Return the names on each line, without any comments, header or columns of other things."""
    try:
        return _rows(path, path.read_bytes()) if path else []
    except OSError as error:
        raise StreamtermError(f"cannot read {path}: {error.strerror}") from error


@cache
def warn_once(message: str) -> None:
    """Warn of something in a file, which a running process reads again and again."""
    log.warning("%s", message)


@lru_cache(8)
def _rows(path: Path, data: bytes) -> Rows:
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        rows, is_table = _workbook_rows(path, data), True
    else:
        rows, is_table = _text_rows(path, decode(data))
    rows = [[" ".join(cell.split()) for cell in row] for row in rows]
    rows = [row for row in rows if any(row) and not _COMMENT.match("\t".join(row).strip())]
    return [
        [_FORMULA_GUARD.sub("", name) for cell in row for name in _split(cell, "|｜") if name]
        for row in (_under_header(path, rows) if is_table else rows)
    ]


def _workbook_rows(path: Path, data: bytes) -> Rows:
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = load_workbook(io.BytesIO(data), data_only=True)
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
        raise StreamtermError(f"cannot read {path}: save it as CSV or xlsx") from error
    sheet, *others = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
    if any(any(map(any, other.values)) for other in others):
        warn_once(f"Only the first sheet of {path} is read.")
    return [["" if cell is None else str(cell) for cell in row] for row in sheet.values]


def _text_rows(path: Path, text: str) -> tuple[Rows, bool]:
    """Return each line's cells, and whether the text is a table."""
    is_csv = path.suffix.lower() in (".csv", ".tsv")
    delimiter = _delimiter(path, text, is_csv)
    is_table = is_csv or delimiter in text
    # In a typed list, quotation marks are a query's. Only a spreadsheet doubles them.
    if is_csv or delimiter != "\t" or '""' in text:
        with suppress(csv.Error):
            cells = csv.reader(
                io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True
            )
            return list(cells), is_table
    return [_split(line, delimiter) for line in text.splitlines()], is_table


def _delimiter(path: Path, text: str, is_csv: bool) -> str:
    """Return what parts the cells. `csv.Sniffer` would cut `Tesla, Inc.` and `2,4-D` in two."""
    lines = [QUOTED.sub("x", line) for line in text.splitlines() if line.strip()]
    lines = [line for line in lines if not _COMMENT.match(line)]

    def uses(sign: str) -> int:
        """Count the lines that have the sign as neither prose nor a number would."""
        pattern = re.compile(rf"(?<!\d){sign}(?! )|{sign}(?![ \d])")
        return sum(bool(pattern.search(line)) for line in lines if sign in line)

    best = max("\t;,", key=uses)
    if uses(best) > (0 if is_csv or best == "\t" else len(lines) / 2):
        return best
    for sign in ";," if is_csv else "":
        widths = [line.count(sign) for line in lines]
        if len(lines) > 1 and min(widths) == max(widths) > 0:
            return sign
        if line := next((line for line in lines if sign in line), None):
            warn_once(
                f"{path} has `{line}`, which is taken for one name. Put | between several, or "
                "quotation marks around one."
            )
    return "\t"


def _split(line: str, signs: str) -> list[str]:
    """Split a line at those signs, other than inside a query's brackets or quotation marks."""
    names, start = list[str](), 0
    for sign in re.finditer(f"[{signs}]", line):
        outside = QUOTED.sub("", name := line[start : sign.start()])
        depth = sum(map(outside.count, "(（")) - sum(map(outside.count, ")）"))
        if depth <= 0 and not _OPENING_QUOTE.search(outside):
            names, start = [*names, name], sign.end()
    return [name.strip() for name in (*names, line[start:])]


def _under_header(path: Path, rows: Rows) -> Rows:
    """Return the columns of names, if a header says which they are. A title may be above it."""
    wide = next((place for place, row in enumerate(rows[:4]) if sum(map(bool, row)) > 1), 0)
    for start in (wide, 0) if rows else ():
        labels = [re.sub(r"[\W_]+", " ", cell.lower()).strip() for cell in rows[start]]
        others = [n for n, label in enumerate(labels) if _OTHER_NAMES.fullmatch(label)]
        names = [n for n, label in enumerate(labels) if _NAME.fullmatch(label) and n not in others]
        if (names or others) and not any(map(str.isdigit, labels)):
            known = {*(names or [0]), *others}
            unread = {n for n, label in enumerate(labels) if label or n < min(known)} - known
            if (ignored := [rows[start][n] for n in sorted(unread)]) and "term" not in labels:
                warn_once(f"No names are read from these columns of {path}: {', '.join(ignored)}.")
            body = (row for row in rows[start + 1 :] if row != rows[start])
            width = max(map(len, rows))
            order = sorted(set(range(width)) - unread, key=lambda n: (n not in (names or [0]), n))
            return [[row[n] for n in order if n < len(row)] for row in body]
    return rows
