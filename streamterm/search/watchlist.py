"""The figures of the names that a user watches."""

from collections.abc import Sequence
from typing import Final

import numpy as np

from streamterm.models.briefs import Watched
from streamterm.models.explanations import History
from streamterm.models.parts import DAY, HOUR, Span, moment
from streamterm.scoring import bursts
from streamterm.scoring.tuning import GENERAL_DOCUMENTS
from streamterm.search.tracker import Sightings, Tracker
from streamterm.windows.periods import baseline_of, period_before
from streamterm.windows.view import View

HISTORY_DAYS: Final = 15
OUTLETS_SHOWN: Final = 5
HEADLINES_SHOWN: Final = 3


class Watchlist:
    """It follows the view's watchlist as that changes. It is not thread-safe."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._tracker: tuple[object, Tracker] | None = None

    def figures(
        self, span: Span, domains: Sequence[str] = (), *, only_spikes: bool = False
    ) -> list[Watched]:
        """Return the names in those domains or in all, spikes first. Raises Outdated."""
        names = self._view.phrase_lists.watched()
        if not names:
            return []
        baseline = baseline_of(span)
        start = min(baseline.start, span.end - HISTORY_DAYS * DAY)
        seen = self._tracker_of(names, domains).sightings(Span(start, span.end))
        now, past, before = map(seen.holding, (span, baseline, period_before(span)))
        has_past = seen.total(baseline) >= GENERAL_DOCUMENTS
        scale = seen.total(span) / max(seen.total(baseline), 1)
        # One more past document is assumed, or any name would spike after a short history.
        spikes = bursts.is_clear(now, (past + 1) * scale) & has_past
        order = np.lexsort((-now, ~spikes))[: spikes.sum() if only_spikes else None].tolist()
        outlets, headlines = seen.outlets(span), seen.headlines(span, order, HEADLINES_SHOWN)
        histories = _histories(seen, span.end, order)
        return [
            Watched(
                term=names[name][0],
                forms=names[name][1:],
                documents=now[name],
                expected=past[name] * scale if has_past else None,
                before=before[name],
                sources=len(outlets[name]),
                outlets=tuple(outlets[name][:OUTLETS_SHOWN]),
                headlines=tuple(headlines[name]),
                spike=bool(spikes[name]),
                history=histories.get(name),
            )
            for name in order
        ]

    def _tracker_of(self, names: Sequence[Sequence[str]], domains: Sequence[str]) -> Tracker:
        recipe = names, sorted(domains), self._view.analyzer
        if self._tracker is None or self._tracker[0] != recipe:
            self._tracker = recipe, Tracker(self._view, names, domains)
        return self._tracker[1]


def _histories(seen: Sightings, end: float, names: Sequence[int]) -> dict[int, History]:
    days = [Span(end - back * DAY, end - (back - 1) * DAY) for back in range(HISTORY_DAYS, 0, -1)]
    holding, totals = np.transpose([*map(seen.holding, days)]), tuple(map(seen.total, days))
    start, step = moment(days[0].start), DAY // HOUR
    return {
        name: History(start=start, step_hours=step, documents=holding[name].tolist(), totals=totals)
        for name in (names if end else ())
    }
