"""Some terms of one domain in one window, and what the formulas ask about them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from streamterm.analysis import shapes
from streamterm.analysis.rows import term_hashes
from streamterm.models.counters import DETAIL, Column, words_of
from streamterm.models.strings import Floats, Hashes, Ints, Strings, locate
from streamterm.scoring.flr import lr
from streamterm.scoring.tuning import SPACED_IN_UNSPACED
from streamterm.scoring.wholeness import Candidates


class Totals(NamedTuple):
    """The size of a domain in a window."""

    documents: int = 0
    words: int = 0
    unspaced_words: int = 0
    lemmas: int = 0
    """This and the next are the occurrences of all the papers' candidates, pruned ones too."""
    terms: int = 0
    copies: int = 0

    @property
    def reach(self) -> int:
        """Its documents, copies included."""
        return self.documents + self.copies

    @property
    def exposure(self) -> Floats:
        """The words among which a spaced term could have occurred, then an unspaced one."""
        unspaced = self.unspaced_words
        return np.array([self.words - unspaced + SPACED_IN_UNSPACED * unspaced + 1, unspaced + 1])


class Terms:
    """Holds the rows of the terms that are asked about, and of their words.

    Methods take terms by their hashes. One that has no row counts 0.
    """

    def __init__(self, terms: Hashes, keys: Sequence[str], counts: Ints, totals: Totals) -> None:
        """The rows are as in `rows.Rows`, with all columns, but summed and sorted by hash."""
        self._terms, self._keys, self._counts, self.totals = terms, keys, counts.T, totals
        self._distinct, places = np.unique(terms, return_inverse=True)
        self._sums = np.array([np.bincount(places, column) for column in self._counts], np.int64)
        # Of the ways to write a term, the commonest names it. In a tie, that is by their hashes.
        uses = self._counts[Column.COUNT].astype(np.int64) + self._counts[Column.WORDS]
        order = np.argsort(places << 32 | uses, kind="stable")
        self._names = order[np.bincount(places).cumsum() - 1]

    def get(self, column: Column, terms: Hashes) -> Ints:
        """Return each term's count in one column."""
        if not len(self._distinct):
            return np.zeros(len(terms), np.int64)
        places, is_there = locate(self._distinct, terms)
        return np.where(is_there, self._sums[column].take(places, mode="clip"), np.int64(0))

    def keys(self, terms: Hashes) -> list[str]:
        """Return the key of each term, with the hyphens that it most often has. All need rows."""
        rows = self._names[self._distinct.searchsorted(terms)]
        return list(map(self._keys.__getitem__, rows.tolist()))

    def candidates(
        self, terms: Hashes, describer: shapes.Describer, as_words: bool = False
    ) -> Candidates:
        """Return what the formulas need. With `as_words`, the terms are lemmatised words."""

        def get(column: Column) -> Ints:
            return self.get(column, terms)

        keys = self.keys(terms)
        described = describer.describe(keys)
        words, count = described["words"], get(Column.WORDS if as_words else Column.COUNT)
        # Stop words and lone characters are not counted, so they say nothing about cohesion.
        word_counts = self.get(Column.COUNT, words.ravel()).reshape(words.shape)
        commonest = word_counts.max(axis=1, initial=0)[:, None]
        rarest = np.where(word_counts, word_counts, commonest).min(axis=1)
        is_word = np.arange(shapes.WORDS_KEPT) < described["shape"]["length"][:, None]
        return Candidates(
            count,
            get(Column.WORD_DOCUMENTS if as_words else Column.DOCUMENTS),
            get(Column.HEADLINES),
            get(Column.QUOTED),
            count if as_words else np.maximum(get(Column.FREE), get(Column.QUOTED)),
            self._capitalised(terms),
            get(Column.LISTED) > 0,
            described["characters"],
            np.maximum(rarest, count),
            self.lr(words[is_word], is_word.sum(axis=1)),
            described["shape"],
            *shapes.containment(Strings.of([] if as_words else keys)),
        )

    def ranked(self, terms: Hashes, scores: Floats, limit: int) -> tuple[Hashes, Floats]:
        """Return the best terms and their scores. Ties go to the commoner term, then by key."""
        near = best_places(scores, limit)
        counts, keys = self.get(Column.COUNT, terms[near]), self.keys(terms[near])
        order = sorted(zip((-scores[near]).tolist(), (-counts).tolist(), keys, near, strict=True))
        places = [place for *_, place in order[:limit]]
        return terms[places], scores[places]

    def lr(self, words: Hashes, lengths: Ints) -> Floats:
        """Return the LR of terms whose words are given end to end."""
        return lr(self.get(Column.LN, words), self.get(Column.RN, words), lengths)

    def flr_words(self, term: Hashes) -> list[str]:
        """Return the words that FLR sees in one term, as it was most often segmented."""
        details = self._details(Column.TERMS, term)
        return words_of(max(details, key=lambda detail: detail[::-1])[1]) if details else []

    def flr(self, terms: Hashes) -> Floats:
        """Return each term's FLR, which is 0 if it never occurs on its own."""
        # A term that was segmented in several ways has a row for each.
        details = sorted(self._details(Column.TERMS, terms))
        words = term_hashes([word for _, key, _ in details for word in words_of(key)])
        lengths = np.array([key.count(" ") + 1 for _, key, _ in details], np.int64)
        weights = self.lr(words, lengths) * [count for _, _, count in details]
        places = np.array([place for place, _, _ in details], np.int64)
        return np.bincount(places, weights, len(terms)).astype(np.float64)

    def spellings(self, terms: Hashes) -> list[Counter[str]]:
        """Return how often each term was spelled in each way."""
        spellings = [Counter({key: 0}) for key in self.keys(terms)]
        for place, key, count in self._details(Column.COUNT, terms):
            spellings[place][key] += count
        for place, detail, count in self._details(Column.SPELLINGS, terms):
            key, _, spelling = detail.partition(DETAIL)
            spellings[place][key] -= count
            spellings[place][spelling] += count
        return spellings

    def shown(self, terms: Hashes) -> list[str]:
        """Return each term's commonest spelling."""
        return list(map(commonest_spelling, self.spellings(terms)))

    def _capitalised(self, terms: Hashes) -> Ints:
        """Return how often each term was written with a capital."""
        pairs = [
            (place, count)
            for place, key, count in self._details(Column.SPELLINGS, terms)
            if not (spelling := key.partition(DETAIL)[2]).islower()
            and spelling.swapcase() != spelling
        ]
        places, counts = np.array(pairs, np.int64).reshape(-1, 2).T
        return np.bincount(places, counts, len(terms)).astype(np.int64)

    def _details(self, column: Column, terms: Hashes) -> list[tuple[int, str, int]]:
        """Return the terms' rows that count in a column, each as a place, a key and a count."""
        rows, order = np.flatnonzero(self._counts[column]), np.argsort(terms)
        places, is_wanted = locate(terms[order], self._terms[rows])
        rows, places = rows[is_wanted], order[places[is_wanted]]
        keys = map(self._keys.__getitem__, rows.tolist())
        return list(zip(places.tolist(), keys, self._counts[column, rows].tolist(), strict=True))


def best_places(scores: Floats | Ints, wanted: int) -> Ints:
    """Return the places of the best scores, and of all that tie with the last of them."""
    if wanted >= len(scores):
        return np.arange(len(scores))
    return np.flatnonzero(scores >= np.partition(scores, -wanted)[-wanted])


def commonest_spelling(counts: Mapping[str, int]) -> str:
    """Return the commonest spelling. In a tie it is the shortest, then the one in lower case."""
    return max(counts, key=lambda spelling: (counts[spelling], -len(spelling), spelling))
