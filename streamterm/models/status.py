"""Defines what `status` reports."""

from typing import Any

from pydantic import AwareDatetime, BaseModel, ConfigDict


class ScorerRun(BaseModel):
    """This describes the scorer's last run."""

    at: AwareDatetime
    seconds: float
    running: bool
    current: bool


class LatestRejection(BaseModel):
    """This is the last record that was rejected for some reason."""

    at: AwareDatetime
    where: str
    """Such as `news.jsonl:12`, or a topic, partition and offset, as in `news:0:12`."""
    reason: str


class Status(BaseModel):
    """A status says what a store holds, and what became of the records that it does not."""

    model_config = ConfigDict(frozen=True)

    documents: int
    """Stored now. One that lists several domains counts once."""
    domains: dict[str, int]
    start: AwareDatetime | None
    end: AwareDatetime | None
    strays: int = 0
    """Documents that lie days after `end`. They are too few to move it."""
    migrated_until: AwareDatetime | None = None
    """The end of the newest hour whose documents were not kept, since format 1 counted them."""
    duplicates: int = 0
    copies: int = 0
    """Those of `duplicates` that were syndicated copies."""
    changed: int = 0
    """Those of `duplicates` that were a known document with other text."""
    rejected: int = 0
    excluded: int = 0
    forgotten: int = 0
    """Records that were kept out because `forget` had removed them."""
    other_language: int = 0
    """Records that were not counted for their language when they came."""
    uncounted: dict[str, int] = {}
    """Those of `documents` that are stored and searched but not counted, by their language."""
    undated: int = 0
    on_arrival: int = 0
    gaps: int = 0
    tombstones: int = 0
    """Records that were skipped since they have no value, or tell of a change that has no text."""
    rejections: list[LatestRejection] = []
    """The latest few reasons, newest first."""
    lag: int | None = None
    """Records that Kafka has and the store has not. Null without Kafka."""
    kafka_error: str | None = None
    scorer: ScorerRun | None
    sources: list[dict[str, Any]]
