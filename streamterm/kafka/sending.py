"""Writing records, and knowing that they arrived."""

from collections.abc import Iterable
from typing import Final, NamedTuple

from kafka import KafkaProducer

from streamterm.kafka.clients import WAIT_MS, connect, translated
from streamterm.settings import Settings

DOMAIN_HEADER: Final = "domain"
CANONICAL_HEADER: Final = "streamterm"
"""Marks a record that `feed` wrote, whose fields need no mapping or cleaning."""


class Message(NamedTuple):
    key: bytes | None
    value: bytes | None
    headers: tuple[tuple[str, bytes], ...] = ()


class Sender:
    def __init__(self, settings: Settings, topic: str, compression: str | None = None) -> None:
        self._settings, self._topic = settings, topic
        self._producer = connect(
            KafkaProducer,
            settings,
            compression_type=compression,
            max_block_ms=WAIT_MS,
            request_timeout_ms=WAIT_MS,
            delivery_timeout_ms=3 * WAIT_MS,
        )

    def send(self, messages: Iterable[Message]) -> None:
        """Returns once the broker has them all."""
        with translated(self._settings):
            sent = [
                self._producer.send(self._topic, value, key, list(headers))
                for key, value, headers in messages
            ]
            self._producer.flush()
            for future in sent:
                future.get()  # a flush waits, but does not promise delivery

    def close(self) -> None:
        self._producer.close(timeout=1)
