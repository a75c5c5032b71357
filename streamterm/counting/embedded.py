"""Counts documents straight into the store, with no Kafka.

Workers clean and count. This process decides what is new, batch after batch, so the counters do
not depend on the number of workers.
"""

import logging
import multiprocessing
import os
import signal
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from functools import partial
from itertools import chain, islice
from typing import Final, NamedTuple, TypeVar

from streamterm.counting.batches import Arrival, BatchPlan
from streamterm.counting.building import Texts, count_texts
from streamterm.counting.chunks import Chunk, size_of
from streamterm.counting.committer import TOO_MANY_DOMAINS, Committer
from streamterm.errors import StreamtermError
from streamterm.maintenance.removal import when_free
from streamterm.models.documents import Document
from streamterm.models.rules import Rules
from streamterm.store.protocol import Outcome

log = logging.getLogger(__name__)

Kept = TypeVar("Kept")
Result = TypeVar("Result")

FEW_CHUNKS: Final = 3
"""Fewer chunks than this are counted sooner than workers could start."""
SHORT_DOCUMENT: Final = 600
"""For documents of fewer characters than this, most work is the parent's and workers do not pay."""


class _Pending(NamedTuple):
    arrivals: list[Arrival]
    tallies: Counter[str]
    plan: BatchPlan


def add_chunks(chunks: Iterable[Chunk], committer: Committer, processes: int = 1) -> Counter[str]:
    """Commit each chunk, and return the tallies of all."""
    if processes > 1:
        rest = iter(chunks)
        first = list(islice(rest, FEW_CHUNKS))
        sizes = [size_of(record) for chunk in first for record in chunk]
        is_heavy = len(first) == FEW_CHUNKS and sum(sizes) >= SHORT_DOCUMENT * len(sizes)
        chunks, processes = chain(first, rest), processes if is_heavy else 1
    pending: deque[_Pending] = deque()
    total: Counter[str] = Counter()
    with closing(_WorkerPool(processes)) as workers:
        cleaned = workers.map(_clean, (_sift(chunk, committer) for chunk in chunks))
        for batch, counters in workers.map(count_texts, _plan(cleaned, committer, pending)):
            is_done = committer.commit(batch.plan, counters, {}) == Outcome.COMMITTED
            tallies = batch.plan.tallies if is_done else None
            while tallies is None:  # another writer had some of it first, or changed the rules
                when_free(committer.refresh)
                tallies = committer.count(batch.arrivals, batch.tallies, {})
            total += tallies
            pending.popleft()
    return total


def _sift(chunk: Chunk, committer: Committer) -> tuple[Counter[str], tuple[list[Document], float]]:
    documents = [record for record in chunk if isinstance(record, Document)]
    wanted = [document for document in documents if not committer.excludes(document)]
    rejected, excluded = len(chunk) - len(documents), len(documents) - len(wanted)
    return +Counter(rejected=rejected, excluded=excluded), (wanted, committer.clock())


def _plan(
    chunks: Iterable[tuple[Counter[str], list[Arrival]]],
    committer: Committer,
    pending: deque[_Pending],
) -> Iterator[tuple[_Pending, tuple[Rules, list[Texts]]]]:
    """Plan each batch as if those still pending were stored, as they will be before it is."""

    def lookup(keys: Sequence[bytes]) -> dict[bytes, bytes]:
        known = committer.store.lookup(keys)
        for claimed in (earlier.plan.fingerprints.claimed for earlier in pending):
            known.update((key, claimed[key]) for key in claimed.keys() & keys)
        return known

    for tallies, cleaned in chunks:
        when_free(committer.refresh)
        cleaned = committer.as_known(cleaned)
        when_free(partial(committer.retract, cleaned))
        admit = committer.admitter(part[0].domain for p in pending for part in p.plan.parts)
        arrivals = [arrival for arrival in cleaned if admit(arrival.features.document)]
        if refused := len(cleaned) - len(arrivals):
            log.error("Rejected %d of the documents: %s.", refused, TOO_MANY_DOMAINS)
            tallies["rejected"] += refused
        pending.append(_Pending(arrivals, tallies, committer.plan(arrivals, tallies, lookup)))
        yield pending[-1], (committer.rules, pending[-1].plan.texts)


def _clean(documents: list[Document], now: float) -> list[Arrival]:
    return [Arrival.of(document, now) for document in documents]


class _WorkerPool:
    """Runs pure functions in a pool of processes, or in this one."""

    def __init__(self, processes: int) -> None:
        """Start a pool, unless `processes` is 1."""
        self._ahead = processes + 1
        context = multiprocessing.get_context("spawn")  # a fork would copy other threads' locks
        self._pool = (
            ProcessPoolExecutor(processes, context, _serve_parent) if processes > 1 else None
        )

    def map(
        self, work: Callable[..., Result], jobs: Iterable[tuple[Kept, tuple[object, ...]]]
    ) -> Iterator[tuple[Kept, Result]]:
        """Yield the first of each pair, in order, with what `work` returns for the second.

        Only those arguments go to a worker. It reads just far enough ahead to keep all busy.
        """
        if self._pool is None:
            yield from ((kept, work(*arguments)) for kept, arguments in jobs)
            return
        running: deque[tuple[Kept, Future[Result]]] = deque()
        try:
            for kept, arguments in jobs:
                running.append((kept, self._pool.submit(work, *arguments)))
                if len(running) > self._ahead:
                    oldest, future = running.popleft()
                    yield oldest, future.result()
            yield from ((kept, future.result()) for kept, future in running)
        except BrokenProcessPool:
            raise StreamtermError(
                "A worker process died, perhaps for want of memory. Feed the same again to go on."
            ) from None

    def close(self) -> None:
        """End the workers, and drop the jobs that have not begun."""
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def _serve_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def outlive() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=outlive, daemon=True).start()
