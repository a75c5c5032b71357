"""How a partition's offset is written in the store: with the id of the topic that it is in."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from streamterm.kafka.topics import Extent


def name_of(topic: str, partition: int) -> str:
    return f"{topic}:{partition}"


def mark(extent: "Extent", offset: int) -> str:
    return f"{offset}@{extent.topic_id}"


def resume_at(stored: str | None, extent: "Extent", partition: int) -> tuple[int, str | None]:
    """Where to read from, and why that is not the stored offset, if there is one."""
    start = extent.starts[partition]
    if stored is None:
        return start, None
    offset, _, topic_id = stored.partition("@")
    if topic_id != extent.topic_id:
        return start, "the topic was created again"
    if int(offset) < start:
        return start, f"Kafka deleted offsets {offset} to {start - 1} before they were counted"
    if int(offset) > extent.ends[partition]:
        return start, f"the log now ends before offset {offset}"
    return int(offset), None


def lags(stored: Mapping[str, str], topic: str, extent: "Extent") -> dict[int, int]:
    """`stored` must have been read before `extent`, or it may seem to be past the log's end."""
    return {
        partition: end - resume_at(stored.get(name_of(topic, partition)), extent, partition)[0]
        for partition, end in extent.ends.items()
    }
