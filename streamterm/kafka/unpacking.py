"""Makes a consumer read its partitions side by side, and in bounded memory.

kafka-python unpacks a batch whole, limits a poll only by its number of records, and reads all that
it has fetched of one partition before the next. It has no option for any of these, so this replaces
some parts of one consumer's fetcher. That is why pyproject.toml holds it to one minor version, and
why tests/kafka/test_unpacking.py fails when the source of any of those parts changes.
"""

import gzip
import io
from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO, Any, Final

import lz4.frame
import zstandard
from kafka.codec import snappy_decode
from kafka.consumer.fetcher import Fetcher
from kafka.errors import CorruptRecordError
from kafka.record.default_records import DefaultRecord, DefaultRecordBatch
from kafka.record.util import decode_varint

from streamterm.limits import MAX_RECORD_BYTES, MB

MAX_UNPACKED_BYTES: Final = MAX_RECORD_BYTES + MB
"""The largest record that is unpacked, with its key and headers."""
POLL_RECORDS: Final = 1000
POLL_BYTES: Final = 3 * MB // 2
"""A poll ends with the record that takes it to either limit."""
QUOTED_BYTES: Final = 100_000
"""The bytes of a bad record that are kept to be quoted. The whole stays in its topic."""

_PLACE_BYTES: Final = POLL_BYTES // POLL_RECORDS
"""A poll has POLL_RECORDS places of this size, and a larger record uses up several."""
_TURN: Final = 25
"""The number of places that a partition fills before another may have its turn."""
_OPEN_PARTITIONS: Final = 16
"""The most partitions that take turns at once, because each holds a half-unpacked batch."""
_CODECS: Final[dict[int, Callable[[bytes], Any]]] = {
    DefaultRecordBatch.CODEC_NONE: io.BytesIO,
    DefaultRecordBatch.CODEC_GZIP: lambda data: gzip.open(io.BytesIO(data)),  # noqa: SIM115
    # Snappy cannot be read in pieces, but neither can it unpack to more than 22 times its size.
    DefaultRecordBatch.CODEC_SNAPPY: lambda data: io.BytesIO(snappy_decode(data)),
    DefaultRecordBatch.CODEC_LZ4: lambda data: lz4.frame.open(io.BytesIO(data)),
    DefaultRecordBatch.CODEC_ZSTD: lambda data: io.BufferedReader(
        zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True)
    ),
}


class Unreadable(bytes):
    """This is given in place of a record's value, if the record could not be read."""

    reason: str


def adapt_fetcher(consumer: Any) -> None:
    """Make a consumer unpack one record at a time, and fill each poll with the oldest ones.

    In a backlog, an hour's documents then come in one poll, and are stored as one part. Otherwise
    there would be a part for each partition.
    """
    fetcher = consumer._fetcher
    append, parse = fetcher._append, fetcher._parse_fetched_data
    waiting = fetcher._completed_fetches

    def take_turn(drained: Any, part: Any, room: int, update_offsets: bool) -> int:
        before = part.bytes_read
        taken = append(drained, part, min(room, _TURN), update_offsets)
        if part:  # it has more, and waits behind those that are older or have not begun
            others = list(waiting)[: _OPEN_PARTITIONS - 1]
            waiting.insert(sum(getattr(other, "time", 0) <= part.time for other in others), part)
            fetcher._next_partition_records = None
        return int(max(taken, (part.bytes_read - before) // _PLACE_BYTES))

    def begin_or_resume(fetched: Any) -> Any:
        return fetched if isinstance(fetched, _PartitionRecords) else parse(fetched)

    fetcher.PartitionRecords, fetcher._append = _PartitionRecords, take_turn
    fetcher._parse_fetched_data = begin_or_resume


class _PartitionRecords(Fetcher.PartitionRecords):  # type: ignore[misc]
    time = 0
    """The timestamp of the last record that was taken."""

    @property
    def fetched_offset(self) -> int:
        """Return the next offset, which the fetcher asks of all that wait in its queue."""
        return int(self.next_fetch_offset)

    def _unpack_records(self, partition: Any, batches: Any, *deserializers: Any) -> Any:
        return super()._unpack_records(partition, _StreamedBatches(batches), *deserializers)

    def take(self, n: int) -> list[Any]:
        records, limit = [], self.bytes_read + n * _PLACE_BYTES
        for record in islice(self.record_iterator, n):
            records.append(record)
            self.time = record.timestamp or 0
            if self.bytes_read >= limit:
                break
        return records


class _StreamedBatches:
    def __init__(self, batches: Any) -> None:
        self._batches = batches

    def next_batch(self) -> Any:
        batch = self._batches.next_batch()
        return _StreamedBatch(batch._buffer) if isinstance(batch, DefaultRecordBatch) else batch


class _StreamedBatch(DefaultRecordBatch):  # type: ignore[misc]
    _buffer: bytes
    _pos: int

    def __iter__(self) -> Iterator[Any]:
        if self.compression_type:
            self._assert_has_codec(self.compression_type)
        with _CODECS[self.compression_type](bytes(self._buffer[self._pos :])) as stream:
            for _ in range(self.records_count):
                yield self._read_record(stream)

    def _read_record(self, stream: IO[bytes]) -> Any:
        prefix = _read(stream, 1)
        while prefix[-1] & 0x80:  # the record's length is a varint
            prefix += _read(stream, 1)
        length, _ = decode_varint(prefix, 0)
        if length > MAX_UNPACKED_BYTES:
            start = _read(stream, QUOTED_BYTES)
            for left in range(length - QUOTED_BYTES, 0, -MB):
                _read(stream, min(left, MB))
            return self._unreadable(start, length, f"larger than {MAX_RECORD_BYTES // MB} MB")
        self._buffer, self._pos = prefix + _read(stream, max(length, 0)), 0
        try:
            return self._read_msg()
        except UnicodeDecodeError:
            start = self._buffer[len(prefix) : QUOTED_BYTES]
            return self._unreadable(start, length, "a header's name is not UTF-8")

    def _unreadable(self, start: bytes, length: int, reason: str) -> Any:
        _, at = decode_varint(start, 1)  # its time, which follows a byte of attributes
        offset, at = decode_varint(start, at)
        key_length, at = decode_varint(start, at)
        at, value_length = at + max(key_length, 0), 0
        if any(byte < 0x80 for byte in start[at : at + 5]):
            value_length, at = decode_varint(start, at)
        value = Unreadable(start[at : at + max(value_length, 0)])
        value.reason = reason
        return DefaultRecord(
            length, self.base_offset + offset, self.max_timestamp, 0, None, value, []
        )


def _read(stream: IO[bytes], size: int) -> bytes:
    if len(data := stream.read(size)) < size:
        raise CorruptRecordError("a batch ends in the middle of a record")
    return data
