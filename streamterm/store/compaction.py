"""Keeping the store small: merging a bucket's parts, and dropping what has expired."""

from datetime import timedelta
from itertools import takewhile
from typing import Final

from streamterm.limits import MB
from streamterm.store.parts import merge_parts
from streamterm.store.protocol import UNDATED, Bucket, BucketInfo, Store

QUIET_SECONDS: Final = 120
"""A bucket that is still being written is merged only once it has many parts."""
MANY_PARTS: Final = 16
FULL_PART_BYTES: Final = 4 * MB
"""A part this large is left alone, so that no merge blocks the store for long."""


class Compactor:
    """Safe beside commits and other scorers, since each change checks the bucket's version."""

    def __init__(self, store: Store, retention: timedelta | None) -> None:
        self._store, self._retention = store, retention
        self._revision: str | None = None
        self._index: dict[Bucket, BucketInfo] = {}
        self._settled: set[str] = set()
        """Versions that have several parts, and nothing to merge."""

    def run(self, now: float, *, thorough: bool = False) -> None:
        if (revision := self._store.revision()) != self._revision:
            self._index, self._revision = self._store.index(), revision
            self._settled &= {info.version for info in self._index.values()}
        newest = max((bucket.hour for bucket in self._index), default=UNDATED)
        for bucket, info in self._index.items():
            unwritten = now - info.written_at
            if self._has_expired(bucket, newest, unwritten):
                self._store.drop(bucket, info.version)
            elif (
                info.parts > 1
                and info.version not in self._settled
                and (thorough or unwritten > QUIET_SECONDS or info.parts >= MANY_PARTS)
            ):
                self._merge(bucket)

    def _has_expired(self, bucket: Bucket, newest: int, unwritten: float) -> bool:
        if self._retention is None or bucket.hour == UNDATED:
            return False
        return min((newest - bucket.hour) * 3600, unwritten) >= self._retention.total_seconds()

    def _merge(self, bucket: Bucket) -> None:
        if (contents := self._store.read([bucket]).get(bucket)) is None:
            return
        version, parts = contents
        # Parts are merged from the end, for as long as they add up to less than two full ones.
        small = takewhile(lambda part: len(part) < FULL_PART_BYTES, reversed(parts))
        size = number = 0
        for part in small:
            if size > 2 * FULL_PART_BYTES:
                break
            size, number = size + len(part), number + 1
        if number < 2:
            self._settled.add(version)
        else:
            self._store.merge(bucket, version, len(parts) - number, merge_parts(parts[-number:]))
