"""Looks at a top list's likeliest terms in their documents, as an editor would.

It strikes out what is clipped, what is furniture and what only one outlet says, and gives one
line to a thing that has several names.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

import numpy as np

from streamterm.analysis import naming
from streamterm.analysis.terms import Terms, commonest_spelling
from streamterm.analysis.variants import abbreviates, variants
from streamterm.lists import contexts
from streamterm.lists.evidence import Evidence, needles_for
from streamterm.models.explanations import Reason
from streamterm.models.mentions import Mentions
from streamterm.models.strings import Floats, Hashes, Ints
from streamterm.scoring import outlets
from streamterm.scoring.tuning import MOST
from streamterm.scoring.wholeness import Candidates
from streamterm.windows.aliases import Aliases

_LONGEST_GAP: Final = 8
"""A short form follows its long one within so many characters: a bracket, and perhaps 简称."""


class Draft(NamedTuple):
    """Some of a domain's candidates. The best come first, then other forms of those."""

    hashes: Hashes
    scores: Floats
    """Those of the best."""
    shown: list[str]
    needles: list[list[str]]
    is_listed: Sequence[bool]
    """Whether the user has named it."""
    variants: list[tuple[int, int]]


class Line(NamedTuple):
    """One line of a top list."""

    term: int
    shown: str
    score: float
    forms: tuple[str, ...] = ()
    uses: tuple[int, int] | None = None
    """The occurrences and documents of a group of aliases, which its counters overstate."""


class Edited(NamedTuple):
    """A top list, and why it lacks some terms."""

    lines: list[Line]
    reasons: dict[int, tuple[Reason, str]]


def draft(
    terms: Terms, hashes: Hashes, c: Candidates, best: Hashes, scores: Floats, aliases: Aliases
) -> Draft:
    """Gather what editing needs, given all the candidates' `hashes`, sorted, and the best."""
    places = hashes.searchsorted(best)
    pairs = list(variants(c, terms.keys(hashes), places))
    places = np.array(list(dict.fromkeys([*places.tolist(), *np.ravel(pairs).tolist()])), np.int64)
    numbers = {place: number for number, place in enumerate(places.tolist())}
    spellings = aliases.spellings(hashes[places], terms.spellings(hashes[places]))
    return Draft(
        hashes[places],
        scores,
        list(map(commonest_spelling, spellings)),
        list(map(needles_for, spellings)),
        c.listed[places].tolist(),
        [(numbers[form], numbers[shown]) for form, shown in pairs],
    )


def edit(draft: Draft, evidence: Evidence, aliases: Aliases, blocked: set[int]) -> Edited:
    """Return the draft's lines, in order. Without all its documents, `uses` are too low."""
    mentions, hashes = evidence.mentions(draft.needles), draft.hashes.tolist()
    mentions = mentions.where(~evidence.documents.is_copy[mentions.documents])
    reasons = dict(_faults(draft, evidence, mentions))
    reasons |= {
        n: ("blocked", "It is on the blocklist.") for n, h in enumerate(hashes) if h in blocked
    }
    leads: dict[int, int] = {}

    def lead_of(term: int) -> int:
        return lead_of(leads[term]) if term in leads else term

    for form, shown in [*draft.variants, *_definitions(mentions, draft.shown)]:
        form, shown = lead_of(form), lead_of(shown)
        if form != shown and not ({form, shown} & reasons.keys() or draft.is_listed[form]):
            leads[form] = shown
    forms: dict[int, list[str]] = defaultdict(list)
    for term in sorted(leads):
        forms[lead_of(term)].append(draft.shown[term])
    lines: dict[int, Line] = {}
    for term, score in enumerate(draft.scores.tolist()):
        if term not in reasons and (lead := lead_of(term)) not in lines:
            own = aliases.forms(hashes[lead])
            uses = contexts.uses(mentions.of(lead)) if own else None
            lines[lead] = Line(hashes[lead], draft.shown[lead], score, (*own, *forms[lead]), uses)
    for term in leads:
        reasons[term] = "other form", f"It is listed as {draft.shown[lead_of(term)]}."
    return Edited(list(lines.values()), {hashes[term]: why for term, why in reasons.items()})


def _faults(
    draft: Draft, evidence: Evidence, mentions: Mentions
) -> Iterator[tuple[int, tuple[Reason, str]]]:
    size, firsts = len(draft.hashes), mentions.firsts()
    every = outlets.Outlets.of(evidence.documents.publishers)
    holders = mentions.documents[firsts]
    coverage = outlets.Coverage.of(mentions.terms[firsts], every.numbers[holders])
    is_house_word = outlets.is_house_word(coverage, every, size).tolist()
    is_furniture = contexts.is_furniture(evidence, mentions, coverage, every, size).tolist()
    edges = contexts.Edges(evidence, mentions, draft.shown)
    for term in (term for term in range(size) if not draft.is_listed[term]):
        if is_furniture[term]:
            yield term, ("furniture", "It is a label, a credit, or a fixed opening or closing.")
        elif is_house_word[term]:
            yield term, ("house word", "Of the domain's many outlets, nearly only one uses it.")
        elif edges.is_clipped(term):
            yield term, ("piece", "It is cut out of a longer word.")
        elif naming.is_scrap(draft.shown[term]):
            yield term, ("piece", "It is a scrap of a sentence.")


def _definitions(mentions: Mentions, shown: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield each short form and the long one that it follows in brackets, the one to show last."""
    longs = mentions.where((mentions.after == ord("(")) | (mentions.after == ord("（")))
    if not len(longs.terms):
        return
    places = mentions.documents << 32 | mentions.starts
    order = places.argsort()
    ends: Ints = longs.documents << 32 | longs.ends
    firsts, lasts = (places[order].searchsorted(ends + gap) for gap in (0, _LONGEST_GAP))
    nearby, closes = mentions.terms[order].tolist(), np.isin(mentions.after, [*map(ord, ')”,;"')])
    is_closed = closes[order].tolist()
    pairs = Counter(
        (nearby[place], long)
        for long, first, last in zip(
            *(a.tolist() for a in (longs.terms, firsts, lasts)), strict=True
        )
        for place in range(first, last)
        if is_closed[place]
    )
    meanings: dict[int, Counter[int]] = defaultdict(Counter)
    for (short, long), times in sorted(pairs.items()):
        if abbreviates(shown[short], shown[long]):
            meanings[short][long] = times
    for short, uses in meanings.items():
        # The end of a long form is before the same bracket, and is no rival.
        long = max(uses, key=lambda one: (uses[one] >= MOST * max(uses.values()), len(shown[one])))
        rivals = sum(n for one, n in uses.items() if shown[one].lower() not in shown[long].lower())
        if uses[long] >= MOST * (uses[long] + rivals):
            is_inside = shown[short] in shown[long]
            yield (short, long) if is_inside or long < short else (long, short)
