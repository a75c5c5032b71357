"""How blobs are packed. Each has a checksum, and nothing is unpickled."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Final

import msgpack
import zstandard
from xxhash import xxh32_digest

from streamterm.errors import Damaged

ENCODING: Final = "gb18030"
"""It has all of Unicode, with ASCII in one byte and most Chinese in two."""
MAX_BLOB_BYTES: Final = 1 << 30
"""The limit of a blob's size once it is decompressed."""


def compress(value: object, level: int = 2) -> bytes:
    """Return a value as MessagePack, in a Zstandard frame with a checksum."""
    data = msgpack.packb(value)
    parameters = _parameters(level, 1 << len(data).bit_length())
    return zstandard.ZstdCompressor(compression_params=parameters).compress(data)


@cache
def _parameters(level: int, size: int) -> zstandard.ZstdCompressionParameters:
    # Four bytes are a Chinese word, which the lower levels would find too short to look for.
    return zstandard.ZstdCompressionParameters.from_level(
        level, source_size=size, min_match=4, write_checksum=True
    )


def decompress(frame: bytes) -> Any:
    """Undo `compress`. A frame that claims to be huge is refused unread."""
    if not 0 <= zstandard.frame_content_size(frame) <= MAX_BLOB_BYTES:
        raise Damaged
    return msgpack.unpackb(zstandard.decompress(frame))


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
