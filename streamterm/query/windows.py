"""Sums of buckets, kept in memory and brought up to date by reading only what changed."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from typing import Final, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from xxhash import xxh3_128_digest

from streamterm.models.counters import Column
from streamterm.models.documents import OVERALL
from streamterm.models.strings import Ints, Strings, distinct, locate, offsets
from streamterm.query.vocabulary import Vocabulary
from streamterm.store.parts import COUNTS, ECHOES, Evidence, decode
from streamterm.store.protocol import UNDATED, Bucket, BucketInfo, Store, time_of

_BUCKETS_AT_ONCE: Final = 64
_HOUR: Final = attrgetter("hour")
_ROWS_AT_ONCE: Final = 2_000_000


class Hours(NamedTuple):
    """The window [start, end), in hours since the epoch."""

    start: int
    end: int
    undated: bool = False

    def times(self) -> tuple[datetime, datetime] | tuple[None, None]:
        """None if no document has a time."""
        if not (self.start or self.end):
            return None, None
        return time_of(self.start), time_of(self.end)


@dataclass(frozen=True, eq=False)
class Sums:
    """Counters by key number."""

    rows: Ints
    counts: Ints
    """Indexed by column, then like `rows`."""

    def having(self, column: Column) -> tuple[Ints, Ints]:
        """The rows that count in the column, and their counts."""
        places = np.flatnonzero(self.counts[column])
        return self.rows[places], self.counts[column, places]

    def get(self, column: Column, rows: Ints) -> Ints:
        """Needs `self.rows` sorted, as a window's are."""
        if not len(self.rows):
            return np.zeros(len(rows), np.int64)
        places, is_there = locate(self.rows, rows)
        return np.where(is_there, self.counts[column].take(places, mode="clip"), 0)

    @property
    def documents(self) -> int:
        return int(self.get(Column.DOCUMENTS, np.zeros(1, np.int32))[0])


@dataclass(frozen=True, eq=False)
class _Part:
    tables: dict[str, Sums]
    evidence: list[Evidence]


@dataclass(frozen=True)
class _Bucket:
    hour: int
    version: str
    parts: list[_Part]


class _Window(NamedTuple):
    buckets: list[_Bucket]
    terms: Counter[Sums]
    """What was added up, and how many times."""
    sums: Sums


