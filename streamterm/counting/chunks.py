"""Cutting a stream of records into batches."""

import queue
import threading
import time
from collections.abc import Iterable, Iterator
from typing import Final, TypeAlias

from streamterm.models.documents import Parsed, Rejection

Chunk: TypeAlias = list[Parsed]

CHUNK_RECORDS: Final = 8000
"""A commit to SQLite rewrites most pages of its index of fingerprints, so few commits are best."""
CHUNK_CHARACTERS: Final = 2_000_000
PATIENCE_SECONDS: Final = 0.5
_READ_AHEAD: Final = 100


def chunks(records: Iterable[Parsed | None]) -> Iterator[Chunk]:
    """Yield the records in lists of bounded size. A None ends the current one, even if empty."""
    chunk: Chunk = []
    size = 0
    for record in records:
        if record is not None:
            chunk.append(record)
            size += size_of(record)
        if record is None or len(chunk) >= CHUNK_RECORDS or size >= CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def size_of(record: Parsed) -> int:
    """Return the characters that a record adds to the store."""
    if isinstance(record, Rejection):
        return 0
    return (len(record.title) + len(record.text)) * len(record.domains)


def with_pauses(records: Iterable[Parsed], stop: threading.Event) -> Iterator[Parsed | None]:
    """Yield the records, and a None now and then, so that a slow stream's are not held back."""
    waiting: queue.Queue[Parsed | BaseException] = queue.Queue(_READ_AHEAD)

    def read() -> None:
        try:
            for record in records:
                waiting.put(record)
            waiting.put(StopIteration())
        except BaseException as error:
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
    pause_at = time.monotonic() + PATIENCE_SECONDS
    after_stop = waiting.maxsize + 1  # what was read before the stop is still counted
    item: Parsed | BaseException | None
    while after_stop:
        after_stop -= stop.is_set()
        try:
            item = waiting.get(timeout=max(0.01, pause_at - time.monotonic()))
        except queue.Empty:
            item = StopIteration() if stop.is_set() else None
        if isinstance(item, StopIteration):
            return
        if isinstance(item, BaseException):
            raise item
        if item is not None:
            yield item
        if time.monotonic() >= pause_at:
            yield None
            pause_at = time.monotonic() + PATIENCE_SECONDS
