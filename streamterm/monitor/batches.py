"""Documents to one atomic commit."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Final, NamedTuple

from xxhash import xxh32_intdigest

from streamterm.counts import COUNTS, ECHOES, Evidence, Part, encode, sample
from streamterm.documents import Document
from streamterm.monitor.repeats import Filing, Lookup, Memory, file_documents
from streamterm.store.protocol import UNDATED, Addition, Batch, Bucket
from streamterm.text import Analyzer, Text

EXCERPT_BYTES: Final = 720
TITLE_CHARACTERS: Final = 200


class Arrival(NamedTuple):
    document: Document
    time: datetime
    """The Kafka record's timestamp, or the clock."""


def build_batch(arrivals: Sequence[Arrival], analyzer: Analyzer, lookup: Lookup) -> Batch:
    """Count what is new, both to the batch and to the store."""
    memory = Memory(lookup)
    filed = file_documents([arrival.document for arrival in arrivals], memory)
    tallies: Counter[str] = Counter()
    buckets: defaultdict[Bucket, list[Filing]] = defaultdict(list)
    shared: Counter[Bucket] = Counter()
    for arrival, filings in zip(arrivals, filed, strict=True):
        hour, placing = _place(arrival)
        for filing in filings:
            buckets[Bucket(filing.domain, hour)].append(filing)
        counted = [filing for filing in filings if not filing.is_copy]
        shared.update(Bucket(filing.domain, hour) for filing in counted[1:])
        if counted:
            tallies.update(placing)
        else:
            tallies.update(["duplicates", "copies"] if filings else ["duplicates"])
    additions = [
        Addition(
            bucket,
            part,
            documents=sum(not filing.is_copy for filing in filings),
            shared=shared[bucket],
            fingerprints={key: v for filing in filings for key, v in filing.fingerprints.items()},
        )
        for (bucket, filings), part in zip(
            buckets.items(), _parts(list(buckets.values()), analyzer), strict=True
        )
    ]
    return Batch(additions, memory.relied_on, tallies)


def _place(arrival: Arrival) -> tuple[int, list[str]]:
    """The hour in which the document counts, and a tally if that is not by its own time."""
    time = arrival.document.time
    if time == "undated":
        return UNDATED, ["undated"]
    if time is None or time > arrival.time or _hour(time) == UNDATED:
        return _hour(arrival.time), ["on_arrival"]
    return _hour(time), []


def _hour(time: datetime) -> int:
    return int(time.timestamp() // 3600)


def _parts(groups: list[list[Filing]], analyzer: Analyzer) -> list[bytes]:
    """One part for each group."""
    tables = [
        (number, name, members)
        for number, filings in enumerate(groups)
        for name, members in [
            (COUNTS, filings),
            (ECHOES, [f for f in filings if f.is_echo and not f.is_copy]),
        ]
        if members
    ]
    counted = analyzer.count([[_text(filing) for filing in members] for _, _, members in tables])
    parts = [Part({}, sample(_evidence(f) for f in filings if not f.is_copy)) for filings in groups]
    for (number, name, _), table in zip(tables, counted, strict=True):
        parts[number].tables[name] = table
    return [encode(part) for part in parts]


def _text(filing: Filing) -> Text:
    lines = filing.lines if filing.is_copy else filing.fresh_lines
    return Text(filing.title, "\n".join(lines), filing.is_copy)


def _evidence(filing: Filing) -> Evidence:
    document = filing.document
    opening = "\n".join(filing.fresh_lines)[:EXCERPT_BYTES].encode()[:EXCERPT_BYTES]
    return Evidence(
        xxh32_intdigest(document.identity.encode()),
        filing.title[:TITLE_CHARACTERS],
        opening.decode(errors="ignore"),
        document.url,
        document.source,
        int(document.time.timestamp()) if isinstance(document.time, datetime) else None,
    )
