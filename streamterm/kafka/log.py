"""Reads the documents topics as one member of the consumer group."""

import heapq
import json
import logging
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from operator import attrgetter
from typing import Any, Final, NamedTuple

from kafka import ConsumerRebalanceListener, KafkaConsumer, TopicPartition, errors
from kafka.structs import OffsetAndMetadata

from streamterm.errors import StreamtermError
from streamterm.kafka.clients import WAIT_MS, connect, translate_errors
from streamterm.kafka.compacted import CompactedTopic
from streamterm.kafka.sending import OutgoingRecord, Sender
from streamterm.kafka.topics import Extent, MissingTopic, Topics
from streamterm.kafka.unpacking import POLL_RECORDS, QUOTED_BYTES, Unreadable, adapt_fetcher
from streamterm.models.partitions import Partition
from streamterm.settings import Settings

log = logging.getLogger(__name__)

# Long, because kafka-python throws away a join that completes between two polls.
_POLL_MS: Final = 1000


class Record(NamedTuple):
    """A record is one message of a documents topic, as yet unparsed."""

    partition: Partition
    offset: int
    value: bytes | None
    """The record's body, or None for a tombstone."""
    timestamp: float
    key: bytes | None = None
    headers: Mapping[str, bytes | None] = {}
    """The headers, by their names in lower case."""
    fault: str | None = None
    """Why it could not be read, in which case `value` is only its start."""

    @property
    def where(self) -> str:
        """Return its topic, partition and offset, between colons."""
        return f"{self.partition}:{self.offset}"


class Poll(NamedTuple):
    """A poll is the records that one fetch gave, and where it left each partition."""

    records: list[Record]
    """Each partition's are in order, and the partitions are merged by time."""
    positions: dict[Partition, int]
    """Where each placed partition now is. That may be past its last record: offsets have holes."""


class DocumentLog:
    """This reads the partitions that the group assigns to it, from offsets that the caller gives.

    A partition yields nothing until it is *placed* with `seek`. Kafka's own offsets are never read,
    since the store has the true ones.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._has_warned = False
        with ExitStack() as opened:
            self._topics = opened.enter_context(closing(Topics(settings)))
            for name in settings.documents_topics:
                self._topics.ensure_documents(name)
            self._topics.ensure_rejected()
            self._rejected = opened.enter_context(
                closing(Sender(settings, settings.rejected_topic))
            )
            self._consumer = connect(KafkaConsumer, settings, group_id=settings.group)
            adapt_fetcher(self._consumer)
            opened.callback(self._consumer.close, autocommit=False, timeout_ms=WAIT_MS)
            self._assignment = _Assignment(self._consumer)
            self._consumer.subscribe(settings.documents_topics, listener=self._assignment)
            self.close = opened.pop_all().close

    def extents(self) -> dict[str, Extent]:
        """Return the first and last offsets of each documents topic."""
        return {name: self._topics.extent(name) for name in self._settings.documents_topics}

    def forgotten_end(self) -> str:
        """Return where the topic of forgotten documents ends, or "" if it cannot be read."""
        try:
            return self._topics.extent(self._settings.forgotten_topic).end
        except MissingTopic:
            return ""
        except StreamtermError as error:
            # Kafka refuses access whether or not the topic exists.
            if not isinstance(error.__cause__, errors.AuthorizationError):
                raise
            if not self._has_warned:
                log.warning(
                    "Kafka refused access to %s. Grant it in an ACL before using `forget`, or a "
                    "store that is filled again will have the forgotten documents.",
                    self._settings.forgotten_topic,
                )
            self._has_warned = True
            return ""

    def forgotten(self) -> tuple[str, dict[str, bytes | None]]:
        """Return where the topic of forgotten documents ends, and the marks that it holds."""
        name = self._settings.forgotten_topic
        with closing(CompactedTopic(self._settings, name, publish=False)) as topic:
            marks = topic.last_changes()
            return topic.end, marks

    def without_position(self) -> list[Partition]:
        """Return the assigned partitions that are waiting for a `seek`."""
        return [Partition(*p) for p in self._consumer.assignment() - self._assignment.placed]

    def seek(self, partition: Partition, offset: int) -> None:
        """Place a partition at an offset, so that polls yield its records from there."""
        self._assignment.place(TopicPartition(*partition), offset)

    def drop_positions(self) -> None:
        """Pause every partition until it is placed again."""
        self._assignment.on_partitions_assigned(self._consumer.assignment())

    def poll(self) -> Poll:
        """Fetch records from the placed partitions, waiting up to a second for some."""
        with translate_errors(self._settings):
            try:
                fetched = self._consumer.poll(_POLL_MS, POLL_RECORDS)
                positions = {
                    partition: self._consumer.position(partition, WAIT_MS)
                    for partition in set(self._assignment.placed)
                }
            except (
                errors.OffsetOutOfRangeError,
                errors.LogTruncationError,
                errors.IllegalStateError,  # a partition was taken away just now
            ):
                self.drop_positions()
                return Poll([], {})
        placed = {Partition(*p): at for p, at in positions.items() if p in self._assignment.placed}
        each = ([_record(p, raw) for raw in fetched.get(p, ())] for p in placed)
        return Poll(list(heapq.merge(*each, key=attrgetter("timestamp"))), placed)

    def reject(self, rejected: Sequence[tuple[Record, str]]) -> None:
        """Write records and their reasons to the rejected topic, and return once it has them."""
        self._topics.ensure_rejected()  # the producer would spin on a topic that has been deleted
        refused = self._rejected.send_what_fits([self._rejection(*pair) for pair in rejected])
        self._rejected.send(self._rejection(*rejected[index], quoted=0) for index in refused)

    def acknowledge(self, positions: Mapping[Partition, int]) -> None:
        """Commit group offsets, for the sake of lag tools alone."""
        self._consumer.commit_async(
            {TopicPartition(*p): OffsetAndMetadata(at) for p, at in positions.items()}
        )

    def _rejection(self, record: Record, reason: str, quoted: int = QUOTED_BYTES) -> OutgoingRecord:
        fields = {
            "reason": reason,
            "topic": record.partition.topic,
            "partition": record.partition.number,
            "offset": record.offset,
            "record": (record.value or b"")[:quoted].decode(errors="backslashreplace"),
        }
        return OutgoingRecord(record.where.encode(), json.dumps(fields).encode())


class _Assignment(ConsumerRebalanceListener):  # type: ignore[misc]
    """Tracks the placed partitions. Callbacks run on kafka-python's thread, and must not block."""

    def __init__(self, consumer: Any) -> None:
        self._consumer, self._lock = consumer, threading.Lock()
        self.placed: frozenset[TopicPartition] = frozenset()

    def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        with self._lock:
            self.placed -= set(revoked)

    def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        with self._lock:
            self.placed -= set(assigned)
            for partition in assigned:
                self._consumer.seek(partition, 0)  # a poll fails on a partition with no position
                self._consumer.pause(partition)

    def place(self, partition: TopicPartition, offset: int) -> None:
        with self._lock:
            if partition in self._consumer.assignment():
                self._consumer.seek(partition, offset)
                self._consumer.resume(partition)
                self.placed |= {partition}


def _record(partition: Partition, raw: Any) -> Record:
    return Record(
        partition,
        raw.offset,
        raw.value,
        (raw.timestamp or 0) / 1000,
        raw.key,
        {name.lower(): value for name, value in raw.headers or ()},
        raw.value.reason if isinstance(raw.value, Unreadable) else None,
    )
