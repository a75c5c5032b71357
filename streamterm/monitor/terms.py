"""One window's counters, read as terms."""

from functools import cached_property

import numpy as np

from streamterm.counts import DETAIL, Column, Floats, Ints
from streamterm.monitor.vocabulary import Vocabulary
from streamterm.monitor.windows import Sums
from streamterm.scoring.flr import Neighbours


class Terms:
    """Methods take terms by their numbers in the vocabulary."""

    def __init__(self, sums: Sums, vocabulary: Vocabulary) -> None:
        self.sums, self.vocabulary = sums, vocabulary

    @cached_property
    def on_their_own(self) -> tuple[Ints, Ints]:
        """FLR's candidates, sorted, and the times that each occurs on its own."""
        rows, counts = self.sums.having(Column.TERMS)
        terms, places = np.unique(self.vocabulary.term_of(rows), return_inverse=True)
        return terms, np.bincount(places, counts).astype(np.int64)

    @cached_property
    def neighbours(self) -> Neighbours:
        rows, counts = self.sums.having(Column.BIGRAMS)
        lefts, rights = self.vocabulary.pair_of(rows).T
        return Neighbours(lefts, rights, counts)

    def flr(self, terms: Ints) -> Floats:
        """Zero for a term that never occurs on its own."""
        # A term that was segmented in several ways has a row for each.
        details = sorted(self._details(Column.TERMS, terms))
        words = [self.vocabulary.known(detail.split(" ")).tolist() for _, detail, _ in details]
        weights = self.neighbours.lr(words) * [count for _, _, count in details]
        places = np.array([place for place, _, _ in details], np.int64)
        return np.bincount(places, weights, len(terms)).astype(np.float64)

    def spellings(self, terms: Ints) -> list[dict[str, int]]:
        """How often each term was spelled in each way."""
        keys = self.vocabulary.keys(terms)
        counts = self.sums.get(Column.COUNT, terms).tolist()
        found = [{key: count} for key, count in zip(keys, counts, strict=True)]
        for place, spelling, count in self._details(Column.SPELLINGS, terms):
            found[place][keys[place]] -= count
            found[place][spelling] = found[place].get(spelling, 0) + count
        return found

    def shown(self, terms: Ints) -> list[str]:
        """Each term's commonest spelling. In a tie: the shortest, then the one in lower case."""
        return [
            max(counts, key=lambda spelling: (counts[spelling], -len(spelling), spelling))
            for counts in self.spellings(terms)
        ]

    def _details(self, column: Column, terms: Ints) -> list[tuple[int, str, int]]:
        """The column's `term DETAIL detail` rows: the place in `terms`, the detail, the count."""
        rows, counts = self.sums.having(column)
        owners = self.vocabulary.term_of(rows)
        wanted = np.isin(owners, terms)
        order = np.argsort(terms)
        places = order[terms.searchsorted(owners[wanted], sorter=order)]
        details = [key.rpartition(DETAIL)[2] for key in self.vocabulary.keys(rows[wanted])]
        return list(zip(places.tolist(), details, counts[wanted].tolist(), strict=True))
