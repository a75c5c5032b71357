"""Counts, from the documents, what the summaries of busy days left out of a listed term."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from typing import Final, NamedTuple

import numpy as np

from streamterm.analysis.matching import Phrase
from streamterm.counting.building import analyzer_for
from streamterm.dedup.lines import text_to_count
from streamterm.errors import Damaged
from streamterm.models.counters import COUNTED
from streamterm.models.parts import Part
from streamterm.models.strings import Hashes, Ints, locate
from streamterm.search.search import find
from streamterm.store.document_blobs import Role, StoredDocument
from streamterm.store.snapshot import read_stored, report_loss
from streamterm.windows.frames import Reader
from streamterm.windows.segments import Sum

TOLERANCE: Final = 0.01
"""A listed term is not completed if at most this share of its documents can be missing."""


class Dropped(NamedTuple):
    """The counts of one key that summaries left out, by column."""

    all: Ints
    echoes: Ints
    """Those of `all` that do not count again overall."""


class Tails:
    """Remembers what it has counted, for as long as the summary is the store's."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._bounds: Callable[[object], dict[str, tuple[Hashes, Ints]]] = lru_cache(3)(
            lambda _: {}
        )
        self._known: dict[Part, dict[tuple[str, int], dict[int, Ints]]] = {}
        """For each summary, each domain and key, and each hour: the counts that were left out."""

    def most_dropped(self, total: Sum, domain: str, hashes: Hashes) -> Ints:
        """Return, for each key, at most how many of a domain's documents the sum leaves out."""
        if not total.summarised:
            return np.zeros(len(hashes), np.int64)
        # One scoring asks about nearly the same keys as the last, and reading filters is slow.
        days = frozenset(total.summarised)
        by_domain = self._bounds(days)
        known, bounds = by_domain.get(domain, (hashes[:0], np.zeros(1, np.int64)))
        places, is_known = locate(known, hashes)
        found, new = bounds.take(places, mode="clip"), hashes[~is_known]
        if len(new):
            found[~is_known] = sum(self._reader.summary(day).dropped(domain, new) for day in days)
            order = hashes.argsort()
            by_domain[domain] = hashes[order], found[order]
        return found

    def dropped(
        self, total: Sum, domain: str, terms: Mapping[int, str], exact: bool
    ) -> dict[int, Dropped]:
        """Return the counts that a sum leaves out, given each term's hash and spelling.

        Unless they are to be `exact`, a day is skipped whose filter says that only copies had it.
        """
        snapshot = self._reader.view.snapshot
        self._known = {p: self._known.get(p, {}) for p in snapshot.summaries.values()}
        found = {term: np.zeros((2, COUNTED), np.int64) for term in terms}
        hashes = np.array(list(terms), np.uint64)
        for part, hours in total.summarised.items():
            summary, known = self._reader.summary(part), self._known[part]
            lacking = hashes[
                summary.lacks(hashes) if exact else summary.dropped(domain, hashes) > 0
            ]
            if new := {t: terms[t] for t in lacking.tolist() if (domain, t) not in known}:
                parts = [
                    p for p in snapshot.days[part.day] if p.domain == domain and p.is_summarised
                ]
                known |= {(domain, t): by_hour for t, by_hour in self._count(parts, new).items()}
            for term in lacking.tolist():
                by_hour = known[domain, term]
                found[term] += sum(by_hour[hour] for hour in hours & by_hour.keys())
        return {term: Dropped(*counts) for term, counts in found.items()}

    def _count(self, parts: Sequence[Part], terms: Mapping[int, str]) -> dict[int, dict[int, Ints]]:
        """Count again the few documents that may hold the terms. Echoes get a row of their own."""
        store, analyzer = self._reader.store, analyzer_for(self._reader.view.rules)
        phrases = [Phrase(spelling, analyzer, inflected=True) for spelling in terms.values()]
        groups: dict[tuple[int, bool], list[StoredDocument]] = defaultdict(list)
        for part, some in groupby(find(store, parts, phrases), attrgetter("part")):
            holders = {one.place for one in some}
            try:
                stored = read_stored(store, part)
            except Damaged:
                report_loss(part)
                continue
            for one in map(stored.__getitem__, holders):
                groups[part.hour, bool(one.role & Role.ECHO)].append(one)
        hashes = np.sort(np.array(list(terms), np.uint64))
        found: dict[int, dict[int, Ints]] = {term: {} for term in terms}
        tables = analyzer.count([list(map(text_to_count, some)) for some in groups.values()])
        for (hour, is_echo), table in zip(groups, tables, strict=True):
            places, is_wanted = locate(hashes, table.keys.hashes())
            for row in np.flatnonzero(is_wanted).tolist():
                by_hour = found[int(hashes[places[row]])]
                by_hour.setdefault(hour, np.zeros((2, COUNTED), np.int64))
                by_hour[hour][: 1 + is_echo] += table.counts[:, row]
        return found
