"""Rank sums of emerging differences (Liu and Kit, 2008).

Against another domain, a candidate's difference is just its own weight unless that domain holds
it too. So ranks are counted among the own weights, and corrected only for the terms that are shared.
"""

from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np

from streamterm.strings import Floats, Ints, offsets, ranges

# Differences are compared in whole steps of 1 / _SCALE, so that rounding cannot break a tie.
_SCALE: Final = 2**44
_DOMAIN_STEP: Final = 1 << 46
"""Added for each domain, it keeps their differences apart in one sorted array."""


class Held(NamedTuple):
    """Some terms in the domains that hold them. Each field has an entry for each such pair."""

    places: Ints
    """Of the term, among those asked about."""
    domains: Ints
    values: Floats | Ints


class Postings:
    """For each term, the domains that hold it and its frequencies there."""

    def __init__(self, terms: Sequence[Ints], frequencies: Sequence[Ints]) -> None:
        every_term = np.concatenate(terms)
        order = every_term.argsort(kind="stable")
        self._terms, self._frequencies = every_term[order], np.concatenate(frequencies)[order]
        self._domains = np.repeat(np.arange(len(terms)), list(map(len, terms)))[order]

    def of(self, terms: Ints) -> Held:
        terms = terms.astype(self._terms.dtype)
        firsts = self._terms.searchsorted(terms)
        holders = self._terms.searchsorted(terms, "right") - firsts
        found = ranges(firsts, offsets(holders))
        places = np.repeat(np.arange(len(terms)), holders)
        return Held(places, self._domains[found], self._frequencies[found])


class RankSums:
    """Scores each domain's candidates against every other domain. Needs two domains."""

    def __init__(self, terms: Sequence[Ints], frequencies: Sequence[Ints], tf_idf: bool) -> None:
        """Each domain brings its candidates' numbers, sorted, and their frequencies."""
        self._terms, self._tf_idf, self._others = terms, tf_idf, len(terms) - 1
        self._postings = Postings(terms, frequencies)
        holders = np.bincount(np.concatenate(terms))
        totals = np.array(
            [
                np.sort(counts * self._idf(holders[own])).sum()  # sorted, to round in one way
                for own, counts in zip(terms, frequencies, strict=True)
            ]
        )
        self._scales = np.divide(_SCALE, totals, out=np.zeros(len(totals)), where=totals > 0)
        self._last: tuple[int, _Field] | None = None

    def best(self, domain: int, wanted: int) -> tuple[Ints, Floats]:
        """Candidates that include the best `wanted`, and their scores."""
        terms, field = self._terms[domain], self._field(domain)
        if wanted < len(terms):
            # Another domain's use only lowers a term, so its weight sets a limit to its score.
            limits = self._normalized(field.if_held_nowhere(field.weights), domain)
            likely = terms[np.argpartition(limits, -wanted)[-wanted:]]
            terms = terms[limits >= self.scores(domain, likely).min()]
        return terms, self.scores(domain, terms)

    def scores(self, domain: int, terms: Ints) -> Floats:
        """Of candidates of the domain's, in (0, 1]."""
        weighed = self._weigh(domain, self._postings.of(terms), len(terms))
        return self._normalized(self._field(domain).summed(*weighed), domain)

    def guest_scores(self, domain: int, held: Held, number: int) -> Floats:
        """What each of some other terms would score if it joined the candidates, in (0, 1]."""
        doubled = self._field(domain).summed(*self._weigh(domain, held, number))
        return (doubled + 2 * self._others) / (2 * self._others * (len(self._terms[domain]) + 1))

    def ranks(self, domain: int, term: int, as_guest: Held | None = None) -> Floats:
        """One term's rank against each other domain."""
        held = as_guest or self._postings.of(np.array([term]))
        weights, elsewhere = self._weigh(domain, held, 1)
        differences = np.repeat(_whole(weights), self._others + 1)
        differences[elsewhere.domains] = elsewhere.values
        others = np.delete(np.arange(self._others + 1), domain)
        doubled = self._field(domain).against(others, differences[others])
        return (doubled + (2 if as_guest else 1)) / 2

    def _normalized(self, doubled: Ints, domain: int) -> Floats:
        return (doubled + self._others) / (2 * self._others * len(self._terms[domain]))

    def _idf(self, holders: Ints) -> Floats:
        return np.log((self._others + 1) / holders) if self._tf_idf else np.ones(len(holders))

    def _weigh(self, domain: int, held: Held, number: int) -> tuple[Floats, Held]:
        """The terms' weights in the domain, and their differences where others hold them."""
        idf = self._idf(np.bincount(held.places, minlength=number).clip(1))
        weights = held.values * idf[held.places] * self._scales[held.domains]
        is_own, own = held.domains == domain, np.zeros(number)
        own[held.places[is_own]] = weights[is_own]
        places = held.places[~is_own]
        return own, Held(places, held.domains[~is_own], _whole(own[places] - weights[~is_own]))

    def _field(self, domain: int) -> "_Field":
        if self._last is None or self._last[0] != domain:
            terms = self._terms[domain]
            weighed = self._weigh(domain, self._postings.of(terms), len(terms))
            self._last = domain, _Field(*weighed, self._others)
        return self._last[1]


class _Field:
    """One domain's candidates. Methods give twice the number that rank below, a tie being half."""

    def __init__(self, weights: Floats, elsewhere: Held, others: int) -> None:
        self.weights, self._others = weights, others
        whole = _whole(weights)
        order = whole.argsort()
        self._sorted = whole[order]
        self._shared_below = offsets(np.bincount(elsewhere.places, minlength=len(whole))[order])
        self._lowered = np.sort(elsewhere.values)
        steps = elsewhere.domains * _DOMAIN_STEP
        self._before = np.sort(steps + whole[elsewhere.places])
        self._after = np.sort(steps + elsewhere.values)

    def if_held_nowhere(self, weights: Floats) -> Ints:
        """Over all other domains."""
        values, places = np.unique(_whole(weights), return_inverse=True)
        left, right = self._sorted.searchsorted(values), self._sorted.searchsorted(values, "right")
        moved_away = self._shared_below[left] + self._shared_below[right]
        return (self._others * (left + right) - moved_away + _below(self._lowered, values))[places]

    def against(self, domains: Ints, differences: Ints | Floats) -> Ints:
        """For each of those differences, in its domain."""
        keys = domains * _DOMAIN_STEP + differences
        moved = _below(self._after, keys) - _below(self._before, keys)
        return _below(self._sorted, differences) + moved

    def summed(self, weights: Floats, elsewhere: Held) -> Ints:
        """Over all other domains."""
        places, domains, differences = elsewhere
        fall = self.against(domains, _whole(weights)[places]) - self.against(domains, differences)
        falls = np.bincount(places, fall, len(weights)).astype(np.int64)
        return self.if_held_nowhere(weights) - falls


def _whole(weights: Floats) -> Ints:
    # A guest's weight can exceed the candidates' total, but no rank changes beyond that.
    return np.rint(weights).clip(-_SCALE - 1, _SCALE + 1).astype(np.int64)


def _below(ordered: Ints | Floats, values: Ints | Floats) -> Ints:
    return ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