class Windows:
    """Only what a window uses stays in memory."""

    def __init__(self, store: Store, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._store = store
        self._index: dict[Bucket, BucketInfo] = {}
        self._by_domain: dict[str, list[Bucket]] = {}
        """In order of time."""
        self._windows: dict[tuple[str, Hashable], _Window] = {}
        self._buckets: WeakValueDictionary[Bucket, _Bucket] = WeakValueDictionary()
        self._parts: WeakValueDictionary[bytes, _Part] = WeakValueDictionary()
        self._last_hourly: list[_Bucket] = []

    def follow(self, index: dict[Bucket, BucketInfo]) -> None:
        every = sorted(index, key=_HOUR)
        self._index, self._by_domain = index, {OVERALL: every}
        for bucket in every:
            self._by_domain.setdefault(bucket.domain, []).append(bucket)
        self._windows = {k: kept for k, kept in self._windows.items() if k[0] in self._by_domain}

    def sums(
        self, domain: str, hours: Hours, purpose: Hashable, columns: int = len(Column)
    ) -> Sums:
        """The first `columns` of the sums, reached from those last asked for with that purpose."""
        buckets = self._load(domain, hours)
        tables = [part.tables for bucket in buckets for part in bucket.parts]
        terms = Counter(named[COUNTS] for named in tables)
        if domain == OVERALL:
            terms.subtract(named[ECHOES] for named in tables if ECHOES in named)
        nothing = Sums(np.zeros(0, np.int32), np.zeros((columns, 0), np.int32))
        _, old_terms, sums = self._windows.get((domain, purpose), ([], Counter(), nothing))
        change = terms.copy()
        change.subtract(old_terms)
        changed = {table: times for table, times in change.items() if times}
        sums = _plus(sums, changed) if len(changed) < len(terms) else _plus(nothing, terms)
        self._windows[domain, purpose] = _Window(buckets, terms, sums)
        return sums

    def evidence(self, domain: str, hours: Hours) -> list[Evidence]:
        buckets = self._load(domain, hours)
        return [item for bucket in buckets for part in bucket.parts for item in part.evidence]

    def hourly(self, domain: str, hours: Hours, rows: Ints) -> Ints:
        """The documents that hold each of the rows, by hour from the window's start."""
        buckets = self._load(domain, hours)
        self._last_hourly = buckets  # kept, since a page asks for the same hours again and again
        found = np.zeros((hours.end - hours.start, len(rows)), np.int64)
        wanted, places = np.unique(rows, return_inverse=True)
        columns = np.full(len(self.vocabulary) + 1, -1, np.int32)  # the spare is for a row of -1
        columns[wanted] = np.arange(len(wanted))
        signs = {COUNTS: 1, ECHOES: -1} if domain == OVERALL else {COUNTS: 1}
        for bucket in buckets:
            for name, table in (item for part in bucket.parts for item in part.tables.items()):
                at = columns[table.rows]
                counts = table.counts[Column.DOCUMENTS, at >= 0].astype(np.int64)
                found[bucket.hour - hours.start, at[at >= 0]] += signs.get(name, 0) * counts
        return found[:, places]

    def first_hour(self, domains: Sequence[str], key: str) -> int | None:
        """The earliest stored hour in which the key occurs."""
        wanted = Strings.of([key]).hashes()
        buckets = [b for domain in domains for b in self._by_domain[domain] if b.hour != UNDATED]
        for some in _in_groups(sorted(buckets, key=_HOUR)):
            for bucket, contents in self._store.read(some).items():
                for table in (decode(part).tables[COUNTS] for part in contents.parts):
                    if table.counts[Column.COUNT, table.keys.hashes() == wanted].any():
                        return bucket.hour
        return None

    def _within(self, domain: str, hours: Hours) -> list[Bucket]:
        every = self._by_domain.get(domain, [])

        def between(start: int, end: int) -> list[Bucket]:
            return every[bisect_left(every, start, key=_HOUR) : bisect_left(every, end, key=_HOUR)]

        dated = [bucket for bucket in between(hours.start, hours.end) if bucket.hour != UNDATED]
        return dated + between(UNDATED, UNDATED + hours.undated)

    def _load(self, domain: str, hours: Hours) -> list[_Bucket]:
        loaded, stale = [], []
        for bucket in self._within(domain, hours):
            kept = self._buckets.get(bucket)
            if kept and kept.version == self._index[bucket].version:
                loaded.append(kept)
            else:
                stale.append(bucket)
        for some in _in_groups(stale):
            read = self._store.read(some)
            parts = self._decode([data for contents in read.values() for data in contents.parts])
            for bucket, contents in read.items():
                loaded.append(
                    _Bucket(bucket.hour, contents.version, [parts[d] for d in contents.parts])
                )
                self._buckets[bucket] = loaded[-1]
        return loaded

    def _decode(self, stored: list[bytes]) -> dict[bytes, _Part]:
        """A changed bucket's older parts are known by their digests, and not decoded again."""
        digests = {data: xxh3_128_digest(data) for data in stored}
        parts = {data: kept for data in stored if (kept := self._parts.get(digests[data]))}
        new = {data: decode(data) for data in stored if data not in parts}
        if keys := [table.keys for part in new.values() for table in part.tables.values()]:
            numbers = self.vocabulary.numbering.add(Strings.chain(keys))
            rows = iter(np.split(numbers, offsets(np.array(list(map(len, keys))))[1:]))
            for data, part in new.items():
                tables = {
                    name: Sums(next(rows).copy(), t.counts) for name, t in part.tables.items()
                }
                parts[data] = self._parts[digests[data]] = _Part(tables, part.evidence)
        return parts


def _in_groups(buckets: list[Bucket]) -> list[list[Bucket]]:
    return [buckets[i : i + _BUCKETS_AT_ONCE] for i in range(0, len(buckets), _BUCKETS_AT_ONCE)]


def _plus(sums: Sums, terms: dict[Sums, int]) -> Sums:
    """Add each table so many times. Taking one away is adding it -1 times."""
    some: dict[Sums, int] = {}
    size = 0
    for number, (table, times) in enumerate(terms.items(), 1):
        some[table], size = times, size + len(table.rows)
        if size >= _ROWS_AT_ONCE or number == len(terms):
            sums, some, size = _plus_at_once(sums, some), {}, 0
    return sums


def _plus_at_once(sums: Sums, terms: dict[Sums, int]) -> Sums:
    every_row, columns = np.concatenate([table.rows for table in terms]), len(sums.counts)
    rows = distinct(every_row)
    slots = rows.searchsorted(every_row)
    counts = np.concatenate([table.counts[:columns] for table in terms], axis=1)
    times = np.repeat(np.array(list(terms.values()), np.float64), [len(t.rows) for t in terms])
    added = np.empty((columns, len(rows)), np.int64)
    for column in range(columns):
        added[column] = np.bincount(slots, counts[column] * times)

    places, is_old = locate(sums.rows, rows)
    added[:, is_old] += sums.counts[:, places[is_old]]
    stays = np.ones(len(sums.rows), np.bool_)
    stays[places[is_old]] = False
    counts_at_all = added.any(axis=0)
    rows = np.concatenate([sums.rows, rows])
    kept = np.flatnonzero(np.concatenate([stays, counts_at_all]))
    kept = kept[rows[kept].argsort(kind="stable")]  # which merges the two sorted runs
    # Half the memory, unless a count needs more.
    fits = added.max() <= np.iinfo(np.int32).max
    counts = np.concatenate([sums.counts, added.astype(np.int32) if fits else added], axis=1)
    return Sums(rows[kept], counts.take(kept, axis=1))
