"""What is new in a domain, story by story."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Final

import numpy as np

from streamterm.counts import Column
from streamterm.monitor.terms import Terms
from streamterm.monitor.windows import Sums
from streamterm.parts import Evidence
from streamterm.scoring import blend, rising
from streamterm.scoring.wholeness import wholeness
from streamterm.strings import Floats, Ints
from streamterm.text.search import Haystack
from streamterm.updates import Entry, Headline

TERMS_GROUPED: Final = 400
DOCUMENTS_SEARCHED: Final = 2000
RELATED_SHOWN: Final = 8
HEADLINES_SHOWN: Final = 3


def entries(
    recent: Terms,
    baseline: Sums,
    weeks_ago: Sequence[Sums],
    evidence: Sequence[Evidence],
    blocked: Ints,
    limit: int,
) -> list[Entry]:
    rows, scores, expected, labels = _rises(recent, baseline, weeks_ago)
    keep = (scores > 0) & ~np.isin(rows, blocked)
    best, scores = recent.ranked(rows[keep], scores[keep], max(TERMS_GROUPED, limit))
    expected = expected[rows.searchsorted(best)]
    labels = labels[rows.searchsorted(best)]
    if not len(best):
        return []

    documents = sorted(set(evidence), key=lambda item: (item.priority, item.title))[
        :DOCUMENTS_SEARCHED
    ]
    openings = Haystack([f"{item.title}\n{item.excerpt}" for item in documents])
    titles = Haystack([item.title for item in documents])
    spellings, shown = recent.spellings(best), recent.shown(best)
    holders = [openings.holders(forms) for forms in spellings]
    counts, seen = recent.sums.get(Column.COUNT, best), recent.sums.get(Column.DOCUMENTS, best)
    stories = rising.stories(holders, recent.vocabulary.keys(best))[:limit]
    keys = recent.vocabulary.keys(best)

    def name(g):
        lead = max(g, key=labels.__getitem__)
        return max(
            (
                t
                for t in g
                if keys[lead] in keys[t]
                and seen[t] >= rising.R["ext"] * seen[lead]
                and labels[t] >= rising.R["ext2"] * labels[lead]
            ),
            key=lambda t: (t != lead, labels[t]),
        )

    stories = [[lead := name(g)] + [t for t in g if t != lead] for g in stories]
    return [
        Entry(
            rank=rank,
            term=shown[lead],
            score=scores[lead],
            count=counts[lead],
            documents=seen[lead],
            expected=expected[lead],
            related=tuple(shown[term] for term in related[:RELATED_SHOWN]),
            headlines=_headlines(documents, holders[lead], titles.holders(spellings[lead])),
        )
        for rank, (lead, *related) in enumerate(stories, 1)
    ]


def _rises(recent: Terms, baseline: Sums, weeks_ago: Sequence[Sums]) -> tuple[Ints, Floats, Floats]:
    """Candidates, their scores, and the documents expected of each."""
    rows, seen = recent.having(Column.DOCUMENTS)
    rows = rows[seen >= rising.FEWEST_DOCUMENTS]

    def sample(sums: Sums) -> rising.Sample:
        return rising.Sample(sums.get(Column.DOCUMENTS, rows), sums.documents)

    shapes = recent.vocabulary.shape_of(rows)["shape"]
    words_per_document = (
        recent.exposure[shapes["is_chinese"].astype(np.intp)] / recent.sums.documents
    )
    general = -np.expm1(-shapes["frequency"].clip(1e-5) * words_per_document)
    share = rising.baseline_share(sample(baseline), list(map(sample, weeks_ago)), general)
    surprises = rising.surprise(
        sample(recent.sums), recent.sums.get(Column.HEADLINES, rows), share, baseline.documents
    )
    rises = surprises > 0
    candidates = recent.candidates(rows[rises])
    scores = rising.rising_score(
        surprises[rises],
        candidates.headlines / candidates.documents,
        blend.rarity(candidates.shapes["frequency"]),
        wholeness(candidates),
        candidates.shapes["length"],
    )
    return (
        rows[rises],
        scores,
        share[rises] * recent.sums.documents,
        rising.label(candidates, wholeness(candidates)),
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
