"""What is characteristic of each domain."""

from collections.abc import Mapping
from functools import cached_property
from typing import Final

import numpy as np

from streamterm.models.counters import Column
from streamterm.models.strings import Floats, Ints, Mask, locate
from streamterm.models.updates import Entry, Method
from streamterm.query.terms import Terms, best_places
from streamterm.scoring import blend
from streamterm.scoring.rank_sums import Postings, RankSums
from streamterm.scoring.wholeness import Candidates

SHORTLIST: Final = 2000
"""Blend looks closely at this many candidates, or at six times a long list's length."""
_TYPICAL_FREQUENCY: Final = np.array(1e-5)


class Comparison:
    """Every domain that has documents in one window."""

    def __init__(self, domains: Mapping[str, Terms], method: Method, words: bool) -> None:
        self.domains, self._method, self._words = domains, method, words
        self._count = Column.WORDS if words else Column.COUNT
        self._documents = Column.WORD_DOCUMENTS if words else Column.DOCUMENTS

    def best(self, domain: str, blocked: Ints, limit: int) -> tuple[Ints, Floats]:
        """The domain's listed terms in order, and their scores."""
        rows, scores = self._scores(domain, limit + len(blocked))
        keep = (scores > 0) & ~np.isin(rows, blocked)
        return self.domains[domain].ranked(rows[keep], scores[keep], limit)

    def entries(self, domain: str, blocked: Ints, limit: int) -> list[Entry]:
        terms = self.domains[domain]
        rows, scores = self.best(domain, blocked, limit)
        columns = zip(
            terms.shown(rows),
            scores.tolist(),
            terms.sums.get(self._count, rows).tolist(),
            terms.sums.get(self._documents, rows).tolist(),
            self.rank_sums(domain, rows),
            terms.flr(rows).tolist(),
            strict=True,
        )
        return [
            Entry(rank=rank, term=term, score=score, count=n, documents=d, rank_sum=tau, flr=flr)
            for rank, (term, score, n, d, tau, flr) in enumerate(columns, 1)
        ]

    def rank_sums(self, domain: str, rows: Ints) -> list[float] | list[None]:
        """A term that is not one of the paper's candidates is ranked as if it had joined them."""
        if len(self.domains) < 2:
            return [None] * len(rows)
        number, scores = self._numbers[domain], np.zeros(len(rows))
        is_guest = ~self._are_candidates(domain, rows)
        scores[~is_guest] = self._rank_sums.scores(number, rows[~is_guest])
        if len(guests := rows[is_guest]):
            held = self._occurrences.of(guests)
            scores[is_guest] = self._rank_sums.guest_scores(number, held)
        return list(scores.tolist())

    def ranks(self, domain: str, row: Ints) -> tuple[dict[str, float], int]:
        """One term's rank against each other domain, and the best rank that there is."""
        is_guest = not self._are_candidates(domain, row)[0]
        best = len(self._papers_candidates(self.domains[domain])[0]) + is_guest
        if len(self.domains) < 2:
            return {}, best
        held = self._occurrences.of(row) if is_guest else None
        ranks = self._rank_sums.ranks(self._numbers[domain], int(row[0]), held).tolist()
        others = [other for other in self.domains if other != domain]
        return dict(zip(others, ranks, strict=True)), best

    def rates(self, domain: str, row: Ints) -> tuple[float, float]:
        """One term's occurrences per word in the domain, and in all others."""
        terms = self.domains[domain]
        language = int(terms.vocabulary.shape_of(row)["shape"]["is_unspaced"][0])
        count, words = terms.sums.get(self._count, row)[0], terms.exposure[language]
        elsewhere = self._occurrences.of(row).values.sum() - count
        return count / words, elsewhere / max(self._exposure[language] - words, 1)

    def blend(self, domain: str, rows: Ints) -> tuple[Candidates, dict[str, Floats]]:
        """The facts about these candidates, and the factors of their scores."""
        terms = self.domains[domain]
        candidates = terms.candidates(rows, self._words)
        is_unspaced, general = candidates.shapes["is_unspaced"], candidates.shapes["frequency"]
        own = terms.exposure[is_unspaced.astype(np.intp)]
        everywhere = self._exposure[is_unspaced.astype(np.intp)]
        elsewhere = self._everywhere[rows] - candidates.count
        contrasts = blend.contrast(candidates.count / own, elsewhere, everywhere - own, general)
        return candidates, blend.factors(candidates, contrasts, terms.sums.documents)

    def shortlist(self, domain: str, limit: int) -> Ints:
        """The likeliest candidates by counts alone, and all of the dictionary's."""
        terms = self.domains[domain]
        rows, counts = terms.having(self._count)
        own, everywhere = terms.exposure.sum(), self._exposure.sum()
        rough = blend.presence(counts, terms.sums.get(self._documents, rows))
        rough *= blend.contrast(
            counts / own, self._everywhere[rows] - counts, everywhere - own, _TYPICAL_FREQUENCY
        )
        chosen = rows[best_places(rough, max(SHORTLIST, 6 * limit))]
        return chosen if self._words else np.union1d(chosen, terms.having(Column.LISTED)[0])

    def _scores(self, domain: str, wanted: int) -> tuple[Ints, Floats]:
        """Candidates that include the best `wanted`, and their scores."""
        terms = self.domains[domain]
        if self._method == "blend":
            rows = self.shortlist(domain, wanted)
            return rows, blend.product(self.blend(domain, rows)[1])
        if self._method == "flr":
            rows = self._papers_candidates(terms)[0]
            return rows, terms.flr(rows)
        if len(self.domains) < 2:
            return np.zeros(0, np.int32), np.zeros(0)
        return self._rank_sums.best(self._numbers[domain], wanted)

    def _are_candidates(self, domain: str, rows: Ints) -> Mask:
        return locate(self._papers_candidates(self.domains[domain])[0], rows)[1]

    def _papers_candidates(self, terms: Terms) -> tuple[Ints, Ints]:
        return terms.having(Column.WORDS) if self._words else terms.on_their_own

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {domain: number for number, domain in enumerate(self.domains)}

    @cached_property
    def _rank_sums(self) -> RankSums:
        rows, counts = zip(*map(self._papers_candidates, self.domains.values()), strict=True)
        return RankSums(rows, counts, tf_idf=self._method != "ranksum-frequency")

    @cached_property
    def _occurrences(self) -> Postings:
        return Postings(*zip(*(t.having(self._count) for t in self.domains.values()), strict=True))

    @cached_property
    def _everywhere(self) -> Floats:
        """Each row's occurrences in all domains."""
        found = [terms.having(self._count) for terms in self.domains.values()]
        rows, counts = map(np.concatenate, zip(*found, strict=True))
        return np.bincount(rows, counts).astype(np.float64, copy=False)

    @cached_property
    def _exposure(self) -> Floats:
        total: Floats = np.sum([terms.exposure for terms in self.domains.values()], axis=0)
        return total
