"""Compares a list with an earlier one. Light to import."""

from collections.abc import Sequence
from typing import Final

from streamterm.models.updates import Entry, TermList

COMPARED: Final = 100
"""A term is new if it was not among this many."""


def with_moves(found: TermList, earlier: Sequence[Entry]) -> TermList:
    """Return a list with each line's `move` since the earlier lines."""
    ranks = {key: entry.rank for entry in reversed(earlier) for key in _keys(entry)}

    def move(entry: Entry) -> int | str:
        before = [ranks[key] for key in _keys(entry) if key in ranks]
        return min(before) - entry.rank if before else "new"

    terms = tuple(entry.model_copy(update={"move": move(entry)}) for entry in found.terms)
    return found.model_copy(update={"terms": terms})


def _keys(entry: Entry) -> list[str]:
    """A story is known by its id, and a term by any of its forms."""
    return [entry.story] if entry.story else [x.casefold() for x in (entry.term, *entry.forms)]
