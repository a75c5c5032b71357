"""The terms of one document, with no store."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from streamterm.analysis.analyzer import Analyzer, Text
from streamterm.analysis.clean import clean
from streamterm.models.counters import Column
from streamterm.models.documents import Document
from streamterm.models.strings import Floats, Ints
from streamterm.query.terms import Terms
from streamterm.query.vocabulary import Vocabulary
from streamterm.query.windows import Sums
from streamterm.scoring import blend


@dataclass(frozen=True)
class PageTerm:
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
    (table,) = analyzer.count([[Text(*clean(document.title, document.text))]])
    vocabulary = Vocabulary(analyzer)
    terms = Terms(Sums(vocabulary.numbering.add(table.keys), table.counts), vocabulary)
    if method == "flr":
        rows = terms.on_their_own[0]
        scores = terms.flr(rows)
    else:
        rows = terms.having(Column.COUNT)[0]
        scores = _blend(terms, rows)
    keep = (scores > 0) & ~np.isin(rows, vocabulary.known(analyzer.keys(blocklist)))
    rows, scores = terms.ranked(rows[keep], scores[keep], limit)
    counts = terms.sums.get(Column.COUNT, rows)
    return list(map(PageTerm, terms.shown(rows), scores.tolist(), counts.tolist()))


def _blend(terms: Terms, rows: Ints) -> Floats:
    candidates = terms.candidates(rows)
    rate = candidates.count / terms.exposure[candidates.shapes["is_unspaced"].astype(np.intp)]
    contrasts = blend.contrast(rate, np.zeros(1, int), np.zeros(1), candidates.shapes["frequency"])
    # A new vocabulary numbers a lone document's phrases in the order that they occur.
    return blend.page_blend(candidates, contrasts, np.arange(len(rows)))
