"""Gives counters as they are: a domain's tables, and what migrated parts say of some terms."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

from streamterm.analysis.rows import joined_keys, term_hashes
from streamterm.models.counters import DETAIL, Column
from streamterm.models.documents import OVERALL
from streamterm.models.parts import Part, Span
from streamterm.models.strings import Ints
from streamterm.windows.segment_reader import SegmentReader
from streamterm.windows.segments import segments_of_parts
from streamterm.windows.view import View
from streamterm.windows.window import Window

log = logging.getLogger(__name__)


def counts(
    view: View, domain: str, table: Literal["words", "terms", "bigrams"], span: Span
) -> list[tuple[str, int]]:
    """Return a table's keys and counts, largest first. A key is written as it most often is."""
    column = Column[table.upper()]
    window = Window(SegmentReader(view), [column]).move_to(span._replace(undated=True), [domain])
    if caveat := window.held.caveat():
        log.warning("These counts are %s.", caveat)
    written = Counter[str]()
    for keys, rows in window.keyed(column, [domain]):
        names = (joined_keys(keys) if table == "terms" else keys).tolist()
        for key, count in zip(names, rows.counts[:, 0].tolist(), strict=True):
            written[re.sub(f"[^ ]*{DETAIL}", "", key) if DETAIL in key else key] += count
    sums, commonest = Counter[str](), dict[str, str]()
    for key, count in sorted(written.items(), key=_largest_first):
        sums[commonest.setdefault(key.replace("-", " "), key)] += count
    return sorted(sums.items(), key=_largest_first)


def migrated_counts(
    view: View, terms: Sequence[str], span: Span, domains: Sequence[str]
) -> Iterator[tuple[Part, Ints]]:
    """Yield each part of a span that has no documents, with each term's documents and copies."""
    if parts := view.migrated(span, domains):
        reach, hashes = [Column.DOCUMENTS, Column.COPIES], term_hashes(view.analyzer.keys(terms))
        window = Window(SegmentReader(view), reach, has_keys=False)
        for part in parts:
            domain = part.domain if domains else OVERALL
            window.follow(segments_of_parts([part]))
            yield part, window.look_up(reach, {domain: hashes})[domain]


def _largest_first(row: tuple[str, int]) -> tuple[int, str]:
    return -row[1], row[0]
