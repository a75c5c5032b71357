"""All that the counters say about one term, and why a list leaves it out."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import chain, islice, zip_longest
from typing import Final

import numpy as np

from streamterm.models.counters import Column
from streamterm.models.documents import OVERALL
from streamterm.models.explanations import (
    Explanation,
    Neighbour,
    Reason,
    Standing,
    WordProductivity,
)
from streamterm.models.strings import Ints
from streamterm.query.examples import HISTORY, Examples, histories
from streamterm.query.scorer import Scorer
from streamterm.query.terms import Terms, commonest_spelling
from streamterm.query.top import Comparison
from streamterm.scoring import blend
from streamterm.scoring.wholeness import absorption, is_bound
from streamterm.store.protocol import time_of

EXAMPLES: Final = 6
NEIGHBOURS: Final = 3
FEW_DOCUMENTS: Final = 3
LEAST_CONTRAST: Final = 2.0
"""A term is common unless a domain uses it this many times as often as the others do."""
_LEAST_FACTOR: Final = blend.contrast_of(np.array(LEAST_CONTRAST))


def explain(
    scorer: Scorer, term: str, domains: Sequence[str], window: timedelta | None, at: datetime | None
) -> Explanation:
    hours = scorer.hours(window, at)
    comparison = scorer.comparison(hours, scorer.settings.method)
    asked = {d: terms for d, terms in comparison.domains.items() if d in domains or not domains}
    key, row, counts = _find(scorer, term, asked)
    standings = [_standing(scorer, comparison, domain, row) for domain, _ in counts.most_common()]
    spellings: Counter[str] = Counter()
    for domain in counts:
        spellings.update(asked[domain].spellings(row)[0])
    spellings = +spellings
    shown = commonest_spelling(spellings) if spellings else term
    first_hour = scorer.windows.first_hour(domains or [OVERALL], key) if key else None
    reason, why = _verdict(standings, first_hour is not None)
    by_domain = [
        Examples(scorer, standing.domain, hours).of(spellings, EXAMPLES)
        for standing in standings[:EXAMPLES]
    ]
    start, end = hours.times()
    length = window and max(window, HISTORY)
    return Explanation(
        term=shown,
        spellings=dict(spellings.most_common()),
        start=start,
        end=end,
        domains=tuple(standings),
        reason=reason,
        why=why,
        first_seen=None if first_hour is None else time_of(first_hour),
        history=histories(scorer, domains or [OVERALL], [shown], at, length).get(shown),
        examples=tuple(islice(filter(None, chain(*zip_longest(*by_domain))), EXAMPLES)),
    )


def _find(scorer: Scorer, term: str, domains: dict[str, Terms]) -> tuple[str, Ints, Counter[str]]:
    """The term's key, its row in an array, and its occurrences in the domains that have it."""
    # An acronym has a key of its own, but people type it in any case.
    keys = scorer.analyzer.keys([term, term.upper(), term.lower()])
    for key in filter(str.strip, keys):
        row = scorer.windows.vocabulary.known([key])
        counts = Counter(
            {
                domain: int(terms.sums.get(Column.COUNT, row)[0])
                for domain, terms in domains.items()
                if terms.sums.get(Column.COUNT, row) or terms.sums.get(Column.COPIES, row)
            }
        )
        if counts:
            return key, row, counts
    return keys[0].strip(), np.array([-2]), Counter()


def _verdict(standings: list[Standing], was_seen: bool) -> tuple[Reason | None, str | None]:
    if any(standing.rank for standing in standings):
        return None, None
    if standings:
        return standings[0].reason, standings[0].why
    if was_seen:
        return "never seen", "It does not occur in this window. Try another, or all."
    return "never seen", "It has never been counted as a word or a candidate phrase."


