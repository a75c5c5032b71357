"""Rising terms, grouped into stories by the documents that they share."""

from collections.abc import Sequence
from itertools import combinations
from typing import Final, NamedTuple

SAME_STORY: Final = 0.5
"""The share of a term's documents that a story must have, for the term to be part of it."""
LONGEST_NAME_BYTES: Final = 36
_FIRST_TERMS: Final = 8


class Term(NamedTuple):
    key: str
    holders: set[int]
    """The sampled documents that hold it in their title or opening."""
    documents: int
    surprise: float
    fitness: float
    """As a story's name. Zero if it cannot be one."""


class _Story(NamedTuple):
    terms: list[int]
    holders: set[int]


def group(terms: Sequence[Term]) -> list[tuple[int, list[int]]]:
    """Given terms best first: stories best first, each as the places of its name and its terms."""
    terms = [term._replace(fitness=0) if _spans_stories(term, terms) else term for term in terms]
    stories: list[_Story] = []
    # The broadest rises go first, so that each story is there before its details come.
    for place in sorted(
        range(len(terms)), key=lambda i: (not terms[i].fitness, -terms[i].surprise)
    ):
        term = terms[place]
        fits = [_fit(term, story, terms) for story in stories]
        if fits and max(fits) >= SAME_STORY:
            story = stories[fits.index(max(fits))]
            story.terms.append(place)
            # It may widen the story, but not chain it to the next one.
            if len(story.terms) <= 5 and len(term.holders) <= len(story.holders):
                story.holders.update(term.holders)
        elif term.fitness:
            stories.append(_Story([place], set(term.holders)))
    distinct = _without_repeats(sorted(sorted(story.terms) for story in stories), terms)
    return [(_name(story, terms), story) for story in distinct]


def _name(story: Sequence[int], terms: Sequence[Term]) -> int:
    """The fittest term, or a longer form of it that is nearly as well attested."""
    fittest = max(story, key=lambda place: terms[place].fitness)
    key, _, documents, _, fitness = terms[fittest]
    longer = [
        place
        for place in story
        if place != fittest
        and key in terms[place].key
        and len(terms[place].key.encode()) <= LONGEST_NAME_BYTES
        and terms[place].documents >= 0.5 * documents
        and terms[place].fitness >= 0.3 * fitness
    ]
    return max(longer, key=lambda place: terms[place].fitness, default=fittest)


def _spans_stories(term: Term, terms: Sequence[Term]) -> bool:
    """Whether longer terms split its documents, as two strikes do those of the word strike."""
    longer = [
        other.holders
        for other in terms
        if term.key in other.key
        and other is not term
        and 3 * len(other.holders) >= len(term.holders)
    ]
    return any(one and other and not one & other for one, other in combinations(longer, 2))


def _without_repeats(stories: list[list[int]], terms: Sequence[Term]) -> list[list[int]]:
    """Two stories that began apart may have grown into one."""
    kept: list[_Story] = []
    for story in stories:
        lead = terms[_name(story, terms)]
        same = next((other for other in kept if _fit(lead, other, terms) >= SAME_STORY), None)
        if same:
            same.terms.extend(story)
        else:
            kept.append(
                _Story(
                    story,
                    lead.holders.union(*(terms[t].holders for t in story[:3] if terms[t].fitness)),
                )
            )
    return [sorted(story.terms) for story in kept]


def _fit(term: Term, story: _Story, terms: Sequence[Term]) -> float:
    shared = len(term.holders & story.holders)
    first_keys = (terms[other].key for other in story.terms[:_FIRST_TERMS])
    if (shared or not term.holders) and any(_akin(term.key, key) for key in first_keys):
        return 1
    return shared / max(min(len(term.holders), len(story.holders)), 1)


def _akin(one: str, other: str) -> bool:
    """One holds the other, or both end in the same English word."""
    return one in other or other in one or one.split(" ")[-1] == other.split(" ")[-1]
