"""A domain's raw counters."""

import logging
from typing import Literal

import polars as pl

from streamterm.analysis.rows import joined_keys
from streamterm.lists.scorer import Scorer
from streamterm.models.counters import DETAIL, Column
from streamterm.models.parts import Span
from streamterm.models.strings import Strings
from streamterm.windows.frames import Layout, series_of

log = logging.getLogger(__name__)


def counts(
    scorer: Scorer, domain: str, table: Literal["words", "terms", "bigrams"], span: Span
) -> list[tuple[str, int]]:
    """Return a table's keys and counts, largest first."""
    # Every window has DOCUMENTS, from which it knows its size.
    layout = Layout([Column.DOCUMENTS, Column[table.upper()]], has_keys=True)
    window = scorer.window(table, layout, span._replace(undated=True), [domain])
    if caveat := window.sum.caveat():
        log.warning("These counts are %s.", caveat)
    is_own = pl.col("domain") == scorer.reader.number(domain)
    rows = window.sums.where(is_own & (pl.col(table) > 0), "key", table)
    if table == "terms":
        rows = rows.with_columns(series_of(joined_keys(Strings.of(rows["key"].to_list()))))
    rows = rows.group_by(pl.col("key").str.replace_all(f"[^ ]*{DETAIL}", "")).agg(
        pl.col(table).sum()
    )
    return rows.sort(table, "key", descending=[True, False]).rows()
