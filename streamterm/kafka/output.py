"""The output topic, read as the state that it holds."""

from contextlib import ExitStack, closing
from typing import Final

from kafka import KafkaConsumer, TopicPartition, errors

from streamterm.kafka.clients import WAIT_MS, connect, translated
from streamterm.kafka.sending import Message, Sender
from streamterm.kafka.topics import MissingTopic, Topics
from streamterm.settings import Settings

_POLL_MS: Final = 200


class TermsTopic:
    def __init__(self, settings: Settings, *, publish: bool) -> None:
        self._settings, self._name = settings, settings.terms_topic
        self._publishes = publish
        self._last: dict[str, bytes] = {}
        self._reading: tuple[str, int] | None = None
        with ExitStack() as opened:
            self._topics = opened.enter_context(closing(Topics(settings)))
            self._topics.ensure_terms()
            self._consumer = connect(KafkaConsumer, settings, fetch_max_wait_ms=_POLL_MS)
            opened.callback(self._consumer.close, autocommit=False, timeout_ms=WAIT_MS)
            if publish:
                self._sender = opened.enter_context(closing(Sender(settings, self._name)))
            self.close = opened.pop_all().close

    def last_records(self) -> dict[str, bytes]:
        """Each domain's, as of a moment during this call."""
        with translated(self._settings):
            while not self._has_caught_up():
                try:
                    fetched = self._consumer.poll(_POLL_MS)
                except (errors.OffsetOutOfRangeError, errors.LogTruncationError):
                    self._reading = None
                    continue
                for record in (record for records in fetched.values() for record in records):
                    domain = (record.key or b"").decode(errors="replace")
                    self._last[domain] = record.value
        return {domain: value for domain, value in self._last.items() if domain and value}

    def send(self, updates: dict[str, bytes]) -> None:
        self._sender.send(Message(domain.encode(), value) for domain, value in updates.items())

    def _has_caught_up(self) -> bool:
        try:
            topic_id, starts, ends = self._topics.extent(self._name)
        except MissingTopic:
            if self._publishes:
                self._topics.ensure_terms()  # nothing is lost: the lists are published again
            raise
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
