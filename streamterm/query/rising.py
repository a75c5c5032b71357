"""What is new in each domain, story by story."""

from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np

from streamterm.analysis.shapes import Describer
from streamterm.analysis.terms import Terms, commonest_spelling
from streamterm.models.counters import Column
from streamterm.models.strings import Floats, Hashes, Ints, Mask
from streamterm.models.updates import Entry
from streamterm.query.baselines import exceeding
from streamterm.query.frames import Layout
from streamterm.query.recent import Holders
from streamterm.query.tails import Tails
from streamterm.query.windows import Window
from streamterm.scoring import bursts, stories
from streamterm.scoring.bursts import Sample
from streamterm.scoring.wholeness import wholeness

_UNUSED: Final = (
    Column.WORDS,
    Column.WORD_DOCUMENTS,
    Column.TERMS,
    Column.BIGRAMS,
    Column.COPIES,
    Column.LN,
    Column.RN,
)
LAYOUT: Final = Layout([column for column in Column if column not in _UNUSED], has_keys=True)
TERMS_GROUPED: Final = 400
RELATED_SHOWN: Final = 8
HEADLINES_SHOWN: Final = 3
_WORDS_A_FREQUENT_KEY: Final = 25


class Rises(NamedTuple):
    """One domain's terms that rise, best first. Each field has an entry for each term."""

    hashes: Hashes
    scores: Floats
    surprises: Floats
    expected: Floats
    fitness: Floats
    is_news: Mask
    counts: Ints
    documents: Ints
    keys: list[str]
    spellings: list[dict[str, int]]


def rises(
    recent: Window,
    baseline: Window,
    tails: Tails,
    weeks_ago: Sequence[Window],
    domains: Sequence[str],
    describer: Describer,
    blocked: Hashes,
    limit: int,
) -> dict[str, Rises]:
    """Return the terms that rise in each domain. Each step costs more, and has fewer terms."""
    frequent = recent.frequent(Column.DOCUMENTS, bursts.FEWEST_DOCUMENTS, domains)
    now = {
        domain: (
            rows["hash"].to_numpy(),
            Sample(rows["documents"].to_numpy(), recent.totals(domain).documents),
        )
        for domain, rows in frequent.items()
    }
    likely = exceeding(baseline, tails, now)
    hashes = {domain: found for domain, (found, _, _) in likely.items()}
    headlines = recent.look_up(Column.HEADLINES, hashes)
    # Pruning hides most of the keys that could have risen by chance.
    is_pruned = bool(recent.sum.summarised)
    trials = {
        d: max(len(frequent[d]), is_pruned * recent.totals(d).words // _WORDS_A_FREQUENT_KEY)
        for d in domains
    }
    before = {}
    for domain, (found, seen, usual) in likely.items():
        share = bursts.baseline_share(usual, [], bursts.LEAST_GENERAL_SHARE)
        may = bursts.surprise(seen, headlines[domain], share, usual.documents, trials[domain]) > 0
        hashes[domain], before[domain] = found[may], usual.of(may)
    weekly = [(week, week.look_up(Column.DOCUMENTS, hashes)) for week in weeks_ago]
    best = {}
    for domain, terms in recent.terms(hashes, describer):
        weeks = [Sample(held[domain], week.totals(domain).documents) for week, held in weekly]
        scored = _scored(terms, hashes[domain], before[domain], weeks, trials[domain], describer)
        best[domain] = _best(terms, scored, blocked, max(TERMS_GROUPED, limit))
    return best


def _scored(
    terms: Terms,
    hashes: Hashes,
    usual: Sample,
    weeks_ago: Sequence[Sample],
    trials: int,
    describer: Describer,
) -> list[np.ndarray]:
    """Return the first six fields of Rises, sorted by hash."""
    documents = terms.totals.documents
    shapes = describer.describe(terms.keys(hashes))["shape"]
    words_per_document = terms.totals.exposure[shapes["is_unspaced"].astype(np.intp)] / documents
    general = bursts.general_share(shapes["frequency"], words_per_document)
    share = bursts.baseline_share(usual, weeks_ago, general)
    seen, headlines = (
        Sample(terms.get(Column.DOCUMENTS, hashes), documents),
        terms.get(Column.HEADLINES, hashes),
    )
    surprises = bursts.surprise(seen, headlines, share, usual.documents, trials)
    rising = np.flatnonzero(surprises > 0)
    rising = rising[hashes[rising].argsort()]
    candidates, surprises = terms.candidates(hashes[rising], describer), surprises[rising]
    whole = wholeness(candidates)
    return [
        hashes[rising],
        bursts.rising_score(candidates, surprises, whole),
        surprises,
        share[rising] * documents,
        bursts.fitness_as_name(candidates, whole),
        bursts.is_news(candidates, surprises, documents),
    ]


def _best(terms: Terms, scored: list[np.ndarray], blocked: Hashes, limit: int) -> Rises:
    every, scores = scored[:2]
    keep = (scores > 0) & ~np.isin(every, blocked)
    hashes, _ = terms.ranked(every[keep], scores[keep], limit)
    places = every.searchsorted(hashes)
    counts = terms.get(Column.COUNT, hashes), terms.get(Column.DOCUMENTS, hashes)
    fields = [*(field[places] for field in scored), *counts]
    return Rises._make([*fields, terms.keys(hashes), terms.spellings(hashes)])


def entries(best: Rises, holders: Holders, recent: Window, domain: str, limit: int) -> list[Entry]:
    """Group a domain's rising terms into stories."""
    shown = list(map(commonest_spelling, best.spellings))
    places = holders.occurrences(best.spellings)
    facts = zip(
        best.keys,
        (set((some >> 1).tolist()) for some in places),
        best.documents.tolist(),
        best.surprises.tolist(),
        (best.fitness * (best.is_news | holders.lacks_titles)).tolist(),
        strict=True,
    )
    found = []
    for rank, (lead, story) in enumerate(
        stories.group([*map(stories.Term._make, facts)])[:limit], 1
    ):
        count, documents = _dropped(best.hashes[[lead]], places[lead], holders, recent, domain)
        found.append(
            Entry(
                rank=rank,
                term=shown[lead],
                score=best.scores[story[0]],
                count=best.counts[lead] + count,
                documents=best.documents[lead] + documents,
                expected=best.expected[lead],
                related=tuple(shown[term] for term in story if term != lead)[:RELATED_SHOWN],
                headlines=holders.headlines(places[lead], HEADLINES_SHOWN),
            )
        )
    return found


def _dropped(
    term: Hashes, places: Ints, holders: Holders, recent: Window, domain: str
) -> tuple[int, int]:
    """Return the occurrences and the documents of a term that the window's summaries left out."""
    hours: set[int] = set()
    for part, own in recent.sum.summarised.items():
        hours |= own if recent.reader.summary(part).dropped(domain, term)[0] else set()
    if not hours:
        return 0, 0
    parts = holders.parts_of(places >> 1)
    missed = places[[part.is_summarised and part.hour in hours for part in parts]]
    return len(missed), len(np.unique(missed >> 1))
