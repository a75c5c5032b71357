"""Sets each domain of a window against the others: by rates, and by the papers' rank sums."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from streamterm.analysis.languages import CODES
from streamterm.analysis.terms import Terms
from streamterm.models.counters import Column
from streamterm.models.strings import Floats, Hashes, Ints, locate
from streamterm.models.updates import Method
from streamterm.scoring.rank_sums import Held, RankSums
from streamterm.windows.sums import CountRows
from streamterm.windows.window import Window


class Contrasts:
    """It holds what all domains of one window share, and works that out only when it is needed."""

    def __init__(self, window: Window, method: Method, words: bool) -> None:
        """With `words`, the terms are lemmatised words and not phrases."""
        self._window, self._method, self._words = window, method, words
        self.domains = [
            d for d in window.reader.view.snapshot.domains if window.totals(d).documents
        ]
        self.count = Column.WORDS if words else Column.COUNT
        self.documents = Column.WORD_DOCUMENTS if words else Column.DOCUMENTS
        self._exposure: Floats = sum(
            (window.totals(d).exposure for d in self.domains), np.zeros(len(CODES))
        )
        self._places = {domain: place for place, domain in enumerate(self.domains)}
        self.exposure, self._share = self._exposure, 1.0
        self._whole: Contrasts | None = None

    def within(self, whole: "Contrasts", share: float) -> None:
        """Take the rest of another window for elsewhere. This one has a share of some of it."""
        self._whole, self._share = whole, share
        self.exposure = self._with_the_rest(self._exposure, whole.exposure)

    def everywhere(self, hashes: Hashes) -> Floats:
        """Return each term's occurrences in all domains."""
        places, _, counts = self._window.in_each_domain(self.count, hashes)
        own = np.bincount(places, counts, len(hashes)).astype(np.float64)
        return self._with_the_rest(own, self._whole.everywhere(hashes)) if self._whole else own

    def rates(self, terms: Terms, hashes: Hashes, languages: Ints) -> tuple[Floats, Floats, Floats]:
        """Return the terms' rates in a domain, their counts elsewhere, and the words elsewhere."""
        counts, exposure = terms.get(self.count, hashes), terms.totals.exposure[languages].clip(1)
        elsewhere = self.everywhere(hashes) - counts
        return counts / exposure, elsewhere, self.exposure[languages] - exposure

    def by_the_papers(self, domain: str, wanted: int) -> tuple[Hashes, Floats]:
        """Return candidates that include a domain's best, and any rank sums that it ranks by."""
        if self._method == "flr":
            return self._candidates[domain][0], np.zeros(0)
        hashes, scores = self._rank_sums.best(self._places[domain], wanted)
        return hashes.astype(np.uint64, copy=False), scores

    def rank_sums(self, domain: str, hashes: Hashes) -> Sequence[float | None]:
        """Return the rank sums of some of a domain's terms.

        A term that is not one of the paper's candidates is ranked as if it had joined them.
        """
        if len(self.domains) < 2:
            return [None] * len(hashes)
        place, scores = self._places[domain], np.zeros(len(hashes))
        is_guest = ~locate(self._candidates[domain][0], hashes)[1]
        scores[~is_guest] = self._rank_sums.scores(place, hashes[~is_guest])
        if is_guest.any():
            scores[is_guest] = self._rank_sums.guest_scores(place, self._held(hashes[is_guest]))
        return list(scores.tolist())

    def ranks(self, domain: str, term: Hashes) -> tuple[dict[str, float], int]:
        """Return one term's rank against each other domain, and the best rank that there is."""
        is_guest = not locate(self._candidates[domain][0], term)[1][0]
        best = len(self._candidates[domain][0]) + is_guest
        if len(self.domains) < 2:
            return {}, best
        held = self._held(term) if is_guest else None
        ranks = self._rank_sums.ranks(self._places[domain], term, held).tolist()
        others = [other for other in self.domains if other != domain]
        return dict(zip(others, ranks, strict=True)), best

    def _with_the_rest(self, own: Floats, whole: Floats) -> Floats:
        return own + np.maximum(whole - own / self._share, 0)

    def _held(self, hashes: Hashes) -> Held:
        """Return the domains that hold each term, and its occurrences there."""
        terms, numbers, counts = self._window.in_each_domain(self.count, hashes)
        cells, inverse = np.unique(terms << 16 | self._by_number[numbers], return_inverse=True)
        holders = np.bincount(cells >> 16, minlength=len(hashes))
        return Held(holders, cells & 0xFFFF, np.bincount(inverse, counts))

    @cached_property
    def _by_number(self) -> Ints:
        """Each domain's place in `domains`, by the number that the window's rows have for it."""
        return np.array([self._places.get(name, -1) for name in self._window.reader.domains])

    @cached_property
    def _candidates(self) -> dict[str, tuple[Hashes, Ints]]:
        """Each domain's candidates as the papers define them, sorted, and their frequencies."""
        pieces = self._window.scan([Column.WORDS if self._words else Column.TERMS])
        split = self._window.by_domain(CountRows.chain(list(pieces)), self.domains)
        return {domain: (rows.terms, rows.counts[:, 0]) for domain, rows in split.items()}

    @cached_property
    def _rank_sums(self) -> RankSums:
        hashes, counts = zip(*self._candidates.values(), strict=True)
        totals = map(self._window.totals, self.domains)
        dropped = [
            max(0, (total.lemmas if self._words else total.terms) - int(kept.sum()))
            for total, kept in zip(totals, counts, strict=True)
        ]
        return RankSums(hashes, counts, self._method != "ranksum-frequency", dropped)
