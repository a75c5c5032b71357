"""How blobs are packed. Each has a checksum, and nothing is unpickled."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Final

import msgpack
import zstandard
from xxhash import xxh32_digest

from streamterm.errors import Damaged

ENCODING: Final = "gb18030"
"""It has all of Unicode, with ASCII in one byte and most Chinese in two."""
MAX_BLOB_BYTES: Final = 1 << 30
"""The limit of a blob's size once it is decompressed."""


class _Contexts(threading.local):
    """Making a context takes longer than a small blob does, and threads cannot share one."""

    def __init__(self) -> None:
        self.decompressor = zstandard.ZstdDecompressor()
        self.compressor = lru_cache(32)(_compressor)


def _compressor(level: int, shortest: int, size: int) -> zstandard.ZstdCompressor:
    parameters = zstandard.ZstdCompressionParameters.from_level(
        level, source_size=size, min_match=shortest, write_checksum=True
    )
    return zstandard.ZstdCompressor(compression_params=parameters)


_contexts: Final = _Contexts()


def compress(value: object, level: int = 2, shortest: int = 4) -> bytes:
    """Return a value as MessagePack, in a Zstandard frame with a checksum.

    Repeats of fewer than `shortest` bytes are not looked for. Four bytes are a Chinese word.
    """
    data = msgpack.packb(value)
    return _contexts.compressor(level, shortest, 1 << len(data).bit_length()).compress(data)


def decompress(frame: bytes) -> Any:
    """Undo `compress`. A frame that claims to be huge is refused unread."""
    if not 0 <= zstandard.frame_content_size(frame) <= MAX_BLOB_BYTES:
        raise Damaged
    return msgpack.unpackb(_contexts.decompressor.decompress(frame))


def seal(value: object) -> bytes:
    """Return a value that would not compress as MessagePack, after its checksum."""
    data: bytes = msgpack.packb(value)
    return xxh32_digest(data) + data


def unseal(blob: bytes) -> Any:
    """Undo `seal`. Raises Damaged."""
    data = memoryview(blob)[4:]
    if blob[:4] != xxh32_digest(data):
        raise Damaged
    return msgpack.unpackb(data)


@contextmanager
def checking() -> Iterator[None]:
    """Turn whatever a damaged blob makes a decoder raise into Damaged."""
    try:
        yield
    except (zstandard.ZstdError, ValueError, TypeError, LookupError, AttributeError) as error:
        raise Damaged from error
