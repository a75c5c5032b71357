"""All that the store says about one term, and why a list leaves it out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import chain, islice, zip_longest
from typing import Final

import numpy as np
import polars as pl

from streamterm.analysis.matching import Phrase
from streamterm.analysis.terms import Terms, commonest_spelling
from streamterm.models.counters import COUNTED, Column, words_of
from streamterm.models.documents import OVERALL, host_of
from streamterm.models.explanations import (
    Example,
    Explanation,
    Neighbour,
    Outlet,
    Reason,
    Standing,
    WordProductivity,
)
from streamterm.models.parts import HOUR, UNDATED, Span, State, moment
from streamterm.models.strings import Hashes, Ints, hashes_of
from streamterm.query.editing import Edited
from streamterm.query.history import HISTORY, histories, migrated_holders
from streamterm.query.scorer import Scorer
from streamterm.query.search import in_order, once_each
from streamterm.query.top import Comparison
from streamterm.scoring import blend
from streamterm.scoring.tuning import FEWEST_DOCUMENTS
from streamterm.scoring.wholeness import absorption, is_bound
from streamterm.store.document_blobs import Role

EXAMPLES: Final = 6
NEIGHBOURS: Final = 3
LEAST_CONTRAST: Final = 2.0
"""A term is common unless a domain uses it this many times as often as the others do."""
_LEAST_FACTOR: Final = blend.contrast_of(np.array(LEAST_CONTRAST))


def explain(
    scorer: Scorer, term: str, domains: Sequence[str], window: timedelta | None, at: date | None
) -> Explanation:
    """Explain a term in those domains, or in all. Its counts are exact, also on busy days."""
    view = scorer.view
    span = view.span(window, at)._replace(undated=True)
    comparison = scorer.comparison(span, view.settings.method)
    asked = [domain for domain in comparison.domains if domain in domains or not domains]
    key, counts = _find(scorer, comparison, term, asked)
    hashed, spellings, standings = hashes_of([key]), Counter[str](), []
    for domain, terms, edited in comparison.best(
        list(counts), scorer.blocked(), view.settings.limit, hashed
    ):
        standings.append(_standing(scorer, comparison, domain, terms, edited, key, counts[domain]))
        spellings.update(terms.spellings(hashed)[0] if terms.get(Column.COUNT, hashed) else {})
    shown = commonest_spelling(+spellings) if +spellings else term

    phrase = Phrase(shown, view.analyzer)
    documents, outlets, examples = _in_documents(scorer, phrase, span, domains)
    documents += sum(
        n
        for part, n in migrated_holders(scorer, view.snapshot.within(span, domains), hashed)
        if span.has(part.last)
    )
    first_seen = _first_hour(scorer, phrase, hashed, domains)
    reason, why = _verdict(standings, documents, first_seen is not None)
    history = view.span(window and max(window, HISTORY), at)
    start, end = view.covered(span).moments()
    by_domain = [examples.pop(standing.domain, []) for standing in standings] + [*examples.values()]
    return Explanation(
        term=shown,
        spellings=dict((+spellings).most_common()),
        start=start,
        end=end,
        documents=documents,
        sources=outlets,
        domains=tuple(standings),
        reason=reason,
        why=why,
        first_seen=None if first_seen is None else moment(first_seen * HOUR),
        history=histories(
            scorer, domains or [OVERALL], [shown], view.covered(history), exact=True
        ).get(shown),
        examples=tuple(islice(filter(None, chain(*zip_longest(*by_domain))), EXAMPLES)),
    )


def _find(
    scorer: Scorer, comparison: Comparison, term: str, domains: Sequence[str]
) -> tuple[str, dict[str, Ints]]:
    """Return the term's key, and its counts in each domain that has it, the commonest first."""
    window = comparison.window
    # An acronym has a key of its own, but people type it in any case.
    typed = [term, term.upper(), term.lower()]
    keys = dict(zip(scorer.view.analyzer.keys(typed), typed, strict=True))
    for key in filter(str.strip, keys):
        (hashed,) = hashes_of([key]).tolist()
        rows = window.by_domain(window.sums.where(pl.col("hash") == hashed), domains)
        found = {}
        for domain, own in rows.items():
            dropped = scorer.tails.dropped(window.sum, domain, {hashed: keys[key]}, exact=True)
            counts = (
                own[:, 4 : 4 + COUNTED].to_numpy().sum(axis=0, dtype=np.int64) + dropped[hashed].all
            )
            if counts[Column.COUNT] or counts[Column.COPIES]:
                found[domain] = counts
        if found:
            return key, dict(sorted(found.items(), key=lambda pair: -pair[1][Column.COUNT]))
    return next(iter(keys)).strip() or "\n", {}


def _in_documents(
    scorer: Scorer, phrase: Phrase, span: Span, domains: Sequence[str]
) -> tuple[int, tuple[Outlet, ...], dict[str, list[Example]]]:
    """Return the number of documents that hold a phrase, their outlets, and examples by domain."""
    documents, outlets, firsts = 0, Counter[str](), dict[str, int]()
    examples: dict[str, list[Example]] = {}
    for one in once_each(in_order(scorer.view, span, domains, lambda: [phrase])):
        own = examples.setdefault(one.part.domain, [])
        if len(own) < EXAMPLES and not one.role & Role.COPY:
            own.append(one.example())
        if one.part.state != State.MIGRATED:
            documents += 1
            if outlet := one.block.sources[one.place] or host_of(one.block.urls[one.place]):
                outlets[outlet] += 1
                firsts[outlet] = one.time or firsts.get(outlet, UNDATED)  # they come newest first
    order = sorted(outlets, key=lambda name: (firsts[name] == UNDATED, firsts[name], name))
    found = (
        Outlet(
            source=name,
            documents=outlets[name],
            first=moment(firsts[name]) if firsts[name] else None,
        )
        for name in order
    )
    return documents, tuple(found), examples


