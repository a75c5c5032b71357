"""Bounds the memory that a consumer needs, however far a producer's batch unpacks.

kafka-python unpacks a batch whole, and limits a poll only by its number of records. It has no
option for either, so this replaces two parts of one consumer's fetcher. That is why pyproject.toml
holds kafka-python to one minor version.
"""

import gzip
import io
from collections.abc import Callable, Iterator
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
"""Of one record, with its key and headers."""
POLL_RECORDS: Final = 500
POLL_BYTES: Final = 16 * MB
QUOTED_BYTES: Final = 100_000
"""So much of a bad record is kept, to be quoted. The whole stays in its topic."""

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


def bound_memory(consumer: Any) -> None:
    """Make a consumer unpack one record at a time, and end a poll of POLL_RECORDS by size too."""
    fetcher = consumer._fetcher
    append = fetcher._append

    def append_by_size(drained: Any, part: Any, room: int, update_offsets: bool) -> int:
        before = part.bytes_read
        taken = append(drained, part, room, update_offsets)
        # Large records use up more than one place each in the poll.
        return int(max(taken, (part.bytes_read - before) * POLL_RECORDS // POLL_BYTES))

    fetcher.PartitionRecords, fetcher._append = _PartitionRecords, append_by_size


class _PartitionRecords(Fetcher.PartitionRecords):  # type: ignore[misc]
    def _unpack_records(self, partition: Any, batches: Any, *deserializers: Any) -> Any:
        return super()._unpack_records(partition, _Batches(batches), *deserializers)

    def take(self, n: int) -> list[Any]:
        records: list[Any] = []
        limit = self.bytes_read + POLL_BYTES
        while self and len(records) < n and self.bytes_read < limit:
            if not (one := super().take(1)):
                break
            records += one
        return records


class _Batches:
    def __init__(self, batches: Any) -> None:
        self._batches = batches

    def next_batch(self) -> Any:
        batch = self._batches.next_batch()
        return _Batch(batch._buffer) if isinstance(batch, DefaultRecordBatch) else batch


class _Batch(DefaultRecordBatch):  # type: ignore[misc]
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
