"""Term lists from a store's counters, for any window."""

from collections.abc import Hashable, Sequence
from typing import Final, Literal

from streamterm.analysis.analyzer import Analyzer
from streamterm.analysis.shapes import Describer
from streamterm.limits import MB
from streamterm.models.documents import OVERALL
from streamterm.models.parts import Span
from streamterm.models.strings import Hashes, hashes_of
from streamterm.models.updates import Entry, Method, TermList
from streamterm.query import baselines, rising
from streamterm.query.frames import Layout, Reader
from streamterm.query.recent import RecentDocuments
from streamterm.query.segments import Sum, sum_for
from streamterm.query.spans import baseline_of, weeks_before
from streamterm.query.tails import TOLERANCE, Tails
from streamterm.query.top import LAYOUT as TOP_LAYOUT
from streamterm.query.top import Comparison
from streamterm.query.view import View
from streamterm.query.windows import Window

FEWEST_BASELINE_DOCUMENTS: Final = 10
SCORER_BYTES: Final = 300 * MB
"""A window of the scoring loop keeps so much of its sums in memory, and the rest on disk."""
READER_BYTES: Final = 30 * MB
"""The same for a process that only answers queries."""


class Scorer:
    """It keeps its windows, reads only what has changed, and never writes. It is not thread-safe.

    Methods raise Outdated if the store has changed under the view, which `View.answer` mends.
    """

    def __init__(self, view: View, window_bytes: int = READER_BYTES) -> None:
        self.view, self._window_bytes = view, window_bytes
        self.reader = Reader(view)
        self.tails = Tails(self.reader)
        self._windows: dict[Hashable, Window] = {}
        self._recent = RecentDocuments(view.store, self.reader.spool)
        self._describer: tuple[Analyzer, Describer] | None = None

    @property
    def describer(self) -> Describer:
        """Describes keys as the store's analysis sees them."""
        if self._describer is None or self._describer[0] is not self.view.analyzer:
            self._describer = self.view.analyzer, Describer(self.view.analyzer)
        return self._describer[1]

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
        baseline = self.window("baseline", baselines.LAYOUT, baseline_of(span), read)
        weeks_ago = [
            self.window(number, baselines.LAYOUT, week, read)
            for number, week in enumerate(weeks_before(span))
        ]
        earlier = {domain: baseline.totals(domain).documents for domain in domains}
        able = [
            domain
            for domain in domains
            if recent.totals(domain).documents and earlier[domain] >= FEWEST_BASELINE_DOCUMENTS
        ]
        rises = rising.rises(
            recent, baseline, self.tails, weeks_ago, able, self.describer, self.blocked(), limit
        )
        spellings = {d: [s for some in found.spellings for s in some] for d, found in rises.items()}
        holders = self._recent.search(self.view.snapshot.within(span, read), span, spellings)
        caveat, lists = recent.sum.caveat() or baseline.sum.caveat(), []
        for domain in domains:
            entries, if_empty = [], "nothing is rising"
            if domain in rises:
                entries = rising.entries(rises[domain], holders[domain], recent, domain, limit)
            else:
                if_empty = (
                    f"too little history: {FEWEST_BASELINE_DOCUMENTS} documents are needed "
                    f"before this window, and it has {earlier[domain]}"
                )
            lists.append(self._list(domain, "rising", span, recent, entries, if_empty, caveat))
        return lists

    def comparison(self, span: Span, method: Method, words: bool = False) -> Comparison:
        """Return the domains that have documents in the span, or undated ones."""
        window = self.window("top", TOP_LAYOUT, span._replace(undated=True))
        return Comparison(window, self.view.snapshot.domains, self.describer, method, words)

    def window(
        self, purpose: Hashable, layout: Layout, span: Span, domains: Sequence[str] = ()
    ) -> Window:
        """Return the sums of a span, reached from those last asked for with that purpose."""
        if purpose not in self._windows:
            self._windows[purpose] = Window(self.reader, layout, self._window_bytes)
        return self._windows[purpose].follow(self.sum_for(span, domains))

    def sum_for(self, span: Span, domains: Sequence[str] = ()) -> Sum:
        """Return the segments that add up to a span."""
        return sum_for(self.view.snapshot, span, domains, damaged=self.reader.damaged)

    def blocked(self) -> Hashes:
        """Return the hashes of the blocklist's terms."""
        blocklist = self.view.blocklist
        return hashes_of(self.view.analyzer.keys(blocklist) if blocklist else [])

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
