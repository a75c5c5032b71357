"""Term lists from a store's counters, for any window."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import partial
from itertools import groupby
from math import inf
from operator import attrgetter
from typing import Final, Literal

import numpy as np
import polars as pl

from streamterm.analysis.analyzer import Analyzer
from streamterm.analysis.shapes import Describer
from streamterm.limits import MB
from streamterm.lists import rising
from streamterm.lists.evidence import Index, Library
from streamterm.lists.story_ids import StoryIds, parents
from streamterm.lists.top import LAYOUT as TOP_LAYOUT
from streamterm.lists.top import Comparison
from streamterm.models.documents import OVERALL
from streamterm.models.parts import Part, Span
from streamterm.models.strings import Hashes, hashes_of
from streamterm.models.updates import Entry, Method, TermList
from streamterm.scoring.tuning import GENERAL_DOCUMENTS, LATEST_WINDOWS
from streamterm.search.watchlist import Watchlist
from streamterm.windows import baselines
from streamterm.windows.aliases import Aliases
from streamterm.windows.baselines import Baseline
from streamterm.windows.frames import Layout, Reader
from streamterm.windows.periods import halves_of, weeks_before
from streamterm.windows.segments import Sum, sum_for
from streamterm.windows.tails import TOLERANCE, Tails
from streamterm.windows.view import View
from streamterm.windows.windows import LeanWindow, Window

BUSY_EVIDENCE: Final = 1000
"""In a window with busy days, only so many of a domain's newest documents edit its top list."""
SCORER_BYTES: Final = 300 * MB
"""A window of the scoring loop keeps so much of its sums in memory, and the rest on disk."""
READER_BYTES: Final = 30 * MB
"""The same for a process that only answers queries."""


