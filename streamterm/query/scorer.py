"""Term lists from a store's counters, for any window."""

import gc
import logging
import math
from collections import Counter
from collections.abc import Hashable, Sequence
from datetime import datetime, timedelta
from typing import Final, Literal

from streamterm.analysis.analyzer import Analyzer
from streamterm.durations import RISING_WINDOW, TOP_WINDOW
from streamterm.errors import StreamtermError
from streamterm.models.counters import Column, words_of
from streamterm.models.strings import Ints
from streamterm.models.updates import Entry, Method, TermList
from streamterm.phrase_lists import read_phrases
from streamterm.query import rising
from streamterm.query.terms import Terms
from streamterm.query.top import Comparison
from streamterm.query.vocabulary import Vocabulary
from streamterm.query.windows import Hours, Sums, Windows
from streamterm.settings import Settings
from streamterm.store.protocol import UNDATED, Store

log = logging.getLogger(__name__)

HOUR: Final = timedelta(hours=1)
WEEK_HOURS: Final = 7 * 24
FEWEST_BASELINE_DOCUMENTS: Final = 10
BASELINE_HOURS: Final = 2 * WEEK_HOURS
BASELINE_WINDOWS: Final = 6
FEW_KEYS: Final = 200_000
_UNREAD: Final = "unread"


class Scorer:
    """Keeps its windows in memory, reads only what changed, and never writes. Not thread-safe.

    A window ends at `at`, or else with the newest counted hour of any domain.
    """

    def __init__(self, store: Store, settings: Settings) -> None:
        self.store, self.settings = store, settings
        self.analyzer = Analyzer(settings.analysis, settings.tagger)
        self.windows = Windows(store, Vocabulary(self.analyzer))
        self.revision = _UNREAD
        self.blocklist: tuple[str, ...] = ()
        self.dated: Hours | None = None
        """From the oldest counted hour to the newest."""
        self._domains: list[str] = []
        self._comparison: tuple[object, Comparison] | None = None
        self._keys_when_cold = 0
        self._misses_blocklist = False

    def refresh(self) -> bool:
        """Catch up with the store and the blocklist. False if neither has changed."""
        revision, blocklist = self.store.revision(), self._read_blocklist()
        if (revision, blocklist) == (self.revision, self.blocklist):
            return False
        index = self.store.index()
        self._shed_old_keys()
        self.windows.follow(index)
        self._domains = sorted({bucket.domain for bucket in index})
        hours = {bucket.hour for bucket in index} - {UNDATED}
        self.dated = Hours(min(hours), max(hours) + 1) if hours else None
        self.revision, self.blocklist, self._comparison = revision, blocklist, None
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
        hours = self.hours(window, at)
        comparison, blocked = self.comparison(hours, method, words), self.blocked()
        present = comparison.domains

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
        hours = self.hours(window, at)
        length = max(BASELINE_HOURS, BASELINE_WINDOWS * (hours.end - hours.start))

        def rising_of(domain: str) -> TermList:
            recent = self._terms(domain, hours, "recent")
            baseline = self._past(domain, Hours(hours.start - length, hours.start), "baseline")
            documents = recent.sums.documents
            if not documents:
                return _list(domain, "rising", hours, 0, [], "no documents in this window")
            if baseline.documents < FEWEST_BASELINE_DOCUMENTS:
                note = (
                    f"too little history: {FEWEST_BASELINE_DOCUMENTS} documents are needed "
                    f"before this window, and it has {baseline.documents}"
                )
                return _list(domain, "rising", hours, documents, [], note)
            weeks_ago = [
                self._past(domain, Hours(hours.start - shift, hours.end - shift), shift)
                for shift in (WEEK_HOURS, 2 * WEEK_HOURS)
                if hours.end - hours.start < WEEK_HOURS
            ]
            evidence = self.windows.evidence(domain, hours)
            entries = rising.entries(recent, baseline, weeks_ago, evidence, self.blocked(), limit)
            return _list(domain, "rising", hours, documents, entries, "nothing is rising")

        return [rising_of(domain) for domain in domains or self._domains]

    def counts(
        self, domain: str, table: Literal["words", "terms", "bigrams"], window: timedelta | None
    ) -> list[tuple[str, int]]:
        """A table's keys and counts, largest first."""
        terms = self._terms(domain, self.hours(window, None)._replace(undated=True), "top")
        rows, counts = (
            terms.on_their_own if table == "terms" else terms.sums.having(Column[table.upper()])
        )
        totals: Counter[str] = Counter()
        for key, count in zip(terms.vocabulary.keys(rows), counts.tolist(), strict=True):
            totals[" ".join(words_of(key))] += count
        return sorted(totals.items(), key=lambda pair: (-pair[1], pair[0]))

    def comparison(self, hours: Hours, method: Method, words: bool = False) -> Comparison:
        """Of the domains that have documents in those hours, or undated ones."""
        question = hours, method, words
        if self._comparison is None or self._comparison[0] != question:
            hours = hours._replace(undated=True)
            every = {domain: self._terms(domain, hours, "top") for domain in self._domains}
            present = {domain: terms for domain, terms in every.items() if terms.sums.documents}
            self._comparison = question, Comparison(present, method, words)
        return self._comparison[1]

    def _read_blocklist(self) -> tuple[str, ...]:
        """An editor that saves the file may take it away for a moment."""
        try:
            blocklist = read_phrases(self.settings.blocklist)
        except StreamtermError as error:
            if self.revision == _UNREAD:
                raise
            if not self._misses_blocklist:
                log.warning("Keeping the blocklist as it was. %s", error)
            self._misses_blocklist = True
            return self.blocklist
        self._misses_blocklist = False
        return blocklist

    def _shed_old_keys(self) -> None:
        """A vocabulary only grows, so start cold again whenever it has doubled."""
        keys = len(self.windows.vocabulary)
        if not self._keys_when_cold:
            self._keys_when_cold = keys if keys > FEW_KEYS else 0
        elif keys > 2 * self._keys_when_cold:
            self.windows, self._keys_when_cold = Windows(self.store, Vocabulary(self.analyzer)), 0
            self._comparison = None
            gc.collect()  # a vocabulary and its memos refer to each other, and are huge

    def blocked(self) -> Ints:
        return self.windows.vocabulary.known(self.analyzer.keys(self.blocklist))

    def _terms(self, domain: str, hours: Hours, purpose: str) -> Terms:
        return Terms(self.windows.sums(domain, hours, purpose), self.windows.vocabulary)

    def _past(self, domain: str, hours: Hours, purpose: Hashable) -> Sums:
        return self.windows.sums(domain, hours, purpose, columns=Column.DOCUMENTS + 1)

    def hours(self, window: timedelta | None, at: datetime | None) -> Hours:
        if self.dated is None:
            return Hours(0, 0)
        end = math.ceil(at.timestamp() / 3600) if at else self.dated.end
        start = end - math.ceil(window / HOUR) if window else min(self.dated.start, end)
        return Hours(start, end)


def _list(
    domain: str,
    method: Method | Literal["rising"],
    hours: Hours,
    documents: int,
    entries: Sequence[Entry],
    if_empty: str,
) -> TermList:
    start, end = hours.times()
    return TermList(
        domain=domain,
        kind="rising" if method == "rising" else "top",
        method=method,
        start=start,
        end=end,
        documents=documents,
        terms=tuple(entries),
        note=None if entries else if_empty,
    )
