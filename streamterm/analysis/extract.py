"""The terms of one document, with no store."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from streamterm.analysis.analyzer import Analyzer, Text
from streamterm.analysis.clean import clean
from streamterm.analysis.rows import rows_of, term_hashes
from streamterm.analysis.shapes import Describer
from streamterm.analysis.terms import Terms, Totals
from streamterm.models.counters import TOTAL, UNSPACED_TOTAL, Column
from streamterm.models.documents import Document
from streamterm.models.strings import Floats, Hashes
from streamterm.scoring import blend


@dataclass(frozen=True)
class PageTerm:
    """One line of a document's own list."""

    term: str
    score: float
    count: int


def extract(
    document: Document,
    analyzer: Analyzer,
    *,
    method: Literal["blend", "flr"],
    limit: int,
    blocklist: Sequence[str] = (),
) -> list[PageTerm]:
    """Rank a document's terms against general language."""
    (table,) = analyzer.count([[Text(*clean(document.title, document.text))]])
    rows = rows_of(table)
    _, firsts, places = np.unique(rows.hashes, return_index=True, return_inverse=True)
    counts = np.array([np.bincount(places, column) for column in rows.counts.T], np.int64)
    totals = term_hashes([TOTAL, UNSPACED_TOTAL])
    words, unspaced = (counts[Column.COUNT, rows.hashes[firsts] == row].sum() for row in totals)
    keys = rows.keys[firsts].tolist()
    terms = Terms(rows.terms[firsts], keys, counts.T, Totals(1, words, unspaced))
    # A table has its phrases in the order that they first occur.
    counted = rows.terms[rows.counts[:, Column.TERMS if method == "flr" else Column.COUNT] > 0]
    chosen = counted[np.sort(np.unique(counted, return_index=True)[1])]
    chosen = chosen[~np.isin(chosen, totals)]
    scores = terms.flr(chosen) if method == "flr" else _blend(terms, chosen, analyzer)
    keep = (scores > 0) & ~np.isin(chosen, term_hashes(analyzer.keys(blocklist)))
    chosen, scores = terms.ranked(chosen[keep], scores[keep], limit)
    occurrences = terms.get(Column.COUNT, chosen)
    return list(map(PageTerm, terms.shown(chosen), scores.tolist(), occurrences.tolist()))


def _blend(terms: Terms, in_order: Hashes, analyzer: Analyzer) -> Floats:
    candidates = terms.candidates(in_order, Describer(analyzer))
    shapes = candidates.shapes
    rate = candidates.count / terms.totals.exposure[shapes["is_unspaced"].astype(np.intp)]
    contrasts = blend.contrast(rate, np.zeros(1, int), np.zeros(1), shapes["frequency"])
    return blend.page_blend(candidates, contrasts, np.arange(len(in_order)))