def _standing(scorer: Scorer, comparison: Comparison, domain: str, row: Ints) -> Standing:
    terms, blocked, limit = comparison.domains[domain], scorer.blocked(), scorer.settings.limit
    count, documents, copies = (
        int(terms.sums.get(column, row)[0])
        for column in (Column.COUNT, Column.DOCUMENTS, Column.COPIES)
    )
    factors, container = _blend(comparison, domain, row, limit) if count else ({}, None)
    listed = comparison.best(domain, blocked, limit)[0].tolist()
    rank = listed.index(row[0]) + 1 if row[0] in listed else None
    rate, elsewhere = comparison.rates(domain, row)
    reason: Reason | None
    if rank:
        reason, why = None, None
    elif row[0] in blocked:
        reason, why = "blocked", "It is on the blocklist."
    elif container:
        reason, why = "piece", f"It occurs mostly as a piece of {container}."
    elif documents < FEW_DOCUMENTS:
        reason, why = (
            "too rare",
            f"It is too rare: in {documents} of {terms.sums.documents:,} documents.",
        )
    elif rate < LEAST_CONTRAST * elsewhere or factors["contrast"] < _LEAST_FACTOR:
        reason, why = "common", "Other domains, or general language, use it about as often."
    else:
        reason, why = "outranked", f"It is not among the best {limit} terms."
    ranks, candidates = comparison.ranks(domain, row)
    alone, times = terms.on_their_own
    on_its_own, flr = int(times[alone == row[0]].sum()), float(terms.flr(row)[0])
    words = terms.flr_words(int(row[0])) or _words(scorer, row)
    numbers = terms.vocabulary.known(words)
    return Standing(
        domain=domain,
        count=count,
        documents=documents,
        copies=copies,
        rank=rank,
        reason=reason,
        why=why,
        blend=float(np.prod(list(factors.values()))) if factors else 0,
        factors=factors,
        rank_sum=comparison.rank_sums(domain, row)[0],
        ranks=ranks,
        candidates=candidates,
        flr=flr,
        on_its_own=on_its_own,
        lr=flr / on_its_own
        if on_its_own
        else terms.neighbours.lr(numbers, np.array([len(words)]))[0],
        words=tuple(_productivity(terms, *pair) for pair in zip(words, numbers, strict=True)),
    )


def _words(scorer: Scorer, row: Ints) -> list[str]:
    tokens, _ = scorer.analyzer.tokenize(scorer.windows.vocabulary.keys(row))
    return [key.rstrip() for key in tokens.folded.tolist()[:-1]]


def _blend(
    comparison: Comparison, domain: str, row: Ints, limit: int
) -> tuple[dict[str, float], str | None]:
    """The factors of the term's score, and the longer term that hides it, if one does."""
    rows = np.union1d(comparison.shortlist(domain, limit), row)
    place = rows.searchsorted(row[0])
    candidates, factors = comparison.blend(domain, rows)
    nearness, containers = absorption(candidates)
    container = None
    if nearness[place] >= 1:
        container = comparison.domains[domain].shown(rows[containers[[place]]])[0]
    elif is_bound(candidates)[place]:
        container = "longer terms"
    return {name: float(values[place]) for name, values in factors.items()}, container


def _productivity(terms: Terms, word: str, number: int) -> WordProductivity:
    rows, counts = terms.sums.having(Column.BIGRAMS)
    lefts, rights = terms.vocabulary.pair_of(rows).T

    def commonest(others: Ints, here: Ints) -> tuple[Neighbour, ...]:
        pairs = zip((-counts[here]).tolist(), terms.vocabulary.keys(others[here]), strict=True)
        return tuple(Neighbour(word=other, count=-n) for n, other in sorted(pairs)[:NEIGHBOURS])

    before, after = np.flatnonzero(rights == number), np.flatnonzero(lefts == number)
    return WordProductivity(
        word=word,
        ln=int(counts[before].sum()),
        rn=int(counts[after].sum()),
        left=commonest(lefts, before),
        right=commonest(rights, after),
    )
