"""What is new in a domain."""

import numpy as np

from streamterm.counts import Column, Ints
from streamterm.monitor.terms import Terms
from streamterm.monitor.windows import Sums
from streamterm.updates import Entry


def entries(recent: Terms, baseline: Sums, blocked: Ints, limit: int) -> list[Entry]:
    rows, seen = recent.sums.having(Column.DOCUMENTS)
    share = (baseline.get(Column.DOCUMENTS, rows) + 0.5) / (baseline.documents + 1)
    expected = share * recent.sums.documents
    scores = seen * np.log(seen / expected) - (seen - expected)
    rises = np.flatnonzero((seen >= 3) & (seen > 2 * expected) & ~np.isin(rows, blocked))
    keys = dict(zip(rises.tolist(), recent.vocabulary.keys(rows[rises]), strict=True))
    best = sorted(keys, key=lambda i: (-scores[i], keys[i]))[:limit]
    counts = recent.sums.get(Column.COUNT, rows[best])
    return [
        Entry(
            rank=rank + 1,
            term=shown,
            score=scores[i],
            count=counts[rank],
            documents=seen[i],
            expected=expected[i],
        )
        for rank, (i, shown) in enumerate(zip(best, recent.shown(rows[best]), strict=True))
    ]
