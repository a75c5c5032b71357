"""These methods of a monitor show what is behind a term: its documents, outlets and history."""

from collections.abc import Iterator, Sequence
from copy import copy
from datetime import date, timedelta
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from streamterm.api import lazy
from streamterm.api.base import MonitorBase, check_bounds
from streamterm.durations import TOP_WINDOW, as_moment, as_window
from streamterm.models.documents import OVERALL
from streamterm.models.parts import Span
from streamterm.models.updates import TermList

if TYPE_CHECKING:
    from streamterm.models.explanations import Copy, Coverage, Example, Explanation, History, Match


class EvidenceMethods(MonitorBase):
    """These are the methods behind `search`, `copies`, `explain` and the page of a term."""

    def search(
        self,
        phrase: str,
        *domains: str,
        window: timedelta | str | None = None,
        at: date | str | None = None,
        source: str | None = None,
        limit: int | None = None,
    ) -> "list[Match]":
        """Return the documents that hold a phrase, newest first."""
        check_bounds(as_window(window), limit)
        return list(
            islice(self.matches(phrase, *domains, window=window, at=at, source=source), limit)
        )

    def matches(
        self,
        phrase: str,
        *domains: str,
        window: timedelta | str | None = None,
        at: date | str | None = None,
        source: str | None = None,
    ) -> "Iterator[Match]":
        """Yield what `search` returns, reading only as far as the caller does."""
        window, at = as_window(window), as_moment(at)
        if not phrase.strip():
            raise ValueError("phrase must not be blank.")
        self.require_domains(domains)
        view = self._answer(copy)  # so that other queries need not wait for the caller
        return lazy.search.search(view, phrase, view.reach(window, at), domains, source)

    def copies(
        self,
        *domains: str,
        window: timedelta | str | None = None,
        at: date | str | None = None,
        source: str | None = None,
    ) -> "list[Copy]":
        """Return the documents that were taken for copies, with their originals, newest first."""
        window, at = as_window(window), as_moment(at)
        self.require_domains(domains)
        return self._answer(
            lambda view: lazy.originals.copies(view, view.reach(window, at), domains, source)
        )

    def explain(
        self,
        term: str,
        *domains: str,
        window: timedelta | str | None = TOP_WINDOW,
        at: date | str | None = None,
        ranks: bool = True,
    ) -> "Explanation":
        """Return the evidence for a term. It is quicker without its `ranks` against each domain."""
        question = lazy.explain.Question(
            term, self._about(term, domains), as_window(window), as_moment(at), ranks
        )
        method, limit = self._if_set("method"), self._if_set("limit")
        published = partial(self._published, method=method, limit=limit)
        return self._answer(lambda _: lazy.explain.explain(self._scorer(), question, published))

    def coverage(
        self,
        term: str,
        *domains: str,
        window: timedelta | str | None = None,
        at: date | str | None = None,
    ) -> "Coverage":
        """Return the outlets that have used a phrase or its aliases, and its documents by day."""
        names, window, at = self._about(term, domains), as_window(window), as_moment(at)
        return self._answer(
            lambda view: lazy.coverage.coverage(self._scorer(), term, view.reach(window, at), names)
        )

    def articles(
        self,
        term: str,
        *domains: str,
        window: timedelta | str | None = None,
        at: date | str | None = None,
        outlet: str | None = None,
    ) -> "Iterator[Match]":
        """Yield the documents that `coverage` counts, or those of one outlet, newest first."""
        names, view = self._about(term, domains), self._answer(copy)
        span = view.reach(as_window(window), as_moment(at))
        return lazy.coverage.articles(view, term, span, names, outlet)

    def histories(
        self, domain: str, terms: Sequence[str], at: date | str | None = None
    ) -> "dict[str, History]":
        """Return each term's documents by day, over the 15 days up to `at`."""
        self.require_domains([] if domain == OVERALL else [domain])
        return self._answer(
            lambda view: lazy.history.histories(
                self._scorer(), [domain], terms, view.span(lazy.history.HISTORY, as_moment(at))
            )
        )

    def examples(self, found: TermList) -> "dict[str, Example]":
        """Return a sentence for each term of a list."""
        start, end = (time.timestamp() if time else 0 for time in (found.start, found.end))
        terms, span = [entry.term for entry in found.terms], Span(start, end, undated=True)
        return self._answer(lambda view: lazy.search.examples(view, terms, span, found.domain))

    def _about(self, term: str, domains: Sequence[str]) -> list[str]:
        """Check a question about a term, and return the domains that it is limited to."""
        if not term.strip():
            raise ValueError("term must not be blank.")
        return self._named(domains)
