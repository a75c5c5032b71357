"""The blob in which a part keeps its counters. docs/design.md has the layout."""

from collections.abc import Mapping, Sequence
from typing import Final, NamedTuple

import msgpack
import numpy as np

from streamterm.errors import Damaged
from streamterm.models.counters import COUNTED, Column, Table, add_tables
from streamterm.models.strings import Ints, Strings, code_points, offsets, ranges, text_of
from streamterm.store.encoding import ENCODING, checking, compress, decompress

COUNTS: Final = "counts"
"""The table of all of a part's documents."""
ECHOES: Final = "echoes"
"""The table of those that another domain had first. Overall, they are taken away again."""

_COLUMNS: Final = " ".join(column.name.lower() for column in Column if column < COUNTED)


class Packed(NamedTuple):
    """A table whose keys have not been located in its text yet."""

    text: str
    numbers: Ints
    """Each key's length, its overlap with those before it, and then the columns."""


def merge_counters(blobs: Sequence[bytes]) -> bytes:
    """Return the blob of the sums of several."""
    decoded = list(map(decode_counters, blobs))
    names = sorted({name for tables in decoded for name in tables})
    return encode_counters({n: add_tables([t[n] for t in decoded if n in t]) for n in names})


def encode_counters(tables: Mapping[str, Table]) -> bytes:
    """Return the blob of some tables. Text and numbers compress better apart."""
    packed = {name: _pack(table) for name, table in tables.items()}
    text = [[], {name: keys for name, (keys, _) in packed.items()}]
    numbers = [_COLUMNS, [rest for _, rest in packed.values()]]
    frames: bytes = msgpack.packb([compress(text), compress(numbers, 1, shortest=7)])
    return frames


def decode_counters(blob: bytes) -> dict[str, Table]:
    """Return a blob's tables, by their names. Raises Damaged."""
    return {name: join_tables([table]) for name, table in open_counters(blob).items()}


def open_counters(blob: bytes) -> dict[str, Packed]:
    """Return a blob's tables, checked and decompressed, for `join_tables`. Raises Damaged."""
    with checking():
        (_, keys), (columns, numbers) = map(decompress, msgpack.unpackb(blob))
        tables = {
            name: _open(text, columns, *rest)
            for (name, text), rest in zip(keys.items(), numbers, strict=True)
        }
    if COUNTS not in tables:
        raise Damaged
    return tables


def join_tables(tables: Sequence[Packed]) -> Table:
    """Return the tables' rows end to end, not summed. One call for many spreads numpy's overhead.

    Raises Damaged.
    """
    numbers = np.concatenate([table.numbers for table in tables], axis=1)
    lengths, overlaps = numbers[:2].astype(np.int64)
    reached, characters = _fresh(lengths, overlaps), code_points("".join(t.text for t in tables))
    starts = reached[:-1] - overlaps
    if reached[-1] != len(characters) or min(a.min() for a in (starts, lengths, overlaps)) < 0:
        raise Damaged
    return Table(Strings(characters, starts, starts + lengths), numbers[2:])


def _pack(table: Table) -> tuple[bytes, tuple[int, bytes]]:
    """Keys overlap in the text that they came from, so each character is written only once."""
    order = table.keys.starts.argsort(kind="stable")
    keys = table.keys[order]
    reached = np.zeros(len(keys), np.int64)
    np.maximum.accumulate(keys.ends[:-1], out=reached[1:])
    lengths, overlaps = keys.ends - keys.starts, np.maximum(reached - keys.starts, 0)
    characters = keys.characters[ranges(keys.starts + overlaps, _fresh(lengths, overlaps))]

    kind = np.min_scalar_type(
        max(rows.max(initial=0) for rows in (lengths, overlaps, table.counts))
    )
    numbers = np.empty((2 + len(table.counts), len(keys)), kind)
    numbers[0], numbers[1] = lengths, overlaps
    table.counts.astype(kind).take(order, axis=1, out=numbers[2:], mode="clip")
    return text_of(characters).encode(ENCODING), to_planes(numbers)


def to_planes(numbers: Ints) -> tuple[int, bytes]:
    """Return a matrix's bytes, the lowest first, so that the higher ones are long runs of zeros."""
    width = np.min_scalar_type(numbers.max(initial=0)).itemsize
    planes = ((numbers >> 8 * place).astype(np.uint8).tobytes() for place in range(width))
    return width, b"".join(planes)


def from_planes(width: int, data: bytes, rows: int) -> Ints:
    """Undo `to_planes`, for a matrix with that number of `rows`."""
    planes = np.frombuffer(data, np.uint8).reshape(width, rows, -1)
    numbers: Ints = planes[0].astype(f"u{width:d}")
    for place in range(1, width):
        numbers |= np.left_shift(planes[place], 8 * place, dtype=numbers.dtype)
    return numbers


def _open(text: bytes, columns: str, width: int, data: bytes) -> Packed:
    numbers = from_planes(width, data, 3 + columns.count(" "))
    if not numbers.size:
        raise Damaged
    if columns != _COLUMNS:
        stored, numbers = numbers, np.zeros((2 + COUNTED, numbers.shape[1]), numbers.dtype)
        numbers[[0, 1, *(2 + Column[name.upper()] for name in columns.split())]] = stored
    return Packed(text.decode(ENCODING), numbers)


def _fresh(lengths: Ints, overlaps: Ints) -> Ints:
    """The bounds of the characters that each key adds to those before it."""
    return offsets(np.maximum(lengths - overlaps, 0))
