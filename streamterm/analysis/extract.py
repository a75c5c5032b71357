"""The terms of one document, with no store."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from streamterm.analysis.analyzer import Analyzer
from streamterm.analysis.clean import clean
from streamterm.analysis.detection import detect
from streamterm.analysis.languages import can_count
from streamterm.analysis.rows import rows_of, term_hashes
from streamterm.analysis.shapes import Describer
from streamterm.analysis.terms import TOTALS, Terms, Totals
from streamterm.analysis.text_counter import Text
from streamterm.models.counters import Column
from streamterm.models.documents import Document
from streamterm.models.languages import missing_extras
from streamterm.models.strings import Floats, Hashes
from streamterm.scoring import blend

log = logging.getLogger(__name__)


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
    title, text = clean(document.title, document.text)
    code = document.language or detect(title, text, document.feed_language)
    if not can_count(code):
        advice = next(missing_extras([code], ()), "")
        log.warning("A document in %s has no terms, since that is not counted. %s", code, advice)
    (table,) = analyzer.count([[Text(title, text, language=code)]])
    rows = rows_of(table)
    _, firsts, places = np.unique(rows.hashes, return_index=True, return_inverse=True)
    counts = np.array([np.bincount(places, column) for column in rows.counts.T], np.int64)
    rows_of_totals = np.isin(rows.hashes, TOTALS)
    totals = Totals.of(
        (TOTALS[:, None] == rows.hashes[rows_of_totals]) @ rows.counts[rows_of_totals]
    )
    terms = Terms(rows.terms[firsts], rows.keys[firsts].tolist(), counts.T, totals)
    # A table has its phrases in the order that they first occur.
    counted = rows.terms[rows.counts[:, Column.TERMS if method == "flr" else Column.COUNT] > 0]
    chosen = counted[np.sort(np.unique(counted, return_index=True)[1])]
    chosen = chosen[~np.isin(chosen, TOTALS)]
    scores = terms.flr(chosen) if method == "flr" else _blend(terms, chosen, analyzer)
    keep = (scores > 0) & ~np.isin(chosen, term_hashes(analyzer.keys(blocklist, code)))
    chosen, scores = terms.ranked(chosen[keep], scores[keep], limit)
    occurrences = terms.get(Column.COUNT, chosen)
    return list(map(PageTerm, terms.shown(chosen), scores.tolist(), occurrences.tolist()))


def _blend(terms: Terms, in_order: Hashes, analyzer: Analyzer) -> Floats:
    candidates = terms.candidates(in_order, Describer(analyzer))
    shapes = candidates.shapes
    rate = candidates.count / terms.totals.exposure[shapes["language"]]
    contrasts = blend.contrast(rate, np.zeros(1, int), np.zeros(1), shapes["frequency"])
    return blend.page_blend(candidates, contrasts, np.arange(len(in_order)))
