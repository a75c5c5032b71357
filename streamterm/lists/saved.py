"""The lists of days that have ended, kept in the store. Light to import.

A saved list is only a cache. It is used if all that it depends on is as it was: the span, the
list's settings, the blocklist, the aliases, and every part of its window and baseline.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Final, Literal, NamedTuple

from xxhash import xxh3_64_hexdigest

from streamterm.errors import Damaged, StreamtermError
from streamterm.models.parts import DAY, Span
from streamterm.models.updates import TermList
from streamterm.store.encoding import checking, compress, decompress
from streamterm.store.protocol import SAVED, STORIES, Store
from streamterm.store.snapshot import tag_of
from streamterm.windows.periods import past_of
from streamterm.windows.view import View

SCORING: Final = 10
"""Raise this with any change that makes the same documents give other lists."""


class Question(NamedTuple):
    """A kind of list, for the end of one day."""

    kind: Literal["top", "rising"]
    span: Span
    method: str
    limit: int


def saved_or_scored(
    view: View,
    question: Question,
    domains: Sequence[str],
    score: Callable[[list[str]], list[TermList]],
) -> list[TermList]:
    """Return the domains' lists. Those that are not saved are scored, and saved if that works."""
    signature = _signature(view, question)
    names = {domain: f"{question.span.end:.0f} {question.kind} {domain}" for domain in domains}
    notes, found = view.store.notes(SAVED, list(names.values())), {}
    for domain in (domain for domain in domains if names[domain] in notes):
        with suppress(Damaged), checking():
            saved_as, limit, data = decompress(notes[names[domain]])
            if saved_as == signature and limit >= question.limit:
                found[domain] = TermList.model_validate_json(data).first(question.limit)
    if missing := [domain for domain in domains if domain not in found]:
        found |= (fresh := dict(zip(missing, score(missing), strict=True)))
        with suppress(StreamtermError):  # a reader may have no right to write
            if view.store.head().epoch == view.epoch and not view.rules.removal:
                view.store.put_notes(
                    SAVED,
                    {
                        names[domain]: compress([signature, question.limit, one.model_dump_json()])
                        for domain, one in fresh.items()
                    },
                )
    return [found[domain] for domain in domains]


def drop_saved(store: Store, before: float) -> None:
    """Delete the lists and stories of days that ended before then, since they quote documents."""
    names = (name for name in store.notes(SAVED) if int(name.partition(" ")[0]) < before)
    store.put_notes(SAVED, dict.fromkeys(names))
    store.put_notes(STORIES, {day: None for day in store.notes(STORIES) if int(day) * DAY < before})


def _signature(view: View, question: Question) -> str:
    span, snapshot = question.span, view.snapshot
    is_top = question.kind == "top"
    parts = snapshot.within(Span(span.start if is_top else past_of(span).start, span.end, is_top))
    # A summary that is yet to be made again gives lists that will not last.
    days = {part.day for part in parts if part.is_summarised} & snapshot.summaries.keys()
    stale = [day for day in sorted(days) if snapshot.is_stale(day)]
    facts = (
        SCORING,
        question[:3],
        view.covered(span),
        view.phrase_lists.for_lists(),
        view.rules.analysis,
    )
    return xxh3_64_hexdigest(repr((facts, tag_of(parts), stale)).encode())
