"""What is new in each domain, story by story."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Final, NamedTuple

import numpy as np

from streamterm.analysis import naming
from streamterm.analysis.shapes import Describer
from streamterm.analysis.terms import Terms, best_places, commonest_spelling
from streamterm.lists import contexts
from streamterm.lists.evidence import Evidence, needles_for
from streamterm.lists.story_ids import Found
from streamterm.models.counters import Column
from streamterm.models.mentions import Mentions
from streamterm.models.parts import moment
from streamterm.models.strings import Floats, Hashes, Ints
from streamterm.models.updates import Entry
from streamterm.scoring import blend, bursts, stories, tuning
from streamterm.scoring.bursts import Sample
from streamterm.scoring.stories import Story
from streamterm.scoring.wholeness import wholeness
from streamterm.windows.aliases import Aliases
from streamterm.windows.baselines import REACH, Baseline, Exceeding, exceeding
from streamterm.windows.frames import Layout
from streamterm.windows.tails import Tails
from streamterm.windows.windows import Window

_UNUSED: Final = (
    Column.WORDS,
    Column.WORD_DOCUMENTS,
    Column.TERMS,
    Column.BIGRAMS,
    Column.LN,
    Column.RN,
)
LAYOUT: Final = Layout([column for column in Column if column not in _UNUSED], has_keys=True)
TERMS_DESCRIBED: Final = 2000
"""So many of a list's likeliest keys are told from pieces and accidents."""
TERMS_GROUPED: Final = 400
"""So many of those are searched for in the documents."""
RELATED_SHOWN: Final = 8
HEADLINES_SHOWN: Final = 3


class Rises(NamedTuple):
    """One domain's terms that rise. Each field has an entry for each term."""

    hashes: Hashes
    shown: list[str]
    needles: list[list[str]]
    counts: Ints
    documents: Ints
    expected: Floats
    facts: stories.Terms


class Line(NamedTuple):
    """A line of a rising list, which has no rank and no story's id yet."""

    entry: Entry
    story: Found


def rises(
    recent: Window,
    baseline: Baseline,
    tails: Tails,
    domains: Sequence[str],
    describer: Describer,
    blocked: Hashes,
) -> dict[str, Rises]:
    """Return the terms that rise in each domain."""
    frequent = recent.frequent(REACH, tuning.FEWEST_DOCUMENTS, domains)
    now = {}
    for domain, rows in frequent.items():
        # What only copies have is a piece of one outlet's page, or the story is older.
        rows = rows.remove(documents=0)
        hashes = rows["hash"].to_numpy()
        own = rows.filter(~np.isin(hashes, recent.aliases.replaced))
        reach = (own["documents"] + own["copies"]).to_numpy()
        now[domain] = own["hash"].to_numpy(), Sample(reach, recent.totals(domain).reach)
    likely = exceeding(baseline, tails, now)
    wanted = {domain: keys.hashes for domain, keys in likely.items()}
    headlines, documents = (
        recent.look_up([c], wanted) for c in (Column.HEADLINES, Column.DOCUMENTS)
    )
    for domain, keys in likely.items():
        sizes = bursts.burst(keys.recent, bursts.usual_share(keys.past))
        rough = bursts.rough(keys.recent, sizes, headlines[domain] / documents[domain])
        chosen = best_places(rough, TERMS_DESCRIBED)
        likely[domain] = keys.of(chosen[keys.hashes[chosen].argsort()])
    wanted = {domain: keys.hashes for domain, keys in likely.items()}
    return {
        domain: _rises(terms, likely[domain], describer, blocked, recent.aliases, baseline)
        for domain, terms in recent.terms(wanted, describer)
    }


