"""Reads a compacted topic as the state that it holds: the lists, or the forgotten documents."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from typing import Final

from kafka import KafkaConsumer, TopicPartition, errors

from streamterm.kafka.clients import WAIT_MS, connect, translate_errors
from streamterm.kafka.sending import OutgoingRecord, Sender
from streamterm.kafka.topics import MissingTopic, Topics
from streamterm.kafka.unpacking import POLL_RECORDS, adapt_fetcher
from streamterm.settings import Settings

_POLL_MS: Final = 200


class CompactedTopic:
    """This reads and writes the last value of each key, in a topic that is created if missing.

    Each read fetches only what has come since the last.
    """

    def __init__(self, settings: Settings, name: str, *, publish: bool) -> None:
        self._settings, self._name = settings, name
        self._publishes = publish
        self._last: dict[str, bytes | None] = {}
        self.end = ""
        """A name for where the topic ended, when it was last read."""
        self._reading: tuple[str, int] | None = None
        with ExitStack() as opened:
            self._topics = opened.enter_context(closing(Topics(settings)))
            self._topics.ensure_compacted(name)
            self._consumer = connect(KafkaConsumer, settings, fetch_max_wait_ms=_POLL_MS)
            adapt_fetcher(self._consumer)
            opened.callback(self._consumer.close, autocommit=False, timeout_ms=WAIT_MS)
            if publish:
                self._sender = opened.enter_context(closing(Sender(settings, self._name)))
            self.close = opened.pop_all().close

    def last_records(self) -> dict[str, bytes]:
        """Return each key's value, as of a moment during this call."""
        return {key: value for key, value in self.last_changes().items() if value}

    def last_changes(self) -> dict[str, bytes | None]:
        """Return each key's value, which is None if it was last deleted."""
        with translate_errors(self._settings):
            while not self._has_caught_up():
                try:
                    fetched = self._consumer.poll(_POLL_MS, POLL_RECORDS)
                except (errors.OffsetOutOfRangeError, errors.LogTruncationError):
                    self._reading = None
                    continue
                for record in (record for records in fetched.values() for record in records):
                    key = (record.key or b"").decode(errors="replace")
                    self._last[key] = record.value
        return {key: value for key, value in self._last.items() if key}

    def send(self, values: Mapping[str, bytes | None]) -> None:
        """Set each key's value, or with None delete it."""
        self._sender.send(OutgoingRecord(key.encode(), value) for key, value in values.items())

    def _has_caught_up(self) -> bool:
        try:
            topic_id, starts, ends = extent = self._topics.extent(self._name)
        except MissingTopic:
            if self._publishes:
                self._topics.ensure_compacted(self._name)
            raise
        self.end = extent.end
        partitions = {number: TopicPartition(self._name, number) for number in ends}
        if self._reading != (topic_id, len(ends)):
            self._last.clear()
            self._consumer.assign(list(partitions.values()))
            for number, partition in partitions.items():
                self._consumer.seek(partition, starts[number])
            self._reading = topic_id, len(ends)
        return all(
            self._consumer.position(partition, WAIT_MS) >= ends[number]
            for number, partition in partitions.items()
        )
