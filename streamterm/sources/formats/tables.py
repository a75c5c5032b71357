"""Reads CSV, TSV and workbooks: a header somewhere near the top, then a record in each row."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import IO, Any

from streamterm.decoding import bounded_lines
from streamterm.limits import MAX_RECORD_BYTES, MAX_WORKBOOK_BYTES
from streamterm.models.documents import Document, Parsed
from streamterm.sources.fields.mapping import fold, list_names, meaning_of
from streamterm.sources.problems import BadSource
from streamterm.sources.records import TOO_LARGE, RecordOrigin
from streamterm.workbooks import visible_sheets

_DELIMITERS = ",\t;|"
_HEADER_ROWS = 50
_PROSE = {"text", "title"}
_ROUNDED = re.compile(r"\d[.,]\d+[Ee]\+\d\d")

Row = tuple[object, Sequence[Any] | str]
"""A row's place, and its cells or the reason why it has none."""


def has_header(head: str, mapped: Mapping[str, str]) -> bool:
    """Say whether text of unknown format starts with a row of several known columns."""
    rows = chain.from_iterable(_sample(head, delimiter)[:1] for delimiter in _DELIMITERS)
    return any(_header_strength(row, mapped) > 1 for row in rows)


def read_csv(text: IO[str], head: str, origin: RecordOrigin) -> Iterator[Parsed]:
    """Yield a record for each row. The delimiter is the one that best fits `head`, the start."""

    def fit(delimiter: str) -> tuple[int, int]:
        rows = _sample(head, delimiter)
        strengths = (_header_strength(row, origin.settings.fields) for row in rows)
        return max(strengths, default=0), min((len(row) for row in rows[:3]), default=0)

    return _read_table(_csv_rows(text, max(_DELIMITERS, key=fit)), origin)


def read_workbook(file: IO[bytes], origin: RecordOrigin) -> Iterator[Parsed]:
    """Yield the rows of every visible sheet that has a column of text. Raises BadSource."""
    refusals = []
    with visible_sheets(file, MAX_WORKBOOK_BYTES, BadSource) as sheets:
        for title, cells in sheets.items():
            rows = ((f"{title}:{number}", row) for number, row in enumerate(cells, 1))
            try:
                yield from _read_table(rows, origin)
            except BadSource as refusal:
                refusals.append((title, refusal))
    if len(sheets) == 1 and refusals:
        raise refusals[0][1]
    for title, reason in refusals:
        yield origin.rejection(str(reason), title)


def _read_table(rows: Iterable[Row], origin: RecordOrigin) -> Iterator[Parsed]:
    filled = (row for row in rows if any(map(_cell_text, row[1])))
    top = list(islice(filled, _HEADER_ROWS))
    if not top:
        return
    start, names = _find_header(top, origin)
    for place, cells in chain(top[start + 1 :], filled):
        if isinstance(cells, str):
            yield origin.rejection(cells, place)
            continue
        values = [_cell_text(cell) for cell in cells]
        if any(values[len(names) :]):
            reason = f"{len(values)} cells under {len(names)} columns: put quotes around the text"
            yield origin.rejection(reason, place)
        # Files that were joined repeat the header, and one pasted from a chat keeps its fence.
        elif values != names and values != ["```"]:
            record = dict.fromkeys(names, "")
            for name, value in zip(names, values, strict=False):
                record[name] = record[name] or value
            yield _without_rounded_id(origin.document(record, place))


def _without_rounded_id(record: Parsed) -> Parsed:
    """Drop an id that Excel has saved as 1.73E+18, which many rows then share."""
    if isinstance(record, Document) and _ROUNDED.fullmatch(record.id or ""):
        return record.model_copy(update={"id": None})
    return record


def _find_header(top: Sequence[Row], origin: RecordOrigin) -> tuple[int, list[str]]:
    mapped = origin.settings.fields
    rows = [[] if isinstance(cells, str) else list(map(_cell_text, cells)) for _, cells in top]
    start = max(range(len(rows)), key=lambda index: _header_strength(rows[index], mapped))
    if not _header_strength(rows[start], mapped):
        columns = list_names(max(rows[:5], key=lambda row: sum(map(bool, row))))
        raise BadSource(f"it has no column of text among {columns}. Set fields.text to one of them")
    names = rows[start]
    fields = _fields(names, mapped)
    for field, name in mapped.items():
        if field not in fields:
            raise BadSource(f"fields.{field} is {name}, but its columns are {list_names(names)}")
    if not (origin.domain or origin.folder or fields & {"domain", "category"}):
        raise BadSource(
            f"it has no column of domains among {list_names(names)}. "
            "Give --domain, or set fields.domain to one of them"
        )
    # A workbook's rows have no fixed width, so a note beside the table is not a stray cell.
    if isinstance(top[start][1], tuple):
        names += [""] * (max(map(len, rows)) - len(names))
    return start, names


def _header_strength(row: Sequence[str], mapped: Mapping[str, str]) -> int:
    fields = _fields(row, mapped)
    return len(fields) if fields & _PROSE else 0


def _fields(row: Sequence[str], mapped: Mapping[str, str]) -> set[str]:
    names = {fold(cell) for cell in row if len(cell) < 200}
    plain = {meaning[0] for name in names if (meaning := meaning_of(name))}
    return plain | {field for field, name in mapped.items() if fold(name) in names}


def _cell_text(cell: object) -> str:
    # Excel escapes a carriage return in a way that openpyxl does not undo.
    return "" if cell is None else str(cell).replace("_x000D_", "").strip()


def _sample(head: str, delimiter: str) -> list[list[str]]:
    rows = csv.reader(head.split("\n"), delimiter=delimiter, skipinitialspace=True)
    return list(islice(filter(any, rows), _HEADER_ROWS))


def _csv_rows(text: IO[str], delimiter: str) -> Iterator[Row]:
    """Yield the rows. A quote that never closes costs its own line, and not those after it."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    source = enumerate(bounded_lines(text), 1)
    again: deque[tuple[int, str | None]] = deque()
    taken: list[tuple[int, str | None]] = []

    def lines() -> Iterator[str]:
        size = 0
        while item := (again.popleft() if again else next(source, None)):
            taken.append(item)
            if item[1] is None or (size := size + len(item[1])) > MAX_RECORD_BYTES:
                raise csv.Error
            yield item[1]

    reread = 0
    while True:
        taken.clear()
        cells: Sequence[str] | str
        try:
            cells = next(
                csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=True)
            )
        except StopIteration:
            return
        except csv.Error:
            cells = _loose_cells(taken[0][1], delimiter)
            again.extendleft(reversed(taken[1:]))
            reread += sum(len(line or "") for _, line in taken[1:])
            if reread > 8 * MAX_RECORD_BYTES:
                raise BadSource(f"too many quotes never close, as at line {taken[0][0]}") from None
        yield taken[0][0], cells


def _loose_cells(line: str | None, delimiter: str) -> Sequence[str] | str:
    if line is None or len(line) > MAX_RECORD_BYTES:
        return TOO_LARGE
    if delimiter == "\t":  # TSV is mostly written with no quoting at all
        return line.split("\t")
    with suppress(csv.Error):
        if line.count('"') % 2 == 0:
            return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return "a quote never closes"
