"""What is characteristic of each domain."""

from collections.abc import Mapping

import numpy as np

from streamterm.counts import Column, Ints
from streamterm.monitor.terms import Terms
from streamterm.scoring.rank_sums import RankSums
from streamterm.updates import Entry, Method


class Comparison:
    """Every domain that has documents in one window."""

    def __init__(self, domains: Mapping[str, Terms], method: Method, words: bool) -> None:
        self._domains, self._method, self._words = domains, method, words
        self._numbers = {domain: number for number, domain in enumerate(domains)}
        self._candidates = [
            terms.sums.having(Column.WORDS) if words else terms.on_their_own
            for terms in domains.values()
        ]
        self._rank_sums = None
        if len(domains) > 1:
            rows, counts = zip(*self._candidates, strict=True)
            self._rank_sums = RankSums(rows, counts, tf_idf=method != "ranksum-frequency")

    def entries(self, domain: str, blocked: Ints, limit: int) -> list[Entry]:
        terms, number = self._domains[domain], self._numbers[domain]
        rows, counts = self._candidates[number]
        flr = terms.flr(rows)
        sums = self._rank_sums.scores(number, np.arange(len(rows))) if self._rank_sums else None
        if self._method == "flr":
            scores = flr
        elif self._method == "blend":
            scores = np.log1p(flr) * (1 if sums is None else sums**4)
        elif sums is None:
            return []
        else:
            scores = sums
        keys = terms.vocabulary.keys(rows)
        allowed = np.flatnonzero(~np.isin(rows, blocked)).tolist()
        best = sorted(allowed, key=lambda i: (-scores[i], -counts[i], keys[i]))[:limit]
        occurrences = counts[best] if self._words else terms.sums.get(Column.COUNT, rows[best])
        documents = terms.sums.get(Column.DOCUMENTS, rows[best])
        return [
            Entry(
                rank=rank + 1,
                term=shown,
                score=scores[i],
                count=occurrences[rank],
                documents=documents[rank],
                rank_sum=None if sums is None else sums[i],
                flr=flr[i],
            )
            for rank, (i, shown) in enumerate(zip(best, terms.shown(rows[best]), strict=True))
        ]
