"""Gives the announcer its lists: the published ones, or those of past hours."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

from streamterm.alerts.announcer import Announcer
from streamterm.durations import RISING_WINDOW
from streamterm.lists.scorer import Scorer
from streamterm.lists.story_ids import StoryIds
from streamterm.models.alerts import Alert
from streamterm.models.briefs import Watched
from streamterm.models.documents import OVERALL
from streamterm.models.parts import HOUR, Span, moment
from streamterm.models.updates import TermList
from streamterm.search.searcher import Searcher
from streamterm.search.watchlist import Watchlist
from streamterm.windows.periods import end_of
from streamterm.windows.view import View


class Subscription(NamedTuple):
    """A subscription says which domains a watcher follows, and how many alerts a day it wants."""

    domains: Sequence[str]
    per_day: int | None
    limit: int | None = None
    """The number of lines at the head of each list that may become alerts."""

    def follows(self, domain: str) -> bool:
        """Say whether a list is a source of alerts. Only the overall one ranks all stories."""
        if self.domains:
            return domain in self.domains
        return domain == OVERALL or self.per_day is None or self.limit is not None

    def announce(
        self,
        announcer: Announcer,
        lists: Sequence[TermList],
        spikes: Callable[[Span, Sequence[str]], Sequence[Watched]],
    ) -> None:
        """Tell what is news in one moment's rising lists, and in the watched names then."""
        lists = [rising.first(self.limit) for rising in lists if self.follows(rising.domain)]
        if ends := [rising.end.timestamp() for rising in lists if rising.end]:
            span = Span(max(ends) - RISING_WINDOW.total_seconds(), max(ends))
            announcer.announce(lists, spikes(span, [] if OVERALL in self.domains else self.domains))


def replay(view: View, subscription: Subscription, first: date, last: date) -> Iterator[Alert]:
    """Yield what a watcher that started with the first day would have told, and write nothing."""
    alerts: list[Alert] = []
    announcer = Announcer(alerts.append, subscription.per_day, view.settings.timezone)
    searcher = Searcher(view)
    scorer, watchlist = Scorer(searcher, StoryIds(None)), Watchlist(searcher)

    def announce(hour: int) -> None:
        span = view.span(RISING_WINDOW, moment((hour + 1) * HOUR))
        domains = list(filter(subscription.follows, [*view.snapshot.domains, OVERALL]))
        lists = scorer.rising(domains, span, view.settings.limit)
        subscription.announce(announcer, lists, partial(watchlist.figures, only_spikes=True))

    view.refresh()
    start, end = (end_of(day, view.settings.timezone) for day in (first - timedelta(1), last))
    # Lists change only when documents come.
    for hour in sorted({part.hour for part in view.snapshot.within(Span(start, end))}):
        view.answer(partial(announce, hour))
        searcher.index_after_scans()
        yield from alerts
        alerts.clear()
