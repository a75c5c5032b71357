"""Term lists from a store's counters, for any window."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Final, Literal

from streamterm.counts import Column, Ints
from streamterm.monitor import rising
from streamterm.monitor.terms import Terms
from streamterm.monitor.top import Comparison
from streamterm.monitor.vocabulary import Vocabulary
from streamterm.monitor.windows import Hours, Windows
from streamterm.phrase_lists import read_phrases
from streamterm.settings import Settings
from streamterm.store.protocol import UNDATED, Store
from streamterm.text import Analyzer
from streamterm.updates import Entry, Method, TermList

HOUR: Final = timedelta(hours=1)
TOP_WINDOW: Final = timedelta(days=7)
RISING_WINDOW: Final = timedelta(hours=24)
WEEK_HOURS: Final = 7 * 24
FEWEST_BASELINE_DOCUMENTS: Final = 10
BASELINE_HOURS: Final = 2 * WEEK_HOURS
BASELINE_WINDOWS: Final = 6


class Scorer:
    """Keeps its windows in memory, reads only what changed, and never writes. Not thread-safe.

    A window ends at `at`, or else with the newest counted hour of any domain.
    """

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self._analyzer = Analyzer(settings.analysis, settings.tagger)
        self._windows = Windows(store, Vocabulary(self._analyzer))
        self._revision: str | None = None
        self._blocklist: tuple[str, ...] = ()
        self._domains: list[str] = []
        self._dated: Hours | None = None

    def refresh(self) -> bool:
        """Catch up with the store and the blocklist. False if neither has changed."""
        revision, blocklist = self._store.revision(), read_phrases(self._settings.blocklist)
        if (revision, blocklist) == (self._revision, self._blocklist):
            return False
        index = self._store.index()
        self._windows.follow(index)
        self._domains = sorted({bucket.domain for bucket in index})
        hours = {bucket.hour for bucket in index} - {UNDATED}
        self._dated = Hours(min(hours), max(hours) + 1) if hours else None
        self._revision, self._blocklist = revision, blocklist
        return True

    def domains(self) -> list[str]:
        return self._domains

    def top(
        self,
        domains: Sequence[str] = (),
        *,
        method: Method = "blend",
        words: bool = False,
        window: timedelta | None = TOP_WINDOW,
        at: datetime | None = None,
        limit: int = 100,
    ) -> list[TermList]:
        """Each domain's list, or every domain's. A `window` of None is all time."""
        hours = self._hours(window, at)._replace(undated=True)
        every = {domain: self._terms(domain, hours, "top") for domain in self._domains}
        present = {domain: terms for domain, terms in every.items() if terms.sums.documents}
        comparison, blocked = Comparison(present, method, words), self._blocked()

        def top_of(domain: str) -> TermList:
            if domain not in present:
                return _list(domain, method, hours, 0, [], "no documents in this window")
            documents = present[domain].sums.documents
            if method.startswith("ranksum") and len(present) < 2:
                return _list(domain, method, hours, documents, [], "rank sums need two domains")
            entries = comparison.entries(domain, blocked, limit)
            return _list(domain, method, hours, documents, entries, "no terms in these documents")

        return [top_of(domain) for domain in domains or self._domains]

    def rising(
        self,
        domains: Sequence[str] = (),
        *,
        window: timedelta = RISING_WINDOW,
        at: datetime | None = None,
        limit: int = 100,
    ) -> list[TermList]:
        """Each domain's list, or every domain's. OVERALL is all domains as one."""
        hours = self._hours(window, at)
        length = max(BASELINE_HOURS, BASELINE_WINDOWS * (hours.end - hours.start))

        def rising_of(domain: str) -> TermList:
            recent = self._terms(domain, hours, "recent")
            baseline = self._windows.sums(domain, Hours(hours.start - length, hours.start), "past")
            documents = recent.sums.documents
            if not documents:
                return _list(domain, "rising", hours, 0, [], "no documents in this window")
            if baseline.documents < FEWEST_BASELINE_DOCUMENTS:
                note = (
                    f"too little history: {baseline.documents} documents before this window, "
                    f"and {FEWEST_BASELINE_DOCUMENTS} are needed"
                )
                return _list(domain, "rising", hours, documents, [], note)
            weeks_ago = [
                self._windows.sums(domain, Hours(hours.start - shift, hours.end - shift), shift)
                for shift in (WEEK_HOURS, 2 * WEEK_HOURS)
                if hours.end - hours.start < WEEK_HOURS
            ]
            evidence = self._windows.evidence(domain, hours)
            entries = rising.entries(recent, baseline, weeks_ago, evidence, self._blocked(), limit)
            return _list(domain, "rising", hours, documents, entries, "nothing is rising")

        return [rising_of(domain) for domain in domains or self._domains]

    def counts(
        self, domain: str, table: Literal["words", "terms", "bigrams"], window: timedelta | None
    ) -> list[tuple[str, int]]:
        """A table's keys and counts, largest first."""
        terms = self._terms(domain, self._hours(window, None)._replace(undated=True), "top")
        rows, counts = (
            terms.on_their_own if table == "terms" else terms.sums.having(Column[table.upper()])
        )
        pairs = zip(terms.vocabulary.keys(rows), counts.tolist(), strict=True)
        return sorted(pairs, key=lambda pair: (-pair[1], pair[0]))

    def _blocked(self) -> Ints:
        return self._windows.vocabulary.known(self._analyzer.keys(self._blocklist))

    def _terms(self, domain: str, hours: Hours, purpose: str) -> Terms:
        return Terms(self._windows.sums(domain, hours, purpose), self._windows.vocabulary)

    def _hours(self, window: timedelta | None, at: datetime | None) -> Hours:
        if self._dated is None:
            return Hours(0, 0)
        end = math.ceil(at.timestamp() / 3600) if at else self._dated.end
        start = end - math.ceil(window / HOUR) if window else min(self._dated.start, end)
        return Hours(start, end)


def _list(
    domain: str,
    method: Method | Literal["rising"],
    hours: Hours,
    documents: int,
    entries: Sequence[Entry],
    if_empty: str,
) -> TermList:
    def time(hour: int) -> datetime | None:
        return datetime.fromtimestamp(hour * 3600, UTC) if hours.start or hours.end else None

    return TermList(
        domain=domain,
        kind="rising" if method == "rising" else "top",
        method=method,
        start=time(hours.start),
        end=time(hours.end),
        documents=documents,
        terms=tuple(entries),
        note=None if entries else if_empty,
    )
