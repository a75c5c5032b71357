"""What is new in a domain, story by story."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Final, NamedTuple

import numpy as np

from streamterm.analysis.matching import Haystack
from streamterm.models.counters import Column
from streamterm.models.strings import Floats, Ints, Mask
from streamterm.models.updates import Entry, Headline
from streamterm.query.terms import Terms, commonest_spelling
from streamterm.query.windows import Sums
from streamterm.scoring import bursts, stories
from streamterm.scoring.wholeness import wholeness
from streamterm.store.parts import Evidence

TERMS_GROUPED: Final = 400
DOCUMENTS_SEARCHED: Final = 2000
RELATED_SHOWN: Final = 8
HEADLINES_SHOWN: Final = 3


class _Rises(NamedTuple):
    """Terms that rise. Each field has an entry per term."""

    rows: Ints
    scores: Floats
    surprises: Floats
    expected: Floats
    fitness: Floats
    is_news: Mask


def entries(
    recent: Terms,
    baseline: Sums,
    weeks_ago: Sequence[Sums],
    evidence: Sequence[Evidence],
    blocked: Ints,
    limit: int,
) -> list[Entry]:
    every = _rises(recent, baseline, weeks_ago)
    keep = (every.scores > 0) & ~np.isin(every.rows, blocked)
    rows, _ = recent.ranked(every.rows[keep], every.scores[keep], max(TERMS_GROUPED, limit))
    if not len(rows):
        return []
    best = _Rises._make(field[every.rows.searchsorted(rows)] for field in every)

    documents = sorted(set(evidence), key=lambda item: (item.priority, *item[2:]))
    del documents[DOCUMENTS_SEARCHED:]
    openings = Haystack([f"{item.title}\n{item.excerpt}" for item in documents])
    titles = Haystack([item.title for item in documents])
    spellings = recent.spellings(rows)
    shown = list(map(commonest_spelling, spellings))
    counts, seen = recent.sums.get(Column.COUNT, rows), recent.sums.get(Column.DOCUMENTS, rows)
    lacks_titles = 2 * sum(bool(item.title) for item in documents) <= len(documents)
    can_lead = best.is_news | lacks_titles
    terms = [
        stories.Term(key, openings.holders(forms), *facts)
        for key, forms, *facts in zip(
            recent.vocabulary.keys(rows),
            spellings,
            seen.tolist(),
            best.surprises.tolist(),
            (best.fitness * can_lead).tolist(),
            strict=True,
        )
    ]
    found = []
    for rank, (lead, story) in enumerate(stories.group(terms)[:limit], 1):
        found.append(
            Entry(
                rank=rank,
                term=shown[lead],
                score=best.scores[story[0]],
                count=counts[lead],
                documents=seen[lead],
                expected=best.expected[lead],
                related=tuple(shown[term] for term in story if term != lead)[:RELATED_SHOWN],
                headlines=_headlines(
                    documents, terms[lead].holders, titles.holders(spellings[lead])
                ),
            )
        )
    return found


def _rises(recent: Terms, baseline: Sums, weeks_ago: Sequence[Sums]) -> _Rises:
    rows, seen = recent.having(Column.DOCUMENTS)
    rows, documents = rows[seen >= bursts.FEWEST_DOCUMENTS], recent.sums.documents
    trials = len(rows)

    def sample(sums: Sums) -> bursts.Sample:
        return bursts.Sample(sums.get(Column.DOCUMENTS, rows), sums.documents)

    rows = rows[bursts.may_rise(sample(recent.sums), sample(baseline))]  # shapes are costly
    shapes = recent.vocabulary.shape_of(rows)["shape"]
    words_per_document = recent.exposure[shapes["is_unspaced"].astype(np.intp)] / documents
    general = -np.expm1(-shapes["frequency"].clip(1e-5) * words_per_document)
    share = bursts.baseline_share(sample(baseline), list(map(sample, weeks_ago)), general)
    headlines = recent.sums.get(Column.HEADLINES, rows)
    surprises = bursts.surprise(sample(recent.sums), headlines, share, baseline.documents, trials)
    rises = surprises > 0
    candidates = recent.candidates(rows[rises])
    whole = wholeness(candidates)
    return _Rises(
        rows[rises],
        bursts.rising_score(candidates, surprises[rises], whole),
        surprises[rises],
        share[rises] * documents,
        bursts.fitness_as_name(candidates, whole),
        bursts.is_news(candidates, surprises[rises], documents),
    )


def _headlines(
    documents: Sequence[Evidence], holders: set[int], in_title: set[int]
) -> tuple[Headline, ...]:
    """The newest documents, by preference with the term in their title."""
    places = sorted(holders, key=lambda i: (i not in in_title, -(documents[i].timestamp or 0), i))
    return tuple(headline(documents[place]) for place in places[:HEADLINES_SHOWN])


def headline(item: Evidence) -> Headline:
    return Headline(
        title=item.title or item.excerpt.partition("\n")[0][:80],
        url=item.url or None,
        source=item.source or None,
        time=datetime.fromtimestamp(item.timestamp, UTC) if item.timestamp else None,
    )
