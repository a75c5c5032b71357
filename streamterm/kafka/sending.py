"""Writes records to Kafka, and waits until they have arrived."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Final, NamedTuple

from kafka import KafkaProducer, errors

from streamterm.errors import StreamtermError
from streamterm.kafka.clients import MAX_MESSAGE_BYTES, WAIT_MS, connect, translate_errors
from streamterm.settings import Settings

DOMAIN_HEADER: Final = "domain"
CANONICAL_HEADER: Final = "streamterm"
"""Marks a record that `feed` wrote, whose fields need no mapping or cleaning."""

_TOO_LARGE: Final = (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError)


class OutgoingRecord(NamedTuple):
    """This is one record to be sent. A value of None is a tombstone."""

    key: bytes | None
    value: bytes | None
    headers: tuple[tuple[str, bytes], ...] = ()


class Sender:
    """This is a producer for one topic, which finds out which records the broker refuses."""

    def __init__(self, settings: Settings, topic: str, compression: str | None = None) -> None:
        self._settings, self._topic, self._compression = settings, topic, compression
        self._producer = self._connect()
        self.too_large = (
            f"larger than the topic {topic} allows. "
            f"Raise its max.message.bytes to {MAX_MESSAGE_BYTES}."
        )

    def send(self, records: Iterable[OutgoingRecord]) -> None:
        """Return once the broker has all the records."""
        if self.send_what_fits(list(records)):
            raise StreamtermError(f"A record is {self.too_large}")

    def send_what_fits(self, records: Sequence[OutgoingRecord]) -> list[int]:
        """Send the records and wait for them. Return the indexes of those that are too large."""
        with translate_errors(self._settings):
            return self._refused(records, range(len(records)))

    def close(self) -> None:
        """Close the producer's connections."""
        self._producer.close(timeout=1)

    def _refused(self, records: Sequence[OutgoingRecord], indexes: Sequence[int]) -> list[int]:
        """Return the indexes that are too large, by bisection: one refusal fails all that wait."""
        failures = self._attempt({index: records[index] for index in indexes})
        if not (failed := sorted(failures)):
            return []
        if not any(isinstance(error, _TOO_LARGE) for error in failures.values()):
            raise failures[failed[0]]
        broken, self._producer = self._producer, self._connect()
        broken.close(timeout=1)
        if len(indexes) == 1:
            return failed
        half = len(failed) // 2
        return self._refused(records, failed[:half]) + self._refused(records, failed[half:])

    def _attempt(self, records: Mapping[int, OutgoingRecord]) -> dict[int, Exception]:
        """Send the records once, and return the error of each that failed."""
        futures, failures = {}, dict[int, Exception]()
        for index, (key, value, headers) in records.items():
            try:
                futures[index] = self._producer.send(self._topic, value, key, list(headers))
            except _TOO_LARGE as error:
                failures[index] = error
        # No flush, which fails if kafka-python splits a refused batch meanwhile.
        for index, future in futures.items():
            try:
                future.get()
            except errors.KafkaError as error:
                failures[index] = error
        return failures

    def _connect(self) -> Any:
        return connect(
            KafkaProducer,
            self._settings,
            compression_type=self._compression,
            # Splitting a batch reuses sequence numbers, which a later batch in flight may have.
            max_in_flight_requests_per_connection=1,
            max_block_ms=WAIT_MS,
            request_timeout_ms=WAIT_MS,
            delivery_timeout_ms=3 * WAIT_MS,
        )
