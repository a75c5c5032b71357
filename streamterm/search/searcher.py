"""Answers which documents match a query. The index and the scan only say which hold each phrase."""

import os
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce
from math import inf
from typing import Any, Final, NamedTuple

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from streamterm.limits import MB
from streamterm.models.parts import UNDATED, Part, Span
from streamterm.models.strings import Ints, Mask, distinct
from streamterm.search.document_table import DocumentTable
from streamterm.search.index import SMALL_BACKLOG, TextIndex
from streamterm.search.phrases import Phrase, PhraseFinder, phrases_of
from streamterm.search.query import Field, Query, Words, leaves, needs_words
from streamterm.search.shards import Shard
from streamterm.store.snapshot import in_batches, read_texts
from streamterm.windows.view import View

INDEXED_SHARE: Final = 0.025
"""After a scan, this share of its text is indexed. That adds about a sixth to its time."""
_THREADS: Final = min(4, os.cpu_count() or 1)
_FEW_PHRASES: Final = 20
"""More phrases are mostly rare ones, whose time goes in Python, where threads only slow it."""
_LEAST_INDEXED: Final = 100_000
_CHARACTERS_AT_ONCE: Final = 400_000
_CACHED_BYTES: Final = 40 * MB
_ENTRY_BYTES: Final = 400
_NO_ROWS: Final = np.zeros(0, np.int32)


class Hits(NamedTuple):
    """These are some documents that match. `queries` and `rows` have an entry for each match."""

    table: DocumentTable
    queries: Ints
    """The place of the query among those that were asked."""
    rows: Ints
    is_copy: Mask
    horizon: float
    """Later Hits of the same search have nothing newer, or nothing older if it goes that way."""

    def within(self, span: Span, domains: Sequence[str], *, once: bool = True) -> "Hits":
        """Return those that a search of that span and those domains would find."""
        kept = self.table.within(self.rows, span, domains, once)
        is_copy = self.table.copies(rows := self.rows[kept], domains)
        return Hits(self.table, self.queries[kept], rows, is_copy, self.horizon)

    def column(self, name: str) -> NDArray[Any]:
        """Return one field of each match's document."""
        return self.table.column(name, self.rows)


class _Step(NamedTuple):
    """This is a shard to look in, or some parts to scan, with the times of their documents."""

    first: float
    last: float
    source: Shard | Sequence[Part]
    usable: Mask | None = None


class Searcher:
    """It keeps the index open, and remembers what its shards have said. It is not thread-safe."""

    def __init__(self, view: View) -> None:
        self.view, self.index = view, TextIndex(view)
        self._scanned, self._lock = 0, threading.Lock()
        self._holders: LRUCache[tuple[object, ...], Ints] = LRUCache(
            _CACHED_BYTES, lambda rows: rows.nbytes + _ENTRY_BYTES
        )

    def search(
        self,
        queries: Sequence[Query],
        span: Span,
        domains: Sequence[str] = (),
        *,
        oldest_first: bool = False,
        once: bool = True,
        excerpts: bool = False,
    ) -> Iterator[Hits]:
        """Yield the matches in those domains or in all, about newest first. Raises Outdated.

        Unless `once` is false, a document of several domains is found in only one of them. With
        `excerpts`, the openings that are left of migrated documents are searched too.
        """
        if not queries:
            return
        plan, survey = _Plan(queries), self.index.survey()
        steps = [
            _Step(shard.first, shard.last, shard, usable)
            for shard, usable in survey.shards.items()
            if (shard.first < span.end and span.start <= shard.last)
            or (span.undated and shard.first <= UNDATED <= shard.last)
        ]
        backlog = [
            part
            for part in [*(self.view.migrated(span) if excerpts else ()), *survey.backlog]
            if span.touches(part) and (part.domain in domains or not domains)
        ]
        for parts in in_batches(backlog if oldest_first else backlog[::-1], _CHARACTERS_AT_ONCE):
            times = min(part.first for part in parts), max(part.last for part in parts)
            steps.append(_Step(*times, parts))
        steps.sort(key=lambda step: step.first if oldest_first else -step.last)
        horizons = [step.first if oldest_first else step.last for step in steps[1:]]
        horizons.append(inf if oldest_first else -inf)
        shards = [step.source for step in steps if isinstance(step.source, Shard)]
        # tantivy lets go of Python's lock, so the next shards are searched while this one is used.
        threads = ThreadPoolExecutor(_THREADS if len(plan.phrases) <= _FEW_PHRASES else 1)
        try:
            found = threads.map(partial(self._look_up, plan, tuple(domains)), shards)
            for step, horizon in zip(steps, horizons, strict=False):
                if isinstance(step.source, Shard):
                    table, numbers, rows = plan.matches(step.source.table, next(found))
                else:
                    table, numbers, rows = self._scan(plan, step.source)
                kept = slice(None) if step.usable is None else step.usable[rows]
                if len(rows := rows[kept]):
                    hits = Hits(table, numbers[kept], rows, rows > 0, horizon)
                    yield hits.within(span, domains, once=once)
        finally:
            threads.shutdown(cancel_futures=True)

    def count(
        self, queries: Sequence[Query], span: Span, domains: Sequence[str] = ()
    ) -> tuple[Ints, Ints]:
        """Return each query's documents that are no copies, and its copies."""
        counts = np.zeros(2 * len(queries), np.int64)
        for hits in self.search(queries, span, domains):
            counts += np.bincount(2 * hits.queries + hits.is_copy, minlength=len(counts))
        return counts[::2], counts[1::2]

    def repay_scans(self) -> None:
        """Index a little of what has been scanned, so that commands alone come to have an index."""
        scanned, self._scanned = self._scanned, 0
        if scanned or self.index.survey().obsolete:
            self.index.catch_up(INDEXED_SHARE * scanned + _LEAST_INDEXED, least=SMALL_BACKLOG)

    def _look_up(self, plan: "_Plan", domains: tuple[str, ...], shard: Shard) -> dict[Words, Ints]:
        holders = {}
        for words, phrase in plan.phrases.items():
            with self._lock:
                rows = self._holders.get(key := (shard.name, words, domains))
            if rows is None:
                rows = shard.holders(phrase, words.in_title, domains)
                with self._lock:
                    self._holders[key] = rows
            if len(rows):
                holders[words] = rows
        return holders

    def _scan(self, plan: "_Plan", parts: Sequence[Part]) -> "_Found":
        blocks = list(read_texts(self.view.store, parts))
        self._scanned += sum(part.characters for part in parts)
        documents = [(part, block, n) for part, block in blocks for n in range(len(block.times))]
        holders = plan.scan([text for _, block in blocks for text in block.texts()])
        if not plan.without_words:  # so only the documents that hold a phrase need describing
            wanted = distinct(np.concatenate([_NO_ROWS, *holders.values()]))
            documents = [documents[row] for row in wanted.tolist()]
            holders = {words: wanted.searchsorted(rows) for words, rows in holders.items()}
        return plan.matches(DocumentTable.of(documents), holders)


