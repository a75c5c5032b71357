"""Counting documents straight into the store, with no Kafka.

Workers clean and count. This process decides what is new, batch after batch, so the counters do
not depend on the number of workers.
"""

import logging
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, islice
from typing import Any, Final, NamedTuple

from streamterm.counting.batches import Arrival, Draft, Plan, count_parts, plan_batch
from streamterm.counting.chunks import Chunk
from streamterm.counting.committer import TOO_MANY_DOMAINS, Counting, analyzer_for
from streamterm.counting.workers import Workers
from streamterm.dedup.fingerprints import Cleaned
from streamterm.models.documents import Document
from streamterm.store.protocol import Outcome

log = logging.getLogger(__name__)

FEW_CHUNKS: Final = 5
"""Fewer are counted sooner than workers could start."""


class _Pending(NamedTuple):
    arrivals: list[Arrival]
    tallies: Counter[str]
    plan: Plan
    fingerprints: dict[bytes, bytes]


def add_chunks(chunks: Iterable[Chunk], counting: Counting, processes: int = 1) -> Counter[str]:
    """Commit each chunk, and return the tallies of all."""
    if processes > 1:
        rest = iter(chunks)
        first = list(islice(rest, FEW_CHUNKS))
        chunks, processes = chain(first, rest), processes if len(first) == FEW_CHUNKS else 1
    pending: deque[_Pending] = deque()
    total: Counter[str] = Counter()
    with closing(Workers(processes)) as workers:
        cleaned = workers.map(_clean, (_sift(chunk, counting) for chunk in chunks))
        planned = _plan(cleaned, counting, pending)
        for batch, parts in workers.map(partial(_count, counting.recipe), planned):
            if counting.commit(batch.plan, parts, {}) == Outcome.COMMITTED:
                total += batch.plan.tallies
            else:  # another writer had some of it first
                total += counting.count(batch.arrivals, batch.tallies, {}) or Counter()
            pending.popleft()
    return total


def _sift(chunk: Chunk, counting: Counting) -> tuple[Counter[str], list[Document]]:
    documents = [record for record in chunk if isinstance(record, Document)]
    wanted = [document for document in documents if not counting.excludes(document)]
    rejected, excluded = len(chunk) - len(documents), len(documents) - len(wanted)
    return +Counter(rejected=rejected, excluded=excluded), wanted


def _plan(
    chunks: Iterable[tuple[Counter[str], list[Cleaned]]],
    counting: Counting,
    pending: deque[_Pending],
) -> Iterator[tuple[_Pending, list[Draft]]]:
    """Plan each batch as if those still pending were stored, as they will be before it is."""

    def lookup(keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found = counting.store.lookup(keys)
        for earlier in pending:
            found.update(
                (key, earlier.fingerprints[key]) for key in earlier.fingerprints.keys() & keys
            )
        return found

    for tallies, documents in chunks:
        admit = counting.admitter(bucket.domain for p in pending for bucket in p.plan.filings)
        arrivals = [Arrival(one, counting.clock()) for one in documents if admit(one.document)]
        if refused := len(documents) - len(arrivals):
            log.error("Rejected %d documents: %s.", refused, TOO_MANY_DOMAINS)
            tallies["rejected"] += refused
        plan = plan_batch(arrivals, lookup, tallies)
        pending.append(_Pending(arrivals, tallies, plan, plan.fingerprints()))
        yield pending[-1], plan.drafts()


def _clean(documents: list[Document]) -> list[Cleaned]:
    return list(map(Cleaned.of, documents))


def _count(recipe: tuple[Any, ...], drafts: list[Draft]) -> list[bytes]:
    return count_parts(drafts, analyzer_for(*recipe)) if drafts else []
