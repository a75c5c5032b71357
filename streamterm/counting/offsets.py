"""Reads and writes a partition's stored offset, which carries the id of its topic."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Final

from streamterm.models.partitions import Partition
from streamterm.store.protocol import Move, Store

if TYPE_CHECKING:
    from streamterm.kafka.topics import Extent

_TOPICS: Final = "topics"
"""The kind of note that names the main topic."""


def mark(extent: "Extent", offset: int) -> str:
    """Return an offset as the store keeps it, together with the id of its topic."""
    return f"{offset}@{extent.topic_id}"


def resume_at(stored: str | None, extent: "Extent", partition: int) -> tuple[int, str | None]:
    """Return where to read from, and any reason why that is not the stored offset."""
    start = extent.starts[partition]
    if stored is None:
        return start, None
    offset, _, topic_id = stored.partition("@")
    if topic_id and extent.topic_id not in ("", topic_id):  # before 2.8, Kafka has no ids
        return start, "the topic was created again"
    if int(offset) < start:
        return start, f"Kafka deleted offsets {offset} to {start - 1} before they were counted"
    if int(offset) > extent.ends[partition]:
        return start, f"the log now ends before offset {offset}"
    return int(offset), None


def lags(stored: Mapping[str, str], extents: Mapping[str, "Extent"]) -> dict[Partition, int]:
    """Return each partition's lag. Read `stored` first, or it may seem to be past a log's end."""
    return {
        p: extent.ends[p.number] - resume_at(stored.get(str(p)), extent, p.number)[0]
        for p, extent in _partitions(extents)
    }


def to_start(stored: Mapping[str, str], extents: Mapping[str, "Extent"]) -> dict[str, Move]:
    """Return the moves that take each stored offset of the topics back to its log's start."""
    return {
        str(p): Move(stored[str(p)], mark(extent, extent.starts[p.number]))
        for p, extent in _partitions(extents)
        if str(p) in stored
    }


def main_topic(store: Store, stored: Mapping[str, str], topics: Sequence[str]) -> str:
    """Return the topic whose ids have no scope, as those of a store's only topic have none.

    It is noted once there are several, so that their order in the settings may change.
    """
    if note := store.notes(_TOPICS, ["main"]).get("main"):
        return note.decode()
    counted = {name.rpartition(":")[0] for name in stored}
    main = next((name for name in topics if name in counted), topics[0])
    if len(topics) > 1:
        store.put_notes(_TOPICS, {"main": main.encode()})
    return main


def _partitions(extents: Mapping[str, "Extent"]) -> list[tuple[Partition, "Extent"]]:
    return [(Partition(name, n), extent) for name, extent in extents.items() for n in extent.ends]