_Found = tuple[DocumentTable, Ints, Ints]
"""A table, and for each match the place of its query and its row."""


class _Plan:
    """Some queries, ready to be asked of one table after another."""

    def __init__(self, queries: Sequence[Query]) -> None:
        self._queries = queries
        self._finder: PhraseFinder | None = None
        self._users: dict[Words, list[int]] = defaultdict(list)
        for number, query in enumerate(queries):
            for leaf in leaves(query):
                if isinstance(leaf, Words):
                    self._users[leaf].append(number)
        self.phrases = prepared(list(self._users))
        self._in_title = np.array([words.in_title for words in self.phrases], np.bool_)
        self.without_words = [n for n, query in enumerate(queries) if not needs_words(query)]

    def scan(self, texts: Sequence[str]) -> dict[Words, Ints]:
        """Return the documents that hold each phrase, given each one's title and then its text."""
        if not self.phrases:
            return {}
        self._finder = self._finder or PhraseFinder(list(self.phrases.values()))
        (phrases, halves), words = self._finder.scan(texts), list(self.phrases)
        counts = (halves % 2 == 0) | ~self._in_title[phrases]
        pairs = distinct(phrases[counts] << 32 | halves[counts] // 2)
        firsts = np.flatnonzero(np.diff(pairs >> 32, prepend=-1))
        owners = (words[number] for number in (pairs[firsts] >> 32).tolist())
        return dict(zip(owners, np.split(pairs & 0xFFFFFFFF, firsts[1:]), strict=False))

    def matches(self, table: DocumentTable, holders: Mapping[Words, Ints]) -> _Found:
        """Apply the queries' operators, given the rows that hold each phrase that any does."""
        numbers = sorted(
            {n for words in holders for n in self._users[words]}.union(self.without_words)
        )
        rows = [_evaluate(self._queries[n], table, holders) for n in numbers if len(table.rows)]
        owners = np.repeat(numbers[: len(rows)], list(map(len, rows))).astype(np.int64)
        return table, owners, np.concatenate([_NO_ROWS, *rows])


def prepared(words: Sequence[Words]) -> dict[Words, Phrase]:
    """Return the phrase that each of some queries looks for."""
    alike: dict[tuple[bool, bool], list[Words]] = defaultdict(list)
    for one in words:
        alike[one.exact_case, one.inflected].append(one)
    phrases: dict[Words, Phrase] = {}
    for (exact_case, inflected), group in alike.items():
        texts = [one.text for one in group]
        found = phrases_of(texts, exact_case=exact_case, inflected=inflected)
        phrases.update(zip(group, found, strict=True))
    return phrases


def _evaluate(query: Query, table: DocumentTable, holders: Mapping[Words, Ints]) -> Ints:
    if isinstance(query, Words):
        return holders.get(query, _NO_ROWS)
    if isinstance(query, Field):
        return table.having(query)
    operands = [_evaluate(operand, table, holders) for operand in query.operands]
    if query.operator == "OR":
        return distinct(np.concatenate([_NO_ROWS, *operands]))
    if not operands:
        return np.arange(len(table.rows))
    combine = np.intersect1d if query.operator == "AND" else np.setdiff1d
    return reduce(partial(combine, assume_unique=True), operands)
