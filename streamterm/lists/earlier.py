"""Gives published lists their moves. A running scorer remembers each hour's last lists for that."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TypeAlias

from streamterm.errors import Damaged
from streamterm.lists.moves import with_moves
from streamterm.models.parts import DAY, HOUR
from streamterm.models.updates import Entry, TermList
from streamterm.store.encoding import checking, compress, decompress
from streamterm.store.protocol import SAVED, Store

Lists: TypeAlias = tuple[TermList, TermList]
"""A domain's top list and its rising list."""
Lines: TypeAlias = dict[str, list[Sequence[Entry] | None]]
"""The lines of each domain's two lists, or None for a list whose window had no documents."""


def lines_of(lists: Mapping[str, Lists]) -> Lines:
    """Return what moves are worked out from."""
    return {d: [one.terms if one.documents else None for one in both] for d, both in lists.items()}


def moved(lists: Mapping[str, Lists], earlier: Lines) -> dict[str, Lists]:
    """Return the lists, with moves for those that there were a day earlier."""
    found = dict(lists)
    for domain in lists.keys() & earlier.keys():
        pairs = zip(lists[domain], earlier[domain], strict=True)
        top, rising = (one if lines is None else with_moves(one, lines) for one, lines in pairs)
        found[domain] = top, rising
    return found


def remember(store: Store, end: float, recipe: str, lists: Mapping[str, Lists]) -> None:
    """Keep the lists of an hour that has ended. `recipe` stands for the settings that made them."""
    names = {domain: [*map(_names, both)] for domain, both in lines_of(lists).items()}
    outdated = {_name(end - DAY - back * HOUR): None for back in range(24)}
    store.put_notes(SAVED, {**outdated, _name(end): compress([recipe, names])})


def recalled(store: Store, end: float, recipe: str) -> Lines:
    """Return what was remembered of the hour that ended then, if anything was."""
    with suppress(Damaged, KeyError), checking():
        saved_as, names = decompress(store.notes(SAVED, [_name(end)])[_name(end)])
        if saved_as == recipe:
            return {d: [lines and _entries(lines) for lines in both] for d, both in names.items()}
    return {}


def _name(end: float) -> str:
    return f"{end:.0f} ranks"


def _names(lines: Sequence[Entry] | None) -> list[tuple[str, Sequence[str], Sequence[str]]] | None:
    return None if lines is None else [(entry.term, entry.forms, entry.related) for entry in lines]


def _entries(lines: list[tuple[str, list[str], list[str]]]) -> list[Entry]:
    return [
        Entry(
            rank=rank,
            term=term,
            forms=(*forms,),
            related=(*related,),
            score=0,
            count=0,
            documents=0,
        )
        for rank, (term, forms, related) in enumerate(lines, 1)
    ]
