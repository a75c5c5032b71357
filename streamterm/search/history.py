"""Terms' documents over time."""

import math
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Final

import numpy as np
import polars as pl

from streamterm.lists.scorer import Scorer
from streamterm.models.counters import TOTAL, Column
from streamterm.models.documents import OVERALL
from streamterm.models.explanations import History
from streamterm.models.parts import DAY, HOUR, Part, Span, State, moment
from streamterm.models.strings import Hashes, Ints, hashes_of
from streamterm.windows.frames import Layout
from streamterm.windows.segments import Sum, sum_of_parts

HISTORY: Final = timedelta(days=15)
HISTORY_STEPS: Final = 60
"""There are at most so many. A step is one day, or several."""
_ROWS_HELD: Final = 4_000_000
"""So many rows of quiet days stay in memory, which is 64 MB."""
_DAYS_HELD: Final = 500


def histories(
    scorer: Scorer, domains: Sequence[str], terms: Sequence[str], span: Span, *, exact: bool = False
) -> dict[str, History]:
    """Return each term's history, summed over the domains. It is empty if nothing has a time.

    With `exact`, what the summaries of busy days left out is counted from their documents.
    """
    if span.start == span.end:
        return {}
    step = DAY * math.ceil((span.end - span.start) / (DAY * HISTORY_STEPS))
    steps = math.ceil((span.end - span.start) / step)
    start, hashes = span.end - steps * step, hashes_of([TOTAL, *scorer.view.analyzer.keys(terms)])
    is_overall, found = OVERALL in domains, []
    own = [] if is_overall else domains
    for number in range(steps):
        total = scorer.sum_for(Span(start + number * step, start + (number + 1) * step), own)
        # A summary is read again unless something holds it, and the next step needs one of these.
        held = list(map(scorer.reader.summary, total.summarised))
        found.append(_documents(scorer, total, own, hashes))
        is_short = exact and any(summary.lacks(hashes[1:]).any() for summary in held)
        for domain in (own or scorer.view.snapshot.domains) if is_short else ():
            spelled = dict(zip(hashes[1:].tolist(), terms, strict=True))
            dropped = scorer.tails.dropped(total, domain, spelled, exact=False)
            for place, counts in enumerate(map(dropped.__getitem__, hashes[1:].tolist()), 1):
                found[-1][place] += (
                    counts.all[Column.DOCUMENTS] - is_overall * counts.echoes[Column.DOCUMENTS]
                )
    totals, *by_term = np.transpose(found).tolist()
    return {
        term: History(start=moment(start), step_hours=step // HOUR, documents=some, totals=totals)
        for term, some in zip(terms, by_term, strict=True)
    }


def migrated_holders(
    scorer: Scorer, term: str, span: Span, domains: Sequence[str]
) -> Iterator[tuple[Part, int]]:
    """Yield each migrated part that counts a term, with its documents and copies that hold it."""
    hashes = hashes_of(scorer.view.analyzer.keys([term]))
    parts = scorer.view.snapshot.within(span, domains)
    for part in (part for part in parts if part.state == State.MIGRATED and span.has(part.last)):
        total = sum_of_parts([part])
        if held := sum(int(_documents(scorer, total, [], hashes, c)[0]) for c in _HOLDING):
            yield part, held


_HOLDING: Final = (Column.DOCUMENTS, Column.COPIES)


def _documents(
    scorer: Scorer,
    total: Sum,
    domains: Sequence[str],
    hashes: Hashes,
    column: Column = Column.DOCUMENTS,
) -> Ints:
    """Return the keys' counts in those domains or, with none, in all as one."""
    reader, layout = scorer.reader, Layout([column])
    terms, segments, held = pl.Series(hashes), frozenset(total.segments), scorer.days_read
    if total.summarised or sum(segment.cost for segment in segments) > _ROWS_HELD // 3:
        sources = reader.fetch(segments)
        frames = reader.frames(total.segments, sources, layout, terms=terms, domains=domains)
        rows = pl.concat([layout.empty(), *frames])
    else:
        # The page asks for other terms of the same days again and again.
        if (day := held.pop((segments, column), None)) is None:
            frames = reader.frames(total.segments, reader.fetch(segments), layout)
            day = pl.concat([layout.empty(), *frames])
        held[segments, column] = day
        while sum(map(len, held.values())) > _ROWS_HELD or len(held) > _DAYS_HELD:
            del held[next(iter(held))]
        rows = day.filter(pl.col("hash").is_in(terms.implode()))
    if domains:
        rows = rows.filter(pl.col("domain").is_in(list(map(reader.number, domains))))
    sums = dict(rows.group_by("hash").agg(pl.col(column.label).sum()).iter_rows())
    return np.array([sums.get(term, 0) for term in hashes.tolist()], np.int64)
