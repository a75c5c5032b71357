"""The terms of one document, with no store."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from streamterm.counts import Column
from streamterm.documents import Document
from streamterm.monitor.terms import Terms
from streamterm.monitor.vocabulary import Vocabulary
from streamterm.monitor.windows import Sums
from streamterm.text import Analyzer, Text
from streamterm.text.clean import normalize


class PageTerm(NamedTuple):
    term: str
    score: float
    count: int  # type: ignore[assignment]  # the format's name, which tuples use too


def extract(
    document: Document,
    analyzer: Analyzer,
    *,
    method: Literal["blend", "flr"],
    limit: int,
    blocklist: Sequence[str] = (),
) -> list[PageTerm]:
    (table,) = analyzer.count([Text(normalize(document.title), normalize(document.text), 0)])
    vocabulary = Vocabulary()
    terms = Terms(Sums(vocabulary.numbers(table.keys), table.counts), vocabulary)
    rows, _ = terms.on_their_own
    rows = rows[~np.isin(rows, vocabulary.known(map(analyzer.key, blocklist)))]
    scores = terms.flr(rows)
    counts = terms.sums.get(Column.COUNT, rows)
    found = map(PageTerm, terms.shown(rows), scores.tolist(), counts.tolist())
    return sorted(found, key=lambda term: (-term.score, term.term))[:limit]