def _rises(
    terms: Terms,
    keys: Exceeding,
    describer: Describer,
    blocked: Hashes,
    aliases: Aliases,
    baseline: Baseline,
) -> Rises:
    c, documents = terms.candidates(keys.hashes, describer), terms.totals.documents
    words_per_document = terms.totals.exposure[c.shapes["is_unspaced"].astype(np.intp)] / documents
    general = bursts.general_share(c.shapes["frequency"], words_per_document)
    share = bursts.usual_share(keys.past, general)
    # Headlines of one story repeat whole clauses, which must not hide the names in them.
    can_hide = ~c.shapes["has_verb"][c.containers] | (c.is_quoted | c.listed)[c.containers]
    c = replace(c, pieces=c.pieces[can_hide], containers=c.containers[can_hide])
    sizes, whole = bursts.burst(keys.recent, share), wholeness(c)
    if baseline.earlier.sum.is_migrated or baseline.latest.sum.is_migrated:
        # Format 1 counted few names that have stop words, so all of them would look new.
        whole *= ~c.shapes["has_stop_word"] | (keys.past.baseline.holding > 0) | c.listed
    rarities = blend.rarity(c.shapes["frequency"])
    rough = bursts.rough(keys.recent, sizes, c.headlines / c.documents) * np.sqrt(rarities)
    rough *= whole > 0
    best = np.argsort(-rough, kind="stable")[: min(TERMS_GROUPED, np.count_nonzero(rough))]
    hashes = keys.hashes[best]
    spellings = aliases.spellings(hashes, terms.spellings(hashes))
    shown = list(map(commonest_spelling, spellings))
    is_proper, readability = naming.forms_of(c, best, shown)
    facts = stories.Terms(
        words=list(map(naming.words_of, terms.keys(hashes))),
        holding=keys.recent.holding[best],
        bursts=sizes[best],
        rarities=rarities[best],
        wholeness=np.sqrt(whole[best]),
        is_word=c.shapes["length"][best] == 1,
        is_proper=is_proper,
        readability=readability,
        is_everyday=c.shapes["frequency"][best] > tuning.EVERYDAY,
        is_blocked=np.isin(hashes, blocked),
    )
    needles = list(map(needles_for, spellings))
    counts = c.count[best], c.documents[best], share[best] * documents
    return Rises(hashes, shown, needles, *counts, facts)


def lines(rises: Rises, evidence: Evidence, recent: Window, domain: str, limit: int) -> list[Line]:
    """Group a domain's rising terms into stories, and return the best of those."""
    mentions = evidence.mentions(rises.needles)
    edges = contexts.Edges(evidence, mentions, rises.shown)
    facts = rises.facts._replace(wholeness=rises.facts.wholeness * tuning.DOUBT ** edges.fixed())
    found = stories.group(facts, mentions, evidence.documents, edges.is_clipped)
    return [
        Line(
            _entry(story, rises, mentions.of(story.name), evidence, recent, domain),
            Found(rises.shown[story.name], story.documents),
        )
        for story in found[:limit]
    ]


def _entry(
    story: Story, rises: Rises, mentions: Mentions, evidence: Evidence, recent: Window, domain: str
) -> Entry:
    name, facts, every = story.name, rises.facts, evidence.documents
    count, documents = rises.counts[name], rises.documents[name]
    counted = mentions.where(~every.is_copy[mentions.documents])
    if forms := recent.aliases.forms(rises.hashes[name]):
        count, documents = contexts.uses(counted)
    else:
        missed = _dropped(rises.hashes[[name]], counted.documents, evidence, recent, domain)
        count, documents = count + len(missed), documents + len(np.unique(missed))
    related = (
        rises.shown[term]
        for term in story.terms
        if facts.readability[term]
        and not facts.is_blocked[term]
        and not facts.words[term] <= facts.words[name]
    )
    holders = np.unique(mentions.documents)
    return Entry(
        rank=0,
        term=rises.shown[name],
        score=story.score,
        count=count,
        documents=documents,
        expected=rises.expected[name],
        sources=np.count_nonzero(np.unique(every.outlets[mentions.documents])),
        main_domain=evidence.main_domain(holders),
        median_time=moment(int(every.times[holders[len(holders) // 2]])),
        forms=forms,
        related=tuple(related)[:RELATED_SHOWN],
        headlines=evidence.headlines(_to_show(story, mentions, evidence)),
    )


def _to_show(story: Story, mentions: Mentions, evidence: Evidence) -> Ints:
    """Choose the newest of the documents that are no copies, and most surely about the story."""
    firsts = mentions.where(mentions.firsts())
    is_copy = evidence.documents.is_copy[firsts.documents]
    terms = story.terms_held[story.documents.searchsorted(firsts.documents)]
    is_typical = 2 * terms >= terms.max(initial=0)
    order = np.lexsort((-firsts.documents, ~is_typical, ~firsts.in_title, is_copy))
    return firsts.documents[order[: min(HEADLINES_SHOWN, max(1, np.count_nonzero(~is_copy)))]]


def _dropped(term: Hashes, holders: Ints, evidence: Evidence, recent: Window, domain: str) -> Ints:
    """Return the document of each of a term's occurrences that the window's summaries left out."""
    hours: set[int] = set()
    for part, own in recent.sum.summarised.items():
        hours |= own if recent.reader.summary(part).dropped(domain, term)[0] else set()
    if not hours:
        return holders[:0]
    return holders[[p.is_summarised and p.hour in hours for p in evidence.parts_of(holders)]]
