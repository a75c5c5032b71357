"""Compares a list with an earlier one. Light to import."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Final

from streamterm.models.updates import Entry, TermList

COMPARED: Final = 100
"""A term is new if it was not among this many."""


class Lines:
    """The lines of one period, to be found from those of the period before or after it."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._entries = entries
        self._named: dict[str, int] = {}
        self._having: dict[str, int] = {}
        for place, entry in reversed([*enumerate(entries)]):
            self._named |= dict.fromkeys(_names(entry), place)
            self._having |= dict.fromkeys(_terms(entry), place)

    def same_term(self, entry: Entry) -> Entry | None:
        """Return the line that has this one's term, in any of its forms."""
        return self._first(self._named[name] for name in _names(entry) & self._named.keys())

    def same_story(self, entry: Entry) -> Entry | None:
        """Return the line that is about the same thing.

        The periods share no documents, so a story is known by its terms. That is safe only because
        they are adjacent.
        """
        terms = _terms(entry)
        shared = Counter(self._having[term] for term in terms & self._having.keys())
        leading = [self._named[term] for term in terms & self._named.keys()]
        leading += [self._having[name] for name in _names(entry) & self._having.keys()]
        return (
            self.same_term(entry)
            or self._first(leading)
            or self._first(place for place, times in shared.items() if times > 1)
        )

    def _first(self, places: Iterable[int]) -> Entry | None:
        return None if (place := min(places, default=None)) is None else self._entries[place]


def with_moves(found: TermList, earlier: Sequence[Entry]) -> TermList:
    """Return a list with each line's `move` since the earlier lines."""
    lines = Lines(earlier)
    find = lines.same_story if found.kind == "rising" else lines.same_term

    def move(entry: Entry) -> int | str:
        return other.rank - entry.rank if (other := find(entry)) else "new"

    terms = tuple(entry.model_copy(update={"move": move(entry)}) for entry in found.terms)
    return found.model_copy(update={"terms": terms})


def _names(entry: Entry) -> set[str]:
    return {name.casefold() for name in (entry.term, *entry.forms)}


def _terms(entry: Entry) -> set[str]:
    return {term.casefold() for term in (entry.term, *entry.forms, *entry.related)}
