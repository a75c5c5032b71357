"""These methods of a monitor look closer at the store, its counters or a single document."""

from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from streamterm.api import lazy
from streamterm.api.base import MonitorBase
from streamterm.durations import TOP_WINDOW, as_window
from streamterm.models.documents import Document
from streamterm.models.rules import Rules
from streamterm.phrase_lists import read_phrases

if TYPE_CHECKING:
    from streamterm.models.status import Status


class InspectionMethods(MonitorBase):
    """These are the methods behind the commands `status`, `counts` and `extract`."""

    def status(self) -> "Status":
        """Return the store's tallies and domains, and how the consumers, sources and scorer are."""
        return lazy.reporting.read_status(self.store(), self.settings)

    def span(self) -> tuple[datetime, datetime] | None:
        """Return the start of the first counted hour, and the end of the last."""
        start, end = self._answer(lambda view: view.span(None)).moments()
        return (start, end) if start and end else None

    def migrated_until(self) -> datetime | None:
        """Return up to when there are counts of format 1, whose documents were not kept."""
        return self._answer(lambda view: view.snapshot.migrated_until())

    def counts(
        self,
        domain: str,
        table: Literal["words", "terms", "bigrams"] = "terms",
        window: timedelta | str | None = TOP_WINDOW,
    ) -> list[tuple[str, int]]:
        """Return a domain's raw counters, largest first."""
        window = as_window(window)
        self.require_domains([domain])
        return self._answer(
            lambda view: lazy.counts.counts(self._scorer(), domain, table, view.span(window))
        )

    def extract(
        self,
        document: Document | str,
        *,
        method: Literal["blend", "flr"] = "blend",
        limit: int = 20,
    ) -> "list[lazy.extract.PageTerm]":
        """Return one document's own terms. This needs no store."""
        if isinstance(document, str):
            document = Document(domain=(), text=document)
        dictionary, blocklist = self._phrases
        rules = Rules(self.settings.analysis, self.settings.tagger, dictionary)
        with self._query_lock:
            analyzer = lazy.building.analyzer_for(rules)
            return lazy.extract.extract(
                document, analyzer, method=method, limit=limit, blocklist=blocklist
            )

    @cached_property
    def _phrases(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        return read_phrases(self.settings.dictionary), read_phrases(self.settings.blocklist)
