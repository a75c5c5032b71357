"""These methods of a monitor return lists of terms: top, rising, the brief and the watchlist."""

from datetime import date, timedelta
from functools import partial
from typing import TYPE_CHECKING, get_args

from streamterm.api import lazy
from streamterm.api.base import MonitorBase, check_bounds
from streamterm.durations import RISING_WINDOW, TOP_WINDOW, as_moment, as_period, as_window
from streamterm.lists.lists import rising_lists, top_lists
from streamterm.lists.moves import since_a_day_earlier
from streamterm.lists.published import read_stamp, read_updates
from streamterm.models.documents import OVERALL
from streamterm.models.updates import Method, TermList, Update

if TYPE_CHECKING:
    from streamterm.models.briefs import Brief, Watched


class ListMethods(MonitorBase):
    """These are the methods behind the commands `top`, `rising` and `brief`."""

    def top(
        self,
        *domains: str,
        method: Method | None = None,
        words: bool = False,
        window: timedelta | str | None = TOP_WINDOW,
        at: date | str | None = None,
        limit: int | None = None,
        moves: bool = False,
    ) -> list[TermList]:
        """Return the terms that are characteristic of each of those domains, or of each domain.

        The published lists are returned if they answer the question, and whole if there is no
        limit. With `moves`, each entry has its `move`, which may take a second scoring.
        """
        window, at = as_window(window), as_moment(at)
        if moves:
            ask = partial(self.top, method=method, words=words, window=window)
            return since_a_day_earlier(ask, domains, at, limit)
        check_bounds(window, limit)
        if method not in (None, *get_args(Method)):
            raise ValueError(f"method must be one of {', '.join(get_args(Method))}.")
        names = self.require_domains(domains)
        method, limit = method or self._if_set("method"), limit or self._if_set("limit")
        is_usual = (words, window, at) == (False, TOP_WINDOW, None)
        if is_usual and (published := self._published(names, method, limit)):
            return [update.top.first(limit) for update in published]
        method, limit = method or self.settings.method, limit or self.settings.limit
        return self._answer(
            lambda view: top_lists(view, self._scorer, names, window, at, method, limit, words)
        )

    def rising(
        self,
        *domains: str,
        overall: bool = False,
        window: timedelta | str = RISING_WINDOW,
        at: date | str | None = None,
        limit: int | None = None,
        moves: bool = False,
    ) -> list[TermList]:
        """Return the stories that are new in each of those domains, or in each domain.

        `overall` asks for all domains as one. The other arguments are those of `top`.
        """
        window, at = as_period(window), as_moment(at)
        if moves:
            ask = partial(self.rising, window=window)
            return since_a_day_earlier(ask, [*domains, *[OVERALL] * overall], at, limit)
        check_bounds(window, limit)
        limit = limit or self._if_set("limit")
        named = [name for name in domains if name != OVERALL]
        names = self.require_domains(named)
        if overall or OVERALL in domains:
            names = [*dict.fromkeys(named), OVERALL]
        if (window, at) == (RISING_WINDOW, None) and (found := self._published(names, None, limit)):
            return [update.rising.first(limit) for update in found]
        limit = limit or self.settings.limit
        return self._answer(lambda view: rising_lists(view, self._scorer, names, window, at, limit))

    def brief(
        self,
        *domains: str,
        window: timedelta | str = RISING_WINDOW,
        at: date | str | None = None,
        limit: int = 10,
    ) -> "Brief":
        """Return what is new, going on and faded in those domains, or in all as one."""
        period, end, named = as_period(window), as_moment(at), self._named(domains)
        check_bounds(period, limit)
        return self._answer(lambda _: lazy.brief.brief(self._scorer(), named, period, end, limit))

    def watched(
        self, *domains: str, window: timedelta | str = RISING_WINDOW, at: date | str | None = None
    ) -> "list[Watched]":
        """Return the figures of the watchlist's names in those domains or in all, spikes first."""
        period, end, named = as_period(window), as_moment(at), self._named(domains)
        check_bounds(period)
        return self._answer(
            lambda view: self._scorer().watchlist.figures(view.span(period, end), named)
        )

    def updates(self) -> list[Update]:
        """Return the update that was last published for each domain, and the overall one."""
        stamp = read_stamp(self.store())
        return read_updates(self.store(), list(stamp.digests)) if stamp else []
