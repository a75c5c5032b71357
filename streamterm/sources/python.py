"""Reads a program's documents: mappings, `Document`s, or a pandas or Polars DataFrame's rows."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from functools import partial
from typing import Any, Final, Protocol
from uuid import UUID

from more_itertools import sliced

from streamterm.models.documents import Document, Parsed, Rejection
from streamterm.settings import Settings
from streamterm.sources.records import RecordOrigin

log = logging.getLogger(__name__)

_ROWS_AT_ONCE: Final = 1000


class Frame(Protocol):
    """This stands for a DataFrame of either library."""

    @property
    def columns(self) -> Any:
        """Return the names of its columns."""


def read_objects(given: Iterable[Any] | Frame, settings: Settings) -> Iterator[Parsed]:
    """Yield a document or a rejection for each object, and log the rejections."""
    origin = RecordOrigin("document", settings)
    if not isinstance(given, Iterator):  # which cannot be read twice
        origin = origin.rereading(partial(_checked, given))
    for number, record in enumerate(_checked(given, origin), 1):
        if isinstance(record, Rejection):
            log.warning("Rejected document %d: %s", number, record.reason)
        yield record
    origin.notices.log("add")


def _checked(given: Any, origin: RecordOrigin) -> Iterator[Parsed]:
    for row in _rows(given):
        if isinstance(row, Document):
            yield origin.document(row.model_dump(mode="json"), canonical=True)
        elif isinstance(row, Mapping):
            yield origin.document({str(name): value for name, value in row.items()})
        else:
            yield origin.document(row)


def _rows(given: Any) -> Iterator[Any]:
    """Yield the rows. A frame is known by its methods, so that neither library is imported."""
    if hasattr(type(given), "collect_schema") and not hasattr(type(given), "iter_rows"):
        given = given.collect()  # Polars' LazyFrame
    if hasattr(type(given), "iter_rows"):
        yield from map(_plain_row, given.iter_rows(named=True))
    elif hasattr(type(given), "itertuples"):
        yield from map(_plain_row, _pandas_rows(given))
    else:
        yield from given


def _pandas_rows(frame: Any) -> Iterator[dict[Any, Any]]:
    # An index that has a name, or holds times, was a column.
    is_timed = getattr(frame.index.dtype, "kind", "") == "M"
    if any(frame.index.names) or is_timed:
        names = [name or ("timestamp" if is_timed else "index") for name in frame.index.names]
        frame = frame.rename_axis(names).reset_index(allow_duplicates=True)
    for rows in sliced(frame.iloc, _ROWS_AT_ONCE):
        for row in rows.astype(object).where(rows.notna(), None).itertuples(index=False, name=None):
            yield dict(zip(frame.columns, row, strict=True))


def _plain_row(row: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(name): _plain(value) for name, value in row.items()}


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # numpy's numbers and arrays
        value = value.tolist()
    if isinstance(value, float):  # one empty cell turns a column of whole numbers into these
        return None if value != value else int(value) if value.is_integer() else value
    return str(value) if isinstance(value, Decimal | UUID) else value
