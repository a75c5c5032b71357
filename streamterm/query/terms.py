"""One window's counters, read as terms."""

from collections.abc import Mapping
from functools import cached_property
from typing import Final

import numpy as np

from streamterm.analysis import shapes
from streamterm.models.counters import DETAIL, Column, words_of
from streamterm.models.strings import Floats, Ints
from streamterm.query.vocabulary import TOTAL_ROWS, Vocabulary
from streamterm.query.windows import Sums
from streamterm.scoring.flr import Neighbours
from streamterm.scoring.wholeness import Candidates

SPACED_IN_UNSPACED: Final = 0.05
"""How much room Chinese text has for a Latin term, as a share of what English text has."""


def best_places(scores: Floats, wanted: int) -> Ints:
    """The places of the best scores, and of all that tie with the last of them."""
    if wanted >= len(scores):
        return np.arange(len(scores))
    return np.flatnonzero(scores >= np.partition(scores, -wanted)[-wanted])


def commonest_spelling(counts: Mapping[str, int]) -> str:
    """In a tie: the shortest, then the one in lower case."""
    return max(counts, key=lambda spelling: (counts[spelling], -len(spelling), spelling))


class Terms:
    """Methods take terms by their numbers in the vocabulary."""

    def __init__(self, sums: Sums, vocabulary: Vocabulary) -> None:
        self.sums, self.vocabulary = sums, vocabulary

    def having(self, column: Column) -> tuple[Ints, Ints]:
        """The terms that count in the column, and their counts."""
        rows, counts = self.sums.having(column)
        first = rows.searchsorted(TOTAL_ROWS)
        return rows[first:], counts[first:]

    @cached_property
    def exposure(self) -> Floats:
        """The words among which an English term could have occurred, then a Chinese one."""
        words, chinese = self.sums.get(Column.COUNT, np.arange(TOTAL_ROWS))
        exposure: Floats = np.array([words - chinese + SPACED_IN_UNSPACED * chinese, chinese]) + 1.0
        return exposure

    def candidates(self, terms: Ints, as_words: bool = False) -> Candidates:
        def get(column: Column) -> Ints:
            return self.sums.get(column, terms)

        described = self.vocabulary.shape_of(terms)
        words = described["words"]
        count = get(Column.WORDS if as_words else Column.COUNT)
        # Stop words and lone characters are not counted, so they say nothing about cohesion.
        word_counts = self.sums.get(Column.COUNT, words.ravel()).reshape(words.shape)
        rarest = np.where(word_counts, word_counts, word_counts.max(axis=1)[:, None]).min(axis=1)
        return Candidates(
            count,
            get(Column.WORD_DOCUMENTS if as_words else Column.DOCUMENTS),
            get(Column.HEADLINES),
            get(Column.QUOTED),
            count if as_words else np.maximum(get(Column.FREE), get(Column.QUOTED)),
            get(Column.LISTED) > 0,
            described["characters"],
            np.maximum(rarest, count),
            self.neighbours.lr(words[words >= 0], (words >= 0).sum(axis=1)),
            described["shape"],
            *shapes.containment(
                self.vocabulary.numbering.strings[terms[:0] if as_words else terms]
            ),
        )

    def ranked(self, terms: Ints, scores: Floats, limit: int) -> tuple[Ints, Floats]:
        """The best terms and their scores. Ties go to the commoner term, then by key."""
        near = best_places(scores, limit)
        counts = self.sums.get(Column.COUNT, terms[near])
        keys = self.vocabulary.keys(terms[near])
        order = sorted(zip((-scores[near]).tolist(), (-counts).tolist(), keys, near, strict=True))
        places = [place for *_, place in order[:limit]]
        return terms[places], scores[places]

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

    def flr_words(self, term: int) -> list[str]:
        """The words that FLR sees in a term, as it was most often segmented."""
        details = self._details(Column.TERMS, np.array([term]))
        return words_of(max(details, key=lambda found: found[::-1])[1]) if details else []

    def flr(self, terms: Ints) -> Floats:
        """Zero for a term that never occurs on its own."""
        # A term that was segmented in several ways has a row for each.
        details = sorted(self._details(Column.TERMS, terms))
        words = self.vocabulary.known([word for _, key, _ in details for word in words_of(key)])
        lengths = np.array([key.count(" ") + 1 for _, key, _ in details], np.int64)
        weights = self.neighbours.lr(words, lengths) * [count for _, _, count in details]
        places = np.array([place for place, _, _ in details], np.int64)
        return np.bincount(places, weights, len(terms)).astype(np.float64)

    def spellings(self, terms: Ints) -> list[dict[str, int]]:
        """How often each term was spelled in each way."""
        keys = self.vocabulary.keys(terms)
        counts = self.sums.get(Column.COUNT, terms).tolist()
        found = [{key: count} for key, count in zip(keys, counts, strict=True)]
        for place, key, count in self._details(Column.SPELLINGS, terms):
            spelling = key.partition(DETAIL)[2]
            found[place][keys[place]] -= count
            found[place][spelling] = found[place].get(spelling, 0) + count
        return found

    def shown(self, terms: Ints) -> list[str]:
        return list(map(commonest_spelling, self.spellings(terms)))

    def _details(self, column: Column, terms: Ints) -> list[tuple[int, str, int]]:
        """The terms' rows in TERMS or SPELLINGS: the place in `terms`, the key, the count."""
        rows, counts = self.sums.having(column)
        vocabulary = self.vocabulary
        owners = (vocabulary.term_of if column == Column.TERMS else vocabulary.spelled_by)(rows)
        wanted = np.isin(owners, terms)
        order = np.argsort(terms)
        places = order[terms.searchsorted(owners[wanted], sorter=order)]
        details = vocabulary.keys(rows[wanted])
        return list(zip(places.tolist(), details, counts[wanted].tolist(), strict=True))
