"""Rank sums of emerging differences (Liu and Kit, 2008)."""

from collections.abc import Iterator, Sequence
from typing import Final

import numpy as np

from streamterm.strings import Floats, Ints

# Differences are compared in whole steps of 1 / _SCALE, so that rounding cannot break a tie.
_SCALE: Final = 2.0**44
_CELLS_AT_ONCE: Final = 1 << 22


class RankSums:
    """Scores each domain's candidates against every other domain. Needs two domains."""

    def __init__(self, terms: Sequence[Ints], frequencies: Sequence[Ints], tf_idf: bool) -> None:
        """Each domain brings its candidates' numbers, sorted, and their frequencies."""
        every_term = np.concatenate(terms)
        self._terms = terms
        self._holders = np.bincount(every_term)
        self._weights = [
            _shares(counts * np.log(len(terms) / self._holders[own]) if tf_idf else counts * 1.0)
            for own, counts in zip(terms, frequencies, strict=True)
        ]
        # For each term, the domains that hold it and its weights there.
        by_term = np.argsort(every_term, kind="stable")
        self._first_posting = self._holders.cumsum() - self._holders
        self._posted_domains = np.repeat(np.arange(len(terms)), list(map(len, terms)))[by_term]
        self._posted_weights = np.concatenate(self._weights)[by_term]

    def scores(self, domain: int, terms: Ints) -> Floats:
        """In (0, 1], or zero for a term that is no candidate of the domain's."""
        own = self._terms[domain]
        positions = own.searchsorted(terms)
        is_candidate = np.append(own, -1)[positions] == terms
        scores = np.zeros(len(terms))
        if is_candidate.any():
            scores[is_candidate] = self._scores_at(domain, positions[is_candidate])
        return scores

    def best(self, domain: int, wanted: int) -> tuple[Ints, Floats]:
        """Candidates that include the best `wanted`, and their scores."""
        return self._terms[domain], self.scores(domain, self._terms[domain])

    def ranks(self, domain: int, term: int) -> Floats:
        """A candidate's rank against each other domain."""
        own = self._terms[domain]
        place = own.searchsorted(term)
        doubled = [
            (block < block[:, [place]]).sum(axis=1) + (block <= block[:, [place]]).sum(axis=1)
            for block in self._differences(domain, np.arange(len(own)))
        ]
        return (np.concatenate(doubled) + 1) / 2

    def _scores_at(self, domain: int, wanted: Ints) -> Floats:
        weights, others = self._weights[domain], len(self._terms) - 1
        # A term that no other domain holds has the same difference against all of them: its
        # own weight. Most terms are like that, and they are sorted only once.
        varies = self._holders[self._terms[domain]] > 1
        varies[wanted] = True
        steady = np.sort(np.rint(weights[~varies]))
        columns = varies.cumsum()[wanted] - 1
        doubled = np.zeros(len(wanted), np.int64)
        for differences in self._differences(domain, np.flatnonzero(varies)):
            own = differences[:, columns]
            differences.sort(axis=1)
            doubled += _twice_below(steady, own).sum(axis=0)
            for ordered, values in zip(differences, own, strict=True):
                doubled += _twice_below(ordered, values)
        return (doubled + others) / (2 * others * len(weights))

    def _differences(self, domain: int, positions: Ints) -> Iterator[Floats]:
        """Blocks with a row for each other domain and a column for each position."""
        terms = self._terms[domain][positions]
        holders = self._holders[terms]
        columns = np.repeat(np.arange(len(terms)), holders)
        skipped = self._first_posting[terms] - (holders.cumsum() - holders)
        postings = np.arange(len(columns)) + skipped[columns]
        rows, weights = self._posted_domains[postings], self._posted_weights[postings]
        step = max(1, _CELLS_AT_ONCE // max(1, len(terms)))
        for first in range(0, len(self._terms), step):
            end = min(first + step, len(self._terms))
            block = np.tile(self._weights[domain][positions], (end - first, 1))
            here = (first <= rows) & (rows < end)
            block[rows[here] - first, columns[here]] -= weights[here]
            yield np.rint(block[np.arange(first, end) != domain])


def _shares(weights: Floats) -> Floats:
    total = np.sort(weights).sum()  # sorted, so that rounding does not depend on their order
    return weights * (_SCALE / total) if total else weights


def _twice_below(ordered: Floats, values: Floats) -> Ints:
    """Twice the number of `ordered` below each value, where a tie counts as half."""
    return ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