def _first_hour(scorer: Scorer, phrase: Phrase, term: Hashes, domains: Sequence[str]) -> int | None:
    view = scorer.view
    found = in_order(view, Span(), domains, lambda: [phrase], newest_first=False)
    migrated = migrated_holders(scorer, view.snapshot.within(Span(), domains), term)
    hours = [
        *(one.part.hour for one in islice(found, 1)),
        *(p.hour for p, _ in islice(migrated, 1)),
    ]
    return min(hours, default=None)


def _verdict(
    standings: list[Standing], documents: int, was_seen: bool
) -> tuple[Reason | None, str | None]:
    if any(standing.rank for standing in standings):
        return None, None
    if standings:
        return standings[0].reason, standings[0].why
    if documents:
        return "never seen", "It occurs, but was not counted as a word or a candidate phrase."
    if was_seen:
        return "never seen", "It does not occur in this window. Try another, or all."
    return "never seen", "It has never been counted as a word or a candidate phrase."


def _standing(
    scorer: Scorer,
    comparison: Comparison,
    domain: str,
    terms: Terms,
    edited: Edited,
    key: str,
    counts: Ints,
) -> Standing:
    term, documents = hashes_of([key]), counts[Column.DOCUMENTS]
    is_ranked = bool(terms.get(Column.COUNT, term))
    factors, container = _blend(comparison, domain, terms, term) if is_ranked else ({}, None)
    (listed_as,) = scorer.aliases.group_of(term).tolist()
    rank = next((n for n, line in enumerate(edited.lines, 1) if line.term == listed_as), None)
    reason: Reason | None
    if rank:
        reason, why = None, None
    elif term[0] in scorer.blocked():
        reason, why = "blocked", "It is on the blocklist."
    elif listed_as in edited.reasons:
        reason, why = edited.reasons[listed_as]
    elif container:
        reason, why = "piece", f"It occurs mostly as a piece of {container}."
    elif documents < FEWEST_DOCUMENTS or not is_ranked:
        reason = "too rare"
        why = f"It is too rare: in {documents} of {terms.totals.documents:,} documents."
    elif _is_common(comparison, terms, term) or factors["contrast"] < _LEAST_FACTOR:
        reason, why = "common", "Other domains, or general language, use it about as often."
    else:
        reason, why = "outranked", f"It is not among the best {scorer.view.settings.limit} terms."
    ranks, candidates = comparison.ranks(domain, term)
    alone, times = terms.on_their_own
    on_its_own, flr = int(times[alone == term].sum()), float(terms.flr(term)[0])
    words = terms.flr_words(term) or _words(scorer, key)
    return Standing(
        domain=domain,
        count=counts[Column.COUNT],
        documents=documents,
        copies=counts[Column.COPIES],
        rank=rank,
        reason=reason,
        why=why,
        blend=float(np.prod(list(factors.values()))) if factors else 0,
        factors=factors,
        rank_sum=comparison.rank_sums({domain: term})[domain][0],
        ranks=ranks,
        candidates=candidates,
        flr=flr,
        on_its_own=on_its_own,
        lr=flr / on_its_own
        if on_its_own
        else terms.lr(hashes_of(words), np.array([len(words)]))[0],
        words=tuple(_productivity(comparison, domain, terms, words)),
    )


def _is_common(comparison: Comparison, terms: Terms, term: Hashes) -> bool:
    rate, count_elsewhere, words_elsewhere = comparison.rates(terms, term)
    return bool(rate < LEAST_CONTRAST * count_elsewhere / words_elsewhere.clip(1))


def _words(scorer: Scorer, key: str) -> list[str]:
    tokens, _ = scorer.view.analyzer.tokenize([key])
    return [key.rstrip() for key in tokens.folded.tolist()[:-1]]


def _blend(
    comparison: Comparison, domain: str, terms: Terms, term: Hashes
) -> tuple[dict[str, float], str | None]:
    """Return the factors of the term's score, and the longer term that hides it, if one does."""
    hashes = np.union1d(comparison.shortlists[domain], term)
    (place,) = hashes.searchsorted(term)
    candidates, factors = comparison.blend(terms, hashes)
    nearness, containers = absorption(candidates)
    container = None
    if nearness[place] >= 1:
        container = terms.shown(hashes[containers[[place]]])[0]
    elif is_bound(candidates)[place]:
        container = "longer terms"
    return {name: float(values[place]) for name, values in factors.items()}, container


def _productivity(
    comparison: Comparison, domain: str, terms: Terms, words: list[str]
) -> Iterator[WordProductivity]:
    """Yield each word's LN and RN, with the neighbours that most of them come from."""
    window = comparison.window
    is_bigram = (pl.col("bigrams") > 0) & (pl.col("domain") == window.reader.number(domain))
    rows = window.sums.where(is_bigram & pl.col("key").str.contains_any(words), "key", "bigrams")
    pairs = [(words_of(key), count) for key, count in rows.iter_rows()]

    def commonest(word: str, side: int) -> tuple[Neighbour, ...]:
        found = Counter[str]()
        for pair, count in pairs:
            if pair[1 - side] == word:
                found[pair[side]] += count
        best = sorted(found.items(), key=lambda one: (-one[1], one[0]))[:NEIGHBOURS]
        return tuple(Neighbour(word=other, count=count) for other, count in best)

    for word in words:
        ln, rn = (terms.get(column, hashes_of([word]))[0] for column in (Column.LN, Column.RN))
        yield WordProductivity(
            word=word, ln=ln, rn=rn, left=commonest(word, 0), right=commonest(word, 1)
        )
