"""Who used a term and when. It is read from the documents, so any phrase will do."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import NamedTuple, Self

from streamterm.analysis.matching import Phrase
from streamterm.lists.scorer import Scorer
from streamterm.models.documents import host_of
from streamterm.models.explanations import Coverage, Match, Outlet
from streamterm.models.parts import UNDATED, Span, State, moment
from streamterm.search.history import migrated_holders
from streamterm.search.search import Found, in_order, once_each
from streamterm.windows.view import View


class Use(NamedTuple):
    """The little that is kept of each document that holds a term."""

    time: int
    outlet: str

    @classmethod
    def of(cls, found: Found) -> Self:
        """Return a found document's use. Its outlet is its source, its link's host, or empty."""
        block, place = found.block, found.place
        return cls(found.time, block.sources[place] or host_of(block.urls[place]))


def names_of(view: View, term: str) -> tuple[str, ...]:
    """Return the names on the term's line of the aliases or the watchlist, or else only itself."""
    groups = [
        names for names in (*view.phrase_lists.watched(), *view.phrase_lists.aliases) if names[1:]
    ]
    key, *keys = view.analyzer.keys([term, *(name for names in groups for name in names)])
    owners = (names for names in groups for _ in names)
    found = [name for own, names in zip(keys, owners, strict=True) if own == key for name in names]
    return tuple(dict.fromkeys(found or [term]))


def holding(
    view: View,
    names: Sequence[str],
    span: Span,
    domains: Sequence[str],
    *,
    newest_first: bool = True,
) -> Iterator[Found]:
    """Yield the documents that hold any of the names, once for each of their domains."""
    phrases = [Phrase(name, view.analyzer) for name in names]
    seen: set[tuple[str, int]] = set()
    for one in in_order(view, span, domains, lambda: phrases, newest_first=newest_first):
        if (one.part.id, one.place) not in seen:
            seen.add((one.part.id, one.place))
            yield one


def whole_documents(found: Iterable[Found]) -> Iterator[Found]:
    """Yield each document once, and leave out the excerpts that stand for migrated ones."""
    return (one for one in once_each(found) if one.part.state != State.MIGRATED)


def outlets_of(uses: Iterable[Use]) -> tuple[Outlet, ...]:
    """Return the outlets, the earliest first. Those with only undated documents come last."""
    documents, firsts = Counter[str](), dict[str, int]()
    for time, outlet in sorted(uses, key=lambda use: (use.time == UNDATED, use)):
        documents[outlet] += 1
        firsts.setdefault(outlet, time)
    return tuple(
        Outlet(source=name, documents=documents[name], first=moment(first) if first else None)
        for name, first in firsts.items()
        if name
    )


def coverage(scorer: Scorer, term: str, span: Span, domains: Sequence[str]) -> Coverage:
    """Return a term's outlets and its documents by day, in those domains or in all."""
    view = scorer.view

    def day_of(time: int) -> date:
        return moment(time).astimezone(view.settings.timezone).date()

    names, migrated = names_of(view, term), Counter[date]()
    uses = list(map(Use.of, whole_documents(holding(view, names, span, domains))))
    for part, held in migrated_holders(scorer, term, span, domains):
        migrated.update({day_of(part.last): held} if part.last else {})
    start, end = view.covered(view.span(None) if span == Span(undated=True) else span).moments()
    return Coverage(
        names=names,
        start=start,
        end=end,
        documents=len(uses),
        sources=outlets_of(uses),
        days=Counter(day_of(use.time) for use in reversed(uses) if use.time != UNDATED),
        migrated=migrated,
    )


def articles(
    view: View, term: str, span: Span, domains: Sequence[str], outlet: str | None
) -> Iterator[Match]:
    """Yield the documents that `coverage` counts, or those of one outlet, newest first."""
    found = whole_documents(holding(view, names_of(view, term), span, domains))
    return (one.match() for one in found if outlet in (None, Use.of(one).outlet))
