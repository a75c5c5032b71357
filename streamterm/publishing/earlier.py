"""Remembers each hour's last lists for a day, so that published lists have moves at no cost."""

from collections.abc import Mapping
from contextlib import suppress
from typing import TypeAlias

from streamterm.errors import Damaged
from streamterm.models.parts import DAY, HOUR
from streamterm.models.updates import Entry, TermList
from streamterm.query.moves import with_moves
from streamterm.store.encoding import checking, compress, decompress
from streamterm.store.protocol import SAVED, Store

Lists: TypeAlias = tuple[TermList, TermList]
"""A domain's top list and its rising list."""


def remember(store: Store, end: float, recipe: str, lists: Mapping[str, Lists]) -> None:
    """Keep the lists of an hour that has ended. `recipe` stands for the settings that made them."""
    lines = {
        domain: [[(e.term, e.forms, e.related) for e in one.terms] for one in both]
        for domain, both in lists.items()
        if both[0].documents or both[1].documents
    }
    outdated = {_name(end - DAY - back * HOUR): None for back in range(24)}
    store.put_notes(SAVED, {**outdated, _name(end): compress([recipe, lines])})


def moved(store: Store, end: float, recipe: str, lists: Mapping[str, Lists]) -> dict[str, Lists]:
    """Return the lists, with moves for those that were remembered a day earlier."""
    found, name = dict(lists), _name(end - DAY)
    with suppress(Damaged, KeyError), checking():
        saved_as, lines = decompress(store.notes(SAVED, [name])[name])
        for domain in lists.keys() & lines.keys() if saved_as == recipe else ():
            top, rising = map(with_moves, lists[domain], map(_entries, lines[domain]))
            found[domain] = top, rising
    return found


def _name(end: float) -> str:
    return f"{end:.0f} ranks"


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
