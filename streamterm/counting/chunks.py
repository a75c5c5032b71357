"""Cuts a stream of records into chunks, each of which is counted and committed at once."""

import queue
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Final, TypeAlias

from more_itertools import constrained_batches

from streamterm.models.documents import Parsed, Rejection

Chunk: TypeAlias = Sequence[Parsed]

CHUNK_RECORDS: Final = 8000
"""A commit to SQLite rewrites most pages of its index of fingerprints, so few commits are best."""
CHUNK_CHARACTERS: Final = 2_000_000
PATIENCE_SECONDS: Final = 0.5
_READ_AHEAD: Final = 100


def chunks(records: Iterable[Parsed]) -> Iterator[Chunk]:
    """Yield the records in chunks of bounded size."""
    return constrained_batches(records, CHUNK_CHARACTERS, CHUNK_RECORDS, size_of, strict=False)


def size_of(record: Parsed) -> int:
    """Return the characters that a record adds to the store."""
    if isinstance(record, Rejection):
        return 0
    return (len(record.title) + len(record.text)) * len(record.domains)


def live_chunks(records: Iterable[Parsed], stop: threading.Event) -> Iterator[Chunk]:
    """Yield chunks of a slow stream, which holds no record back for long, until `stop` is set."""
    waiting: queue.Queue[Parsed | BaseException] = queue.Queue(_READ_AHEAD)
    remaining = _READ_AHEAD + 1  # what was read before the stop is still counted

    def read() -> None:
        try:
            for record in records:
                waiting.put(record)
            waiting.put(StopIteration())
        except BaseException as error:
            waiting.put(error)

    def until(deadline: float) -> Iterator[Parsed]:
        nonlocal remaining
        while remaining and (seconds := deadline - time.monotonic()) > 0:
            remaining -= stop.is_set()
            try:
                item = waiting.get(timeout=seconds)
            except queue.Empty:
                remaining = 0 if stop.is_set() and waiting.empty() else remaining
                return
            if isinstance(item, StopIteration):
                remaining = 0
            elif isinstance(item, BaseException):
                raise item
            else:
                yield item

    threading.Thread(target=read, daemon=True).start()
    while remaining:
        yield from chunks(until(time.monotonic() + PATIENCE_SECONDS))
