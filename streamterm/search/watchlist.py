"""Gives the figures of the names that a user watches."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Final

import numpy as np

from streamterm.errors import BadQuery
from streamterm.models.briefs import Watched
from streamterm.models.explanations import History
from streamterm.models.parts import DAY, HOUR, Span, moment
from streamterm.models.updates import HEADLINES_SHOWN, Headline
from streamterm.phrase_lists import PhraseLists
from streamterm.scoring import bursts
from streamterm.scoring.tuning import GENERAL_DOCUMENTS
from streamterm.search.coverage import HISTORY, queries_of
from streamterm.search.matches import best_hits, read_articles
from streamterm.search.query import EVERYTHING, Query, any_of, scoped
from streamterm.search.searcher import Hits, Searcher
from streamterm.windows.periods import baseline_of, period_before

log = logging.getLogger(__name__)

OUTLETS_SHOWN: Final = 5


class Watchlist:
    """It follows the view's watchlist as that changes. It is not thread-safe."""

    def __init__(self, searcher: Searcher) -> None:
        self.searcher = searcher
        self._lines: PhraseLists | None = None
        self._queries: dict[tuple[str, ...], Query] | None = None

    def figures(
        self, span: Span, domains: Sequence[str] = (), *, only_spikes: bool = False
    ) -> list[Watched]:
        """Return the names in those domains or in all, spikes first. Raises Outdated."""
        if not (watched := self._watched()):
            return []
        names, queries = list(watched), list(watched.values())
        days = [
            Span(span.end - n * DAY, span.end - (n - 1) * DAY) for n in range(HISTORY.days, 0, -1)
        ]
        spans = [span, baseline_of(span), period_before(span), *days]
        edges = np.unique([edge for one in spans for edge in one[:2]])
        counts, recent = np.zeros((len(queries) + 1, len(edges)), np.int64), []
        for hits in self.searcher.search([*queries, EVERYTHING], Span(edges[0], span.end), domains):
            np.add.at(counts, (hits.queries, edges.searchsorted(hits.column("time"), "right")), 1)
            recent.append(hits.within(span, domains))
        until = counts.cumsum(axis=1)[:, edges.searchsorted([one[:2] for one in spans])]
        *held, (total, past_total, _, *totals) = np.diff(until)[:, :, 0].tolist()
        now, past = np.array(held)[:, :2].T
        has_past, scale = past_total >= GENERAL_DOCUMENTS, total / max(past_total, 1)
        # One more past document is assumed, or any name would spike after a short history.
        spikes = bursts.is_clear(now, (past + 1) * scale) & has_past
        order = np.lexsort((-now, ~spikes))[: spikes.sum() if only_spikes else None].tolist()
        outlets = outlets_by_use(recent, len(queries) + 1)
        shown = {name: queries[name] for name in order if now[name]}
        headlines = headlines_of(self.searcher, shown, span, domains)
        start, step = moment(days[0].start), DAY // HOUR
        return [
            Watched(
                term=names[name][0],
                forms=names[name][1:],
                documents=held[name][0],
                expected=held[name][1] * scale if has_past else None,
                before=held[name][2],
                sources=len(outlets[name]),
                outlets=tuple(outlets[name][:OUTLETS_SHOWN]),
                headlines=headlines.get(name, ()),
                spike=bool(spikes[name]),
                history=History(
                    start=start, step_hours=step, documents=held[name][3:], totals=totals
                )
                if span.end
                else None,
            )
            for name in order
        ]

    def _watched(self) -> dict[tuple[str, ...], Query]:
        """Return each line's query. A running process outlasts a slip in the file."""
        if (lines := self.searcher.view.phrase_lists) != self._lines:
            try:
                things = queries_of(lines, lines.watched())
                self._queries = {tuple(names): any_of(names.values()) for names in things}
            except BadQuery as error:
                if self._queries is None:
                    raise BadQuery(f"The watchlist has a bad line. {error}") from None
                log.warning("Keeping the watchlist as it was. %s", error)
            self._lines = lines
        return self._queries or {}


def outlets_by_use(found: Iterable[Hits], queries: int) -> list[list[str]]:
    """Return each query's outlets, with those that have it most often first."""
    uses = Counter[tuple[int, str]]()
    for hits in found:
        pairs, sizes = np.unique(hits.queries << 32 | hits.column("origin"), return_counts=True)
        for pair, size in zip(pairs.tolist(), sizes.tolist(), strict=True):
            uses[pair >> 32, hits.table.outlets[pair & 0xFFFFFFFF]] += size
    outlets = [list[str]() for _ in range(queries)]
    for query, outlet in sorted(uses, key=lambda pair: (-uses[pair], pair[1])):
        outlets[query] += [outlet] * bool(outlet)
    return outlets


def headlines_of(
    searcher: Searcher, queries: dict[int, Query], span: Span, domains: Sequence[str]
) -> dict[int, tuple[Headline, ...]]:
    """Return each query's newest documents, by preference no copies, with a match in the title."""
    asked = [*(scoped("title:", query) for query in queries.values()), *queries.values()]
    best = best_hits(searcher.search(asked, span, domains), HEADLINES_SHOWN)
    chosen = {}
    for number, name in enumerate(queries):
        hits = dict.fromkeys([*best[number], *best[number + len(queries)]])
        chosen[name] = sorted(hits, key=lambda hit: hit.is_copy)[:HEADLINES_SHOWN]
    articles = read_articles(searcher.view, list({hit for own in chosen.values() for hit in own}))
    by_hit = {article.hit: article.headline for article in articles}
    return {name: tuple(by_hit[h] for h in own if h in by_hit) for name, own in chosen.items()}
