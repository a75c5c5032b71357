"""Compares a list with an earlier one. Light to import."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import date, timedelta
from typing import Final

from streamterm.models.updates import Entry, TermList
from streamterm.windows.periods import a_period_earlier

COMPARED: Final = 100
"""A term is new if it was not among so many."""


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


def since_a_day_earlier(
    ask: Callable[..., list[TermList]], domains: Sequence[str], at: date | None, limit: int | None
) -> list[TermList]:
    """Return the lists that `ask` gives, with their moves, unless there were none a day earlier."""
    lists = ask(*domains, at=at, limit=limit)
    unknown = {one.domain: one.end for one in lists if any(e.move is None for e in one.terms)}
    if not (end := next(iter(unknown.values()), None)):
        return lists
    earlier_at = a_period_earlier(timedelta(days=1), at, end.timestamp())
    # A term that was just below the lines that are shown is not new.
    depth = max(COMPARED, limit or 0)
    earlier = {one.domain: one for one in ask(*unknown, at=earlier_at, limit=depth)}
    return [
        with_moves(one, earlier[one.domain].terms)
        if one.domain in earlier and earlier[one.domain].documents
        else one
        for one in lists
    ]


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
