"""Cutting a stream of records into batches."""

import queue
import threading
import time
from collections.abc import Iterable, Iterator
from typing import Final, TypeAlias

from streamterm.models.documents import Document, Rejection

Chunk: TypeAlias = list[Document | Rejection]

CHUNK_RECORDS: Final = 4000
CHUNK_CHARACTERS: Final = 1_500_000
SHORT_DOCUMENT: Final = 600
"""Most of the work on one of fewer characters is on its fingerprints, and not on its words."""
PATIENCE_SECONDS: Final = 0.5
_READ_AHEAD: Final = 100


def chunks(records: Iterable[Document | Rejection | None], stretch: int = 1) -> Iterator[Chunk]:
    """Yield the records in lists of bounded size. A None ends the current one, even if empty.

    A chunk takes `stretch` times as many short documents as it otherwise would.
    """
    chunk: Chunk = []
    size, most_records, most_size = 0, stretch * CHUNK_RECORDS, stretch * CHUNK_CHARACTERS
    for record in records:
        if record is not None:
            chunk.append(record)
            own = size_of(record)
            size += own if own < SHORT_DOCUMENT else stretch * own
        if record is None or len(chunk) >= most_records or size >= most_size:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def size_of(record: Document | Rejection) -> int:
    """Return the characters that a record adds to the store."""
    if isinstance(record, Rejection):
        return 0
    return (len(record.title) + len(record.text)) * len(record.domains)


def with_pauses(
    records: Iterable[Document | Rejection], stop: threading.Event
) -> Iterator[Document | Rejection | None]:
    """The records, and a None now and then, so that a slow stream's are not held back."""
    waiting: queue.Queue[Document | Rejection | BaseException] = queue.Queue(_READ_AHEAD)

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
    item: Document | Rejection | BaseException | None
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