class Scorer:
    """It keeps its windows, reads only what has changed, and never writes. It is not thread-safe.

    Methods raise Outdated if the store has changed under the view, which `View.answer` mends.
    """

    def __init__(
        self, view: View, window_bytes: int = READER_BYTES, lean_scorings: float = inf
    ) -> None:
        self.view, self._window_bytes = view, window_bytes
        self.lean_scorings = lean_scorings
        """So many more top lists may use a lean window. Whole sums repay only small changes."""
        self.reader = Reader(view)
        self.tails = Tails(self.reader)
        self._windows: dict[Hashable, Window] = {}
        self.days_read: dict[Hashable, pl.DataFrame] = {}
        """The counts that histories have read, the most lately used last."""
        library = Library(view.store, self.reader.spool)
        self._for_top, self._for_rising = Index(library), Index(library)
        self.story_ids, self.watchlist = StoryIds(view.store), Watchlist(view)
        self._describer: tuple[Analyzer, Describer] | None = None
        self._aliases: tuple[object, Aliases] = None, Aliases()

    @property
    def describer(self) -> Describer:
        """Describes keys as the store's analysis sees them."""
        if self._describer is None or self._describer[0] is not self.view.analyzer:
            self._describer = self.view.analyzer, Describer(self.view.analyzer)
        return self._describer[1]

    @property
    def aliases(self) -> Aliases:
        """The user's aliases, as they are now."""
        groups, analyzer = self.view.phrase_lists.aliases, self.view.analyzer
        if self._aliases[0] != (groups, groups and analyzer):
            self._aliases, self._windows = (
                ((groups, groups and analyzer), Aliases(groups, analyzer)),
                {},
            )
        return self._aliases[1]

    def top(
        self, domains: Sequence[str], span: Span, method: Method, limit: int, words: bool = False
    ) -> list[TermList]:
        """Return each domain's top list."""
        comparison = self.comparison(span, method, words)
        window, present = comparison.window, set(comparison.domains)
        can_rank = len(present) > 1 or not method.startswith("ranksum")
        ranked = [domain for domain in domains if domain in present and can_rank]
        found = comparison.entries(ranked, self.blocked(), limit)
        lists = []
        for domain in domains:
            entries = self._completed(comparison, domain, *found[domain]) if domain in found else []
            if_empty = "no terms in these documents" if can_rank else "rank sums need two domains"
            lists.append(
                self._list(domain, method, span, window, entries, if_empty, window.sum.caveat())
            )
        return lists

    def rising(self, domains: Sequence[str], span: Span, limit: int) -> list[TermList]:
        """Return each domain's rising list. OVERALL is all domains as one."""
        read = [] if OVERALL in domains else domains
        recent = self.window("recent", rising.LAYOUT, span, read)
        spans = [*halves_of(span, LATEST_WINDOWS), *weeks_before(span)]
        past = [self.window(n, baselines.LAYOUT, one, read) for n, one in enumerate(spans)]
        baseline = Baseline(past[0], past[1], past[2:])
        able = [
            domain
            for domain in domains
            if recent.totals(domain).documents and baseline.documents(domain) >= GENERAL_DOCUMENTS
        ]
        rises = rising.rises(recent, baseline, self.tails, able, self.describer, self.blocked())
        needles = {domain: found.needles for domain, found in rises.items()}
        evidence = self._for_rising.search(self.view.snapshot.within(span, read), span, needles)
        # Ids are given to all the stories that a published list has, so a short list agrees.
        most = max(limit, self.view.settings.limit)
        lines = {d: rising.lines(rises[d], evidence[d], recent, d, most) for d in rises}
        stories = {domain: [line.story for line in own] for domain, own in lines.items()}
        ids = self.story_ids.assign(span, {d: (evidence[d].documents, stories[d]) for d in lines})
        caveat = next(filter(None, (one.sum.caveat() for one in [recent, *past[:2]])), None)
        lists = []
        for domain in domains:
            entries = []
            for place, parent in enumerate(parents(stories.get(domain, [])[:limit])):
                part_of = None if parent is None else ids[domain][parent]
                labels = {"rank": place + 1, "story": ids[domain][place], "part_of": part_of}
                entries.append(lines[domain][place].entry.model_copy(update=labels))
            if_empty = "nothing is rising"
            if domain not in rises:
                if_empty = (
                    f"too little history: {GENERAL_DOCUMENTS} documents are needed "
                    f"before this window, and it has {baseline.documents(domain)}"
                )
            lists.append(self._list(domain, "rising", span, recent, entries, if_empty, caveat))
        return lists

    def comparison(
        self, span: Span, method: Method, words: bool = False, window: Window | None = None
    ) -> Comparison:
        """Return the domains that have documents in the span, or undated ones.

        A `window` that has only some of the span's keys may stand in for the whole one.
        """
        span = span._replace(undated=True)
        window, snapshot = window or self._top_window(span, words), self.view.snapshot
        parts = _newest(snapshot.within(span)) if window.sum.summarised else snapshot.within(span)
        search = partial(self._for_top.search, parts, span)
        return Comparison(window, snapshot.domains, self.describer, method, words, search)

    def window(
        self, purpose: Hashable, layout: Layout, span: Span, domains: Sequence[str] = ()
    ) -> Window:
        """Return the sums of a span, reached from those last asked for with that purpose."""
        aliases = self.aliases
        if purpose not in self._windows:
            self._windows[purpose] = Window(self.reader, layout, self._window_bytes, aliases)
        return self._windows[purpose].follow(self.sum_for(span, domains))

    def passing_window(self, layout: Layout, span: Span, domains: Sequence[str] = ()) -> Window:
        """Return the sums of a span for one question. The scorer does not keep them."""
        window = Window(self.reader, layout, self._window_bytes, self.aliases)
        return window.follow(self.sum_for(span, domains))

    def sum_for(self, span: Span, domains: Sequence[str] = ()) -> Sum:
        """Return the segments that add up to a span."""
        return sum_for(self.view.snapshot, span, domains, damaged=self.reader.damaged)

    def blocked(self) -> Hashes:
        """Return the hashes of the blocklist's terms."""
        blocklist = self.view.phrase_lists.blocklist
        hashes = hashes_of(self.view.analyzer.keys(blocklist) if blocklist else [])
        return np.union1d(hashes, self.aliases.group_of(hashes))

    def _top_window(self, span: Span, words: bool) -> Window:
        """Return the sums for a top list: lean ones at first, and whole ones from then on."""
        aliases, total = self.aliases, self.sum_for(span)
        self.lean_scorings -= 1
        if self.lean_scorings < 0 or total.summarised:
            self._windows = {
                k: w for k, w in self._windows.items() if not isinstance(w, LeanWindow)
            }
            return self.window("top", TOP_LAYOUT, span)
        if (purpose := ("lean", words)) not in self._windows:
            self._windows[purpose] = LeanWindow(self.reader, self._window_bytes, aliases, words)
        return self._windows[purpose].follow(total)

    def _completed(
        self, comparison: Comparison, domain: str, hashes: Hashes, entries: list[Entry]
    ) -> list[Entry]:
        """Add to the entries' counts what summaries left out, where that may matter."""
        total = comparison.window.sum
        bounds = self.tails.most_dropped(total, domain, hashes).tolist()
        short = {
            term: entry.term
            for term, entry, bound in zip(hashes.tolist(), entries, bounds, strict=True)
            if bound > TOLERANCE * entry.documents
        }
        dropped = self.tails.dropped(total, domain, short, exact=False) if short else {}
        for place, term in enumerate(hashes.tolist()):
            if term in dropped:
                entry, more = entries[place], dropped[term].all.tolist()
                counts = (
                    entry.count + more[comparison.count],
                    entry.documents + more[comparison.documents],
                )
                entries[place] = entry.model_copy(
                    update=dict(zip(("count", "documents"), counts, strict=True))
                )
        return entries

    def _list(
        self,
        domain: str,
        method: Method | Literal["rising"],
        span: Span,
        window: Window,
        entries: Sequence[Entry],
        if_empty: str,
        caveat: str | None,
    ) -> TermList:
        (start, end), documents = self.view.covered(span).moments(), window.totals(domain).documents
        return TermList(
            domain=domain,
            kind="rising" if method == "rising" else "top",
            method=method,
            start=start,
            end=end,
            documents=documents,
            terms=tuple(entries),
            note=caveat if entries else if_empty if documents else "no documents in this window",
            approximate=bool(caveat),
        )


def _newest(parts: Sequence[Part]) -> list[Part]:
    """Return each domain's newest whole hours, up to a bound on their documents."""
    kept: list[Part] = []
    documents = Counter[str]()
    ordered = sorted(parts, key=attrgetter("hour", "domain"), reverse=True)
    for (_, domain), bucket in groupby(ordered, attrgetter("hour", "domain")):
        for part in bucket if documents[domain] < BUSY_EVIDENCE else ():
            kept.append(part)
            documents[domain] += part.stored
    return kept
