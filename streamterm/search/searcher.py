"""Answers which documents match a query. The index and the scan only say which hold each phrase."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import zip_longest
from math import inf
from typing import Any, Final, NamedTuple

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from streamterm.limits import MB
from streamterm.models.parts import UNDATED, Part, Span
from streamterm.models.strings import Ints, Mask, distinct
from streamterm.search.document_table import DocumentTable
from streamterm.search.folding import fold_texts
from streamterm.search.index import SMALL_BACKLOG, TextIndex
from streamterm.search.phrases import Phrase, PhraseFinder, phrases_of
from streamterm.search.query import Field, Query, Words, leaves, needs_words
from streamterm.search.shards import Shard
from streamterm.store.snapshot import in_batches, read_texts
from streamterm.windows.view import View

INDEXED_SHARE: Final = 0.08
"""After a scan, this share of its text is indexed. That adds about a third to its time."""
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


class Searcher:
    """It keeps the index open, and remembers what its shards have said. It is not thread-safe."""

    def __init__(self, view: View) -> None:
        self.view, self.index = view, TextIndex(view)
        self._scanned = 0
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
        plan, survey = _Plan(queries), self.index.survey()
        steps: list[tuple[float, float, Callable[[], _Found]]] = [
            (shard.first, shard.last, partial(self._look_up, plan, shard, usable, domains))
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
            steps.append((*times, partial(self._scan, plan, parts)))
        steps.sort(key=lambda step: step[0] if oldest_first else -step[1])
        horizons = [first if oldest_first else last for first, last, _ in steps[1:]]
        for step, horizon in zip_longest(steps if queries else (), horizons if queries else ()):
            table, numbers, rows = step[2]()
            horizon = (inf if oldest_first else -inf) if horizon is None else horizon
            if len(rows):
                yield Hits(table, numbers, rows, rows > 0, horizon).within(span, domains, once=once)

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
            self.index.catch_up(max(INDEXED_SHARE * scanned, SMALL_BACKLOG), least=SMALL_BACKLOG)

    def _look_up(
        self, plan: "_Plan", shard: Shard, usable: Mask | None, domains: Sequence[str]
    ) -> "_Found":
        holders, named = {}, tuple(domains)
        for words, phrase in plan.phrases.items():
            if (rows := self._holders.get(key := (shard.name, words, named))) is None:
                rows = self._holders[key] = shard.holders(phrase, words.in_title, domains)
            if len(rows):
                holders[words] = rows
        table, numbers, rows = plan.matches(shard.table, holders)
        kept = slice(None) if usable is None else usable[rows]
        return table, numbers[kept], rows[kept]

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
        found, words = self._finder.find(fold_texts(texts)), list(self.phrases)
        counts = (found.texts % 2 == 0) | ~self._in_title[found.phrases]
        pairs = distinct(found.phrases[counts] << 32 | found.texts[counts] // 2)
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
