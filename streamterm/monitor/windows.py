"""Sums of buckets, kept in memory and brought up to date by reading only what changed."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Final, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from xxhash import xxh3_128_digest

from streamterm.counts import COUNTS, ECHOES, Column, Evidence, Ints, decode
from streamterm.documents import OVERALL
from streamterm.monitor.vocabulary import Vocabulary
from streamterm.store.protocol import UNDATED, Bucket, BucketInfo, Contents, Store

_BUCKETS_AT_ONCE: Final = 200


class Hours(NamedTuple):
    """The window [start, end), in hours since the epoch."""

    start: int
    end: int
    undated: bool = False

    def holds(self, hour: int) -> bool:
        return self.undated if hour == UNDATED else self.start <= hour < self.end

    def times(self) -> tuple[datetime, datetime] | tuple[None, None]:
        """None if no document has a time."""
        if not (self.start or self.end):
            return None, None
        return time_of(self.start), time_of(self.end)


def time_of(hour: int) -> datetime:
    return datetime.fromtimestamp(0, UTC) + timedelta(hours=hour)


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
        places = self.rows.searchsorted(rows).clip(max=len(self.rows) - 1)
        return np.where(self.rows[places] == rows, self.counts[column, places], 0)

    @property
    def documents(self) -> int:
        return int(self.get(Column.DOCUMENTS, np.zeros(1, np.int32))[0])


NOTHING: Final = Sums(np.zeros(0, np.int32), np.zeros((len(Column), 0), np.int64))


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
        self._index: dict[str, dict[Bucket, BucketInfo]] = {}
        self._windows: dict[tuple[str, Hashable], _Window] = {}
        self._buckets: WeakValueDictionary[Bucket, _Bucket] = WeakValueDictionary()
        self._parts: WeakValueDictionary[bytes, _Part] = WeakValueDictionary()
        self._last_hourly: list[_Bucket] = []

    def follow(self, index: dict[Bucket, BucketInfo]) -> None:
        by_domain: defaultdict[str, dict[Bucket, BucketInfo]] = defaultdict(dict)
        for bucket, info in index.items():
            by_domain[bucket.domain][bucket] = info
        self._index = {**by_domain, OVERALL: index}
        self._windows = {key: kept for key, kept in self._windows.items() if key[0] in self._index}

    def sums(self, domain: str, hours: Hours, purpose: Hashable) -> Sums:
        """The domain's sums, reached from those last asked for with the same purpose."""
        buckets = self._load(domain, hours)
        tables = [part.tables for bucket in buckets for part in bucket.parts]
        terms = Counter(named[COUNTS] for named in tables)
        if domain == OVERALL:
            terms.subtract(named[ECHOES] for named in tables if ECHOES in named)
        _, old_terms, sums = self._windows.get((domain, purpose), ([], Counter(), NOTHING))
        change = terms.copy()
        change.subtract(old_terms)
        changed = {table: times for table, times in change.items() if times}
        sums = _plus(sums, changed) if len(changed) < len(terms) else _plus(NOTHING, terms)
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
        distinct, places = np.unique(rows, return_inverse=True)
        columns = np.full(len(self.vocabulary) + 1, -1, np.int32)  # the spare is for a row of -1
        columns[distinct] = np.arange(len(distinct))
        signs = {COUNTS: 1, ECHOES: -1} if domain == OVERALL else {COUNTS: 1}
        for bucket in buckets:
            for name, table in (item for part in bucket.parts for item in part.tables.items()):
                at = columns[table.rows]
                counts = table.counts[Column.DOCUMENTS, at >= 0].astype(np.int64)
                found[bucket.hour - hours.start, at[at >= 0]] += signs.get(name, 0) * counts
        return found[:, places]

    def first_hour(self, domains: Sequence[str], key: str) -> int | None:
        """The earliest stored hour in which the key occurs."""
        buckets = [b for domain in domains for b in self._index[domain] if b.hour != UNDATED]
        for some in _in_groups(sorted(buckets, key=lambda bucket: bucket.hour)):
            for bucket, contents in self._store.read(some).items():
                for table in (decode(part).tables[COUNTS] for part in contents.parts):
                    if key in table.keys and table.counts[Column.COUNT, table.keys.index(key)]:
                        return bucket.hour
        return None

    def _load(self, domain: str, hours: Hours) -> list[_Bucket]:
        loaded, stale = [], []
        for bucket, info in self._index.get(domain, {}).items():
            if hours.holds(bucket.hour):
                kept = self._buckets.get(bucket)
                if kept and kept.version == info.version:
                    loaded.append(kept)
                else:
                    stale.append(bucket)
        for some in _in_groups(stale):
            for bucket, contents in self._store.read(some).items():
                loaded.append(self._decode(bucket.hour, contents))
                self._buckets[bucket] = loaded[-1]
        return loaded

    def _decode(self, hour: int, contents: Contents) -> _Bucket:
        parts = []
        for data in contents.parts:
            digest = xxh3_128_digest(data)
            if (part := self._parts.get(digest)) is None:
                decoded = decode(data)
                tables = {
                    name: Sums(self.vocabulary.numbers(table.keys), table.counts)
                    for name, table in decoded.tables.items()
                }
                self._parts[digest] = part = _Part(tables, decoded.evidence)
            parts.append(part)
        return _Bucket(hour, contents.version, parts)


def _in_groups(buckets: list[Bucket]) -> list[list[Bucket]]:
    return [buckets[i : i + _BUCKETS_AT_ONCE] for i in range(0, len(buckets), _BUCKETS_AT_ONCE)]


def _plus(sums: Sums, terms: dict[Sums, int]) -> Sums:
    """Add each table so many times. Taking one away is adding it -1 times."""
    if not terms:
        return sums
    rows, places = np.unique(np.concatenate([t.rows for t in terms]), return_inverse=True)
    times = np.repeat(np.array(list(terms.values()), np.float64), [len(t.rows) for t in terms])
    added = np.empty((len(Column), len(rows)), np.int64)
    for column in Column:
        counts = np.concatenate([table.counts[column] for table in terms])
        added[column] = np.bincount(places, counts * times, len(rows))

    places = sums.rows.searchsorted(rows)
    is_new = np.append(sums.rows, -1)[places] != rows
    rows = np.insert(sums.rows, places[is_new], rows[is_new])
    counts = np.insert(sums.counts, places[is_new], 0, axis=1)
    counts[:, places + is_new.cumsum() - is_new] += added
    if min(terms.values()) < 0:
        remains = counts.any(axis=0)
        rows, counts = rows[remains], counts[:, remains]
    return Sums(rows, counts)
