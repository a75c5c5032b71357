"""Plans one atomic commit: which of a batch's documents are new, and where each belongs."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from streamterm.counting.building import Texts, is_counted
from streamterm.dedup.decisions import deduplicate
from streamterm.dedup.features import Features
from streamterm.dedup.fingerprints import Fingerprints
from streamterm.dedup.lines import text_to_count
from streamterm.models.documents import Document
from streamterm.models.languages import UNCOUNTED
from streamterm.models.parts import DAY, HOUR, UNDATED
from streamterm.models.rules import Rules
from streamterm.store.document_blobs import Role, StoredDocument


class Arrival(NamedTuple):
    """A document, cleaned, with the time at which it counts."""

    features: Features
    time: int
    placing: str | None
    """The tally that says why this is not the document's own time, if it is not."""
    arrived_at: float
    """Its Kafka record's timestamp, or else the clock's time."""

    @classmethod
    def of(cls, document: Document, arrived_at: float) -> Self:
        """Clean a document, and decide at which time it counts."""
        features, time = Features.of(document), document.time
        if time == "undated":
            return cls(features, UNDATED, "undated", arrived_at)
        if time is None or (seconds := time.timestamp()) > arrived_at or seconds // DAY == UNDATED:
            return cls(features, int(arrived_at), "on_arrival", arrived_at)
        return cls(features, int(seconds // 1), None, arrived_at)


@dataclass(frozen=True)
class BatchPlan:
    """A batch before its words are counted."""

    epoch: str
    parts: list[list[StoredDocument]]
    texts: list[Texts]
    """For each of `parts`."""
    fingerprints: Fingerprints
    tallies: Counter[str]


def plan_batch(
    arrivals: Sequence[Arrival],
    fingerprints: Fingerprints,
    tallies: Counter[str],
    epoch: str,
    rules: Rules,
) -> tuple[BatchPlan, list[StoredDocument]]:
    """Find what is new, both to the batch and to the store. Also returns that in its order."""
    tallies, in_order = tallies.copy(), []
    buckets, texts = defaultdict(list), defaultdict(list)
    kinds: list[str | None] = []
    outcomes = deduplicate([arrival[:2] for arrival in arrivals], fingerprints, rules)
    for (features, time, placing, *_), by_domain in zip(arrivals, outcomes, strict=True):
        cleaned, kind, is_new = (features.title, features.lines), None, False
        is_wanted = is_counted(rules, features.language)
        for outcome in by_domain:
            if isinstance(outcome, StoredDocument):
                if not is_wanted:
                    outcome.role |= Role.UNCOUNTED
                bucket, text = (outcome.domain, time // HOUR), text_to_count(outcome, cleaned)
                buckets[bucket].append(outcome)
                texts[bucket].append(text)
                in_order.append(outcome)
                kind, is_new = "copies", is_new or not text.is_copy
            elif outcome == "changed":
                kind = kind or outcome
        if not is_new:
            kinds += "duplicates", kind
        elif is_wanted:
            kinds += "documents", placing
        else:
            kinds += "other_language", UNCOUNTED + features.language
    tallies.update(filter(None, kinds))
    gathered = [Texts.of(stored, texts[bucket]) for bucket, stored in buckets.items()]
    return BatchPlan(epoch, list(buckets.values()), gathered, fingerprints, tallies), in_order
