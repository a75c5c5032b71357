"""Documents to one atomic commit."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from xxhash import xxh3_128_digest

from streamterm.counts import Evidence, Part, encode, sample
from streamterm.documents import Document
from streamterm.store.protocol import UNDATED, Addition, Batch, Bucket
from streamterm.text import Analyzer, Text
from streamterm.text.clean import normalize

EXCERPT_BYTES = 720


class Arrival(NamedTuple):
    document: Document
    time: datetime
    """The Kafka record's timestamp, or the clock."""


def build_batch(
    arrivals: Sequence[Arrival],
    analyzer: Analyzer,
    lookup: Callable[[Sequence[bytes]], dict[bytes, bytes]],
) -> Batch:
    """Count the documents that are new, both to the batch and to the store."""
    stored = lookup([_identity(a.document, d) for a in arrivals for d in a.document.domains])
    seen = set(stored)
    tallies: Counter[str] = Counter()
    filed: defaultdict[Bucket, list[tuple[Document, bool]]] = defaultdict(list)
    for arrival in arrivals:
        document = arrival.document
        domains = [d for d in document.domains if _identity(document, d) not in seen]
        time, tally = _placing(arrival)
        if tally := tally if domains else "duplicates":
            tallies[tally] += 1
        for position, domain in enumerate(domains):
            seen.add(_identity(document, domain))
            hour = int(time.timestamp() // 3600) if time else UNDATED
            filed[Bucket(domain, hour)].append((document, position > 0))
    tables = analyzer.count(
        [
            Text(normalize(document.title), normalize(document.text), number)
            for number, documents in enumerate(filed.values())
            for document, _ in documents
        ]
    )
    additions = [
        Addition(
            bucket,
            encode(Part({"counts": table}, sample(_evidence(d) for d, _ in documents))),
            len(documents),
            sum(shared for _, shared in documents),
            {_identity(d, bucket.domain): b"" for d, _ in documents},
        )
        for (bucket, documents), table in zip(filed.items(), tables, strict=True)
    ]
    return Batch(additions, list(stored), tallies)


def _identity(document: Document, domain: str) -> bytes:
    return xxh3_128_digest(f"{domain}\0{document.identity}".encode())


def _placing(arrival: Arrival) -> tuple[datetime | None, str | None]:
    """When the document counts, and the tally to raise if that is not its own time."""
    time = arrival.document.time
    if time == "undated":
        return None, "undated"
    if time is None or time > arrival.time or abs(time.timestamp()) < timedelta(days=1).seconds:
        return arrival.time, "on_arrival"
    return time, None


def _evidence(document: Document) -> Evidence:
    return Evidence(
        int.from_bytes(xxh3_128_digest(document.identity.encode())[:4]),
        document.title,
        document.text.encode()[:EXCERPT_BYTES].decode(errors="ignore"),
        document.url,
        document.source,
        int(document.time.timestamp()) if isinstance(document.time, datetime) else None,
    )
