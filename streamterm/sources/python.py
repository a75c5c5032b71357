"""Reads a program's documents: mappings, `Document`s, or a pandas or Polars DataFrame's rows."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from functools import cache
from typing import Any, Final, Protocol
from uuid import UUID

from streamterm.models.documents import Document, Rejection
from streamterm.settings import Settings
from streamterm.sources.fields.dating import Dating, Survey
from streamterm.sources.fields.times import settled_format
from streamterm.sources.problems import Notices
from streamterm.sources.records import Origin

log = logging.getLogger(__name__)

_ROWS_AT_ONCE: Final = 1000


class Frame(Protocol):
    """This stands for a DataFrame of either library."""

    @property
    def columns(self) -> Any:
        """Return the names of its columns."""


def read_objects(
    given: Iterable[Any] | Frame, settings: Settings
) -> Iterator[Document | Rejection]:
    """Check each of the documents. A bad one is logged."""

    @cache
    def survey() -> str | None:
        if isinstance(given, Iterator):
            return None  # it cannot be read twice
        times = Survey(settings)
        for _ in _checked(given, Origin("", settings, file_dating=times)):
            pass
        return settled_format(times.times)

    notices = Notices()
    origin = Origin(
        "document", settings, notices=notices, file_dating=Dating(settings, notices, survey)
    )
    for number, record in enumerate(_checked(given, origin), 1):
        if isinstance(record, Rejection):
            log.warning("Rejected document %d: %s", number, record.reason)
        yield record
    notices.log("add")


def _checked(given: Any, origin: Origin) -> Iterator[Document | Rejection]:
    for one in _rows(given):
        if isinstance(one, Document):
            yield origin.document(one.model_dump(mode="json"), canonical=True)
        else:
            yield origin.document(dict(one) if isinstance(one, Mapping) else one)


def _rows(given: Any) -> Iterator[Any]:
    """A frame is known by its methods, so that neither library is imported."""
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
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        some = frame.iloc[start : start + _ROWS_AT_ONCE].astype(object)
        for row in some.where(some.notna(), None).itertuples(index=False, name=None):
            yield dict(zip(frame.columns, row, strict=True))


def _plain_row(row: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(name): _plain(value) for name, value in row.items()}


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # numpy's numbers and arrays
        value = value.tolist()
    if isinstance(value, float):  # one empty cell turns a column of whole numbers into these
        return None if value != value else int(value) if value.is_integer() else value
    return str(value) if isinstance(value, Decimal | UUID) else value
