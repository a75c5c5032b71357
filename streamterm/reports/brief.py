"""Sets a period's lists beside those of the period before."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import Final

from streamterm.durations import TOP_WINDOW
from streamterm.lists.list_store import ListRequest, ListStore
from streamterm.lists.moves import with_moves
from streamterm.models.briefs import Brief, Story, TopChange
from streamterm.models.documents import OVERALL
from streamterm.models.parts import Span
from streamterm.models.updates import Entry, TermList
from streamterm.scoring import news
from streamterm.scoring.tuning import FEWEST_DOCUMENTS
from streamterm.search.query import Words, any_of
from streamterm.search.searcher import Searcher
from streamterm.search.watchlist import OUTLETS_SHOWN, Watchlist, headlines_of, outlets_by_use
from streamterm.windows.periods import a_period_earlier

HEAD: Final = 10
"""This many terms are the head of a top list."""


def brief(
    lists: ListStore,
    watchlist: Watchlist,
    domains: Sequence[str],
    window: timedelta,
    at: date | None,
    limit: int,
) -> Brief:
    """Return the brief of those domains, or of all as one, with `limit` stories of each period."""
    searcher, view = watchlist.searcher, watchlist.searcher.view
    span = view.span(window, at)
    earlier_at = a_period_earlier(window, at, span.end)
    earlier, now = (
        lists.get(ListRequest("rising", window, end), domains or [OVERALL])
        for end in (earlier_at, at)
    )
    told, stories = (_worth_telling(period)[:limit] for period in (earlier, now))
    # A story may go on far down the list, or below it.
    rising = news.merged(now)
    going_on = {entry.story: entry for entry in rising}
    known = {entry.story for entry in told} & going_on.keys()
    known = {going_on[story].part_of or story for story in known}
    new = [entry for entry in stories if entry.story not in known]
    continuing = [entry for entry in rising if entry.story in known]
    # An unlisted story is counted by its name, which must not be a listed one's.
    shown = {entry.term for entry in (*new, *continuing)}
    unlisted = [entry for entry in told if entry.story not in going_on and entry.term not in shown]
    spans = view.span(window, earlier_at), span
    described = _described(searcher, domains, spans, [*new, *continuing], unlisted)
    listed, left = described[: len(new) + len(continuing)], described[len(new) + len(continuing) :]
    start, end = view.covered(span).moments()
    migrated = view.snapshot.migrated_until()
    return Brief(
        no_text_until=migrated if migrated and migrated.timestamp() > spans[0].start else None,
        start=start,
        end=end,
        domains=tuple(domains),
        documents=sum(listed.documents for listed in now),
        note=next((listed.note for listed in now if listed.approximate or not rising), None),
        new=tuple(listed[: len(new)]),
        continuing=(*listed[len(new) :], *filter(_holds_up, left)),
        faded=tuple(story for story in left if not _holds_up(story)),
        watched=tuple(watchlist.figures(span, domains)),
        tops=tuple(_top_changes(lists, domains or view.snapshot.domains, earlier_at, at)),
    )


def _worth_telling(lists: Sequence[TermList]) -> list[Entry]:
    return [entry for entry in news.merged(lists) if not entry.part_of]


def _holds_up(story: Story) -> bool:
    """Say whether a story that no longer rises still has half of its documents."""
    return story.documents >= max(story.before / 2, FEWEST_DOCUMENTS)


def _described(
    searcher: Searcher,
    domains: Sequence[str],
    spans: tuple[Span, Span],
    listed: Sequence[Entry],
    unlisted: Sequence[Entry],
) -> list[Story]:
    """Return lines of this period, then lines of the period before, as they stand now."""
    entries, (before, span) = [*listed, *unlisted], spans
    queries = [any_of(map(Words, (entry.term, *entry.forms))) for entry in entries]
    earlier, now = (searcher.count(queries, period, domains)[0] for period in (before, span))
    outlets = outlets_by_use(searcher.search(queries, span, domains), len(queries))
    headlines = headlines_of(searcher, dict(list(enumerate(queries))[len(listed) :]), span, domains)
    stories = []
    for place, entry in enumerate(entries):
        story = Story(
            **{name: value for name, value in entry if name in Story.model_fields},
            domain=entry.main_domain or OVERALL,
            before=earlier[place],
            outlets=tuple(outlets[place][:OUTLETS_SHOWN]),
        )
        if place >= len(listed):
            figures = {"documents": int(now[place]), "sources": len(outlets[place])}
            story = story.model_copy(update=figures | {"before": entry.documents})
            if _holds_up(story):
                story = story.model_copy(update={"headlines": tuple(headlines[place])})
        stories.append(story)
    return stories


def _top_changes(
    lists: ListStore, domains: Sequence[str], earlier_at: date, at: date | None
) -> Iterator[TopChange]:
    earlier, now = (
        lists.get(ListRequest("top", TOP_WINDOW, end), domains, HEAD) for end in (earlier_at, at)
    )
    for old, new in zip(earlier, now, strict=True):
        entered, left = (
            tuple(entry.term for entry in with_moves(a, b.terms).terms if entry.move == "new")
            for a, b in ((new, old), (old, new))
        )
        if old.terms and (entered or left):
            yield TopChange(domain=old.domain, entered=entered, left=left)
