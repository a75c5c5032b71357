"""The compressed parts in which a store keeps counters. docs/design.md has the layout."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Final, NamedTuple

import msgpack
import numpy as np
import zstandard

from streamterm.errors import StreamtermError
from streamterm.models.counters import Column, Table, add_tables
from streamterm.models.strings import Ints, Strings, code_points, offsets, ranges, text_of

COUNTS: Final = "counts"
"""The table of all of a part's documents."""
ECHOES: Final = "echoes"
"""The table of those that another domain had first. Overall, they are taken away again."""
EVIDENCE_PER_BUCKET: Final = 100
MAX_PART_BYTES: Final = 1 << 30
"""Once decompressed."""

_ENCODING: Final = "gb18030"  # all of Unicode, with ASCII in one byte and most Chinese in two
_COLUMNS: Final = " ".join(column.name.lower() for column in Column)


class Evidence(NamedTuple):
    """The opening of a counted document."""

    priority: int
    """A hash of its identity. Buckets keep the lowest, so the sample does not depend on order."""
    timestamp: int | None
    title: str
    excerpt: str
    url: str
    source: str


@dataclass(frozen=True)
class Part:
    """The sums of one batch, or of several, for one bucket."""

    tables: dict[str, Table]
    evidence: list[Evidence] = field(default_factory=list)


class DamagedPart(StreamtermError):
    def __init__(self) -> None:
        super().__init__("The store holds damaged counters. Restore it, or rebuild it.")


def sample(evidence: Iterable[Evidence]) -> list[Evidence]:
    return sorted(evidence, key=lambda item: item.priority)[:EVIDENCE_PER_BUCKET]


def merge_parts(parts: Sequence[bytes]) -> bytes:
    decoded = [decode(part) for part in parts]
    names = sorted({name for part in decoded for name in part.tables})
    tables = {
        name: add_tables([part.tables[name] for part in decoded if name in part.tables])
        for name in names
    }
    return encode(Part(tables, sample(item for part in decoded for item in part.evidence)))


def encode(part: Part, compressor: zstandard.ZstdCompressor | None = None) -> bytes:
    """Text and numbers are compressed apart, since each has frequencies of its own."""
    evidence = [[*item[:2], *(s.encode(_ENCODING) for s in item[2:])] for item in part.evidence]
    packed = {name: _pack(table) for name, table in part.tables.items()}
    text = [evidence, {name: keys for name, (keys, _) in packed.items()}]
    numbers = [_COLUMNS, [rest for _, rest in packed.values()]]
    compress = (compressor or new_compressor()).compress
    frames: bytes = msgpack.packb([compress(msgpack.packb(half)) for half in (text, numbers)])
    return frames


def new_compressor() -> zstandard.ZstdCompressor:
    return zstandard.ZstdCompressor(level=2, write_checksum=True)


def decode(part: bytes) -> Part:
    try:
        (evidence, keys), (columns, numbers) = map(_decompress, msgpack.unpackb(part))
        tables = {
            name: _unpack(text, columns, *rest)
            for (name, text), rest in zip(keys.items(), numbers, strict=True)
        }
        items = [Evidence(*e[:2], *(s.decode(_ENCODING) for s in e[2:])) for e in evidence]
    except (zstandard.ZstdError, ValueError, TypeError, LookupError, AttributeError) as error:
        raise DamagedPart from error
    if COUNTS not in tables:
        raise DamagedPart
    return Part(tables, items)


def _decompress(frame: bytes) -> Any:
    if not 0 <= zstandard.frame_content_size(frame) <= MAX_PART_BYTES:
        raise DamagedPart
    return msgpack.unpackb(zstandard.decompress(frame))


def _pack(table: Table) -> tuple[bytes, tuple[int, bytes]]:
    """Keys overlap in the text that they came from, so each character is written only once."""
    order = table.keys.starts.argsort(kind="stable")
    keys = table.keys[order]
    reached = np.zeros(len(keys), np.int64)
    np.maximum.accumulate(keys.ends[:-1], out=reached[1:])
    lengths, overlaps = keys.ends - keys.starts, np.maximum(reached - keys.starts, 0)
    characters = keys.characters[ranges(keys.starts + overlaps, _fresh(lengths, overlaps))]

    numbers = np.vstack([lengths, overlaps, table.counts.take(order, axis=1)], dtype="<i8")
    width = np.min_scalar_type(numbers.max(initial=0)).itemsize
    # All lowest bytes come first, so that the higher ones are long runs of zeros.
    planes = numbers.reshape(-1, 1).view(np.uint8)[:, :width].T
    return text_of(characters).encode(_ENCODING), (width, planes.tobytes())


def _unpack(text: bytes, columns: str, width: int, data: bytes) -> Table:
    names = columns.split()
    planes = np.frombuffer(data, np.uint8).reshape(width, 2 + len(names), -1)
    numbers = planes[0].astype(f"u{width:d}")
    for place in range(1, width):
        numbers |= planes[place].astype(numbers.dtype) << 8 * place
    lengths, overlaps = numbers[:2].astype(np.int64)
    reached, characters = _fresh(lengths, overlaps), code_points(text.decode(_ENCODING))
    starts = reached[:-1] - overlaps
    if reached[-1] != len(characters) or min(starts.min(), lengths.min(), overlaps.min()) < 0:
        raise DamagedPart
    counts = np.zeros((len(Column), len(starts)), numbers.dtype)
    counts[[Column[name.upper()] for name in names]] = numbers[2:]
    return Table(Strings(characters, starts, starts + lengths), counts)


def _fresh(lengths: Ints, overlaps: Ints) -> Ints:
    """The bounds of the characters that each key adds to those before it."""
    return offsets(np.maximum(lengths - overlaps, 0))
