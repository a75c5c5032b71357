"""What `status` reports."""

import json
import time
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime
from typing import Any, Final

from pydantic import AwareDatetime, BaseModel, ConfigDict

from streamterm.counting import offsets
from streamterm.errors import StreamtermError
from streamterm.publishing.published import read_stamp
from streamterm.settings import Settings
from streamterm.store.protocol import SOURCES, UNDATED, Store, time_of

_SHOWN_OF_A_SOURCE: Final = (
    "name",
    "domain",
    "last_success",
    "last_error",
    "last_error_at",
    "failures",
)


class ScorerRun(BaseModel):
    at: AwareDatetime
    seconds: float
    running: bool
    current: bool


class Status(BaseModel):
    model_config = ConfigDict(frozen=True)

    documents: int
    """Stored now. One that lists several domains counts once."""
    domains: dict[str, int]
    start: AwareDatetime | None
    end: AwareDatetime | None
    duplicates: int = 0
    copies: int = 0
    """Those of `duplicates` that were syndicated copies."""
    rejected: int = 0
    excluded: int = 0
    undated: int = 0
    on_arrival: int = 0
    gaps: int = 0
    lag: int | None = None
    """Records that Kafka has and the store has not. Null without Kafka."""
    kafka_error: str | None = None
    scorer: ScorerRun | None
    sources: list[dict[str, Any]]


def read_status(store: Store, settings: Settings) -> Status:
    index = store.index()
    domains: Counter[str] = Counter()
    for bucket, info in index.items():
        domains[bucket.domain] += info.documents
    hours = {bucket.hour for bucket in index} - {UNDATED}
    stamp = read_stamp(store)
    states = [json.loads(state) for state in store.notes(SOURCES).values()]
    stored = {
        # A domain's reset takes along the first filing of documents that others still have.
        "documents": max([sum(i.documents - i.shared for i in index.values()), *domains.values()]),
        "domains": dict(sorted(domains.items())),
        "start": time_of(min(hours)) if hours else None,
        "end": time_of(max(hours) + 1) if hours else None,
        "scorer": stamp
        and ScorerRun(
            at=datetime.fromtimestamp(stamp.at, UTC),
            seconds=stamp.seconds,
            running=stamp.due > time.time(),
            current=stamp.revision == store.revision(),
        ),
        "sources": [
            {field: state.get(field) for field in _SHOWN_OF_A_SOURCE}
            for state in sorted(states, key=lambda state: state["name"])
        ],
    }
    return Status.model_validate({**store.tallies(), **stored, **_lag(store, settings)})


def _lag(store: Store, settings: Settings) -> dict[str, int | str]:
    if not settings.kafka:
        return {}
    from streamterm.kafka.topics import Topics

    stored, topic = store.offsets(), settings.documents_topic
    try:
        with closing(Topics(settings)) as topics:
            return {"lag": sum(offsets.lags(stored, topic, topics.extent(topic)).values())}
    except StreamtermError as error:
        return {"kafka_error": str(error)}  # the rest is most wanted when Kafka is down
