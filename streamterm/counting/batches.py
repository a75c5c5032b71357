"""Documents to one atomic commit: plan what is new, count it into parts, put the two together."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Final, NamedTuple

from xxhash import xxh32_intdigest

from streamterm.analysis.analyzer import Analyzer, Text
from streamterm.dedup.fingerprints import Cleaned, Filing, Lookup, Memory
from streamterm.dedup.lines import file_documents
from streamterm.store.parts import COUNTS, ECHOES, Evidence, Part, encode, new_compressor, sample
from streamterm.store.protocol import UNDATED, Addition, Batch, Bucket

EXCERPT_BYTES: Final = 720
TITLE_CHARACTERS: Final = 200


class Arrival(NamedTuple):
    cleaned: Cleaned
    timestamp: float
    """The Kafka record's, or the clock's."""


class Draft(NamedTuple):
    """All that one part is made from."""

    texts: tuple[Text, ...]
    echoes: tuple[Text, ...]
    evidence: tuple[Evidence, ...]


@dataclass(frozen=True)
class Plan:
    """A batch before its words are counted."""

    filings: dict[Bucket, list[Filing]]
    shared: Counter[Bucket]
    relied_on: list[bytes]
    tallies: Counter[str]

    def drafts(self) -> list[Draft]:
        return list(map(_draft, self.filings.values()))

    def fingerprints(self) -> dict[bytes, bytes]:
        return _fingerprints([filing for some in self.filings.values() for filing in some])

    def batch(self, parts: Sequence[bytes]) -> Batch:
        additions = [
            Addition(
                bucket,
                part,
                documents=sum(not filing.is_copy for filing in filings),
                shared=self.shared[bucket],
                fingerprints=_fingerprints(filings),
            )
            for (bucket, filings), part in zip(self.filings.items(), parts, strict=True)
        ]
        return Batch(additions, self.relied_on, self.tallies)


def plan_batch(arrivals: Sequence[Arrival], lookup: Lookup, tallies: Counter[str]) -> Plan:
    """Find what is new, both to the batch and to the store."""
    memory, tallies = Memory(lookup), tallies.copy()
    filed = file_documents([arrival.cleaned for arrival in arrivals], memory)
    buckets: defaultdict[Bucket, list[Filing]] = defaultdict(list)
    shared: Counter[Bucket] = Counter()
    for arrival, filings in zip(arrivals, filed, strict=True):
        hour, placing = _place(arrival)
        for filing in filings:
            buckets[Bucket(filing.domain, hour)].append(filing)
        counted = [filing for filing in filings if not filing.is_copy]
        first = arrival.cleaned.document.domains[0]
        shared.update(Bucket(filing.domain, hour) for filing in counted if filing.domain != first)
        if counted:
            tallies.update(["documents", *placing])
        else:
            tallies.update(["duplicates", "copies"] if filings else ["duplicates"])
    return Plan(buckets, shared, memory.relied_on, tallies)


def count_parts(drafts: Sequence[Draft], analyzer: Analyzer) -> list[bytes]:
    # Lazily, so that only a few tables are in memory at once.
    tables = analyzer.count([texts for draft in drafts for texts in draft[:2] if texts])
    compressor, parts = new_compressor(), []
    for draft in drafts:
        named = {name: next(tables) for name in [COUNTS, ECHOES][: 1 + bool(draft.echoes)]}
        parts.append(encode(Part(named, list(draft.evidence)), compressor))
    return parts


def _place(arrival: Arrival) -> tuple[int, list[str]]:
    """The hour in which the document counts, and a tally if that is not by its own time."""
    time = arrival.cleaned.document.time
    if time == "undated":
        return UNDATED, ["undated"]
    if time is None or time.timestamp() > arrival.timestamp or time.timestamp() // 3600 == UNDATED:
        return int(arrival.timestamp // 3600), ["on_arrival"]
    return int(time.timestamp() // 3600), []


def _fingerprints(filings: list[Filing]) -> dict[bytes, bytes]:
    return {key: value for filing in filings for key, value in filing.fingerprints.items()}


def _draft(filings: list[Filing]) -> Draft:
    texts = [_text(filing) for filing in filings]
    return Draft(
        tuple(texts),
        tuple(t for t, f in zip(texts, filings, strict=True) if f.is_echo and not f.is_copy),
        tuple(sample(_evidence(filing) for filing in filings if not filing.is_copy)),
    )


def _text(filing: Filing) -> Text:
    lines = filing.cleaned.lines if filing.is_copy else filing.fresh_lines
    return Text(filing.fresh_title, "\n".join(lines), filing.is_copy)


def _evidence(filing: Filing) -> Evidence:
    document = filing.cleaned.document
    opening = "\n".join(filing.fresh_lines)[:EXCERPT_BYTES].encode()[:EXCERPT_BYTES]
    return Evidence(
        xxh32_intdigest(document.identity.encode()),
        int(document.time.timestamp()) if isinstance(document.time, datetime) else None,
        filing.cleaned.title[:TITLE_CHARACTERS],
        opening.decode(errors="ignore"),
        document.url or "",
        document.source or "",
    )
