"""Counters, and the compressed parts in which a store keeps them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import chain, count
from typing import Final, NamedTuple, TypeAlias

import msgpack
import numpy as np
import zstandard
from numpy.typing import NDArray

from streamterm.errors import StreamtermError

Ints: TypeAlias = NDArray[np.integer]
Floats: TypeAlias = NDArray[np.floating]
Mask: TypeAlias = NDArray[np.bool_]

TOTAL: Final = ""
"""The key of the row whose COUNT is all words, and whose DOCUMENTS is all documents."""
CHINESE_TOTAL: Final = " "
"""The key of the row whose COUNT is all Chinese words."""
DETAIL: Final = "\t"
"""Separates a term's key from one of its spellings, or from the words that it is made of."""
COUNTS: Final = "counts"
"""The table of all of a part's documents."""
ECHOES: Final = "echoes"
"""The table of those that another domain had first. Overall, they are taken away again."""
EVIDENCE_PER_BUCKET: Final = 100
MAX_PART_BYTES: Final = 1 << 30


class Column(IntEnum):
    """What is counted. Parts name their columns, so a new one leaves old parts readable."""

    COUNT = 0
    """A phrase's occurrences, also inside longer phrases."""
    DOCUMENTS = 1
    """Documents that hold the phrase."""
    WORDS = 2
    """Occurrences of a lemmatised content word."""
    TERMS = 3
    """FLR's f: occurrences on its own. The key is `term DETAIL words` where those differ."""
    BIGRAMS = 4
    """Occurrences of `left right` inside FLR's candidates."""
    SPELLINGS = 5
    """Occurrences of `key DETAIL spelling`. The remaining ones are spelled like the key."""
    FREE = 6
    """Occurrences with no neighbour that could be a part of the same term."""
    HEADLINES = 7
    """Documents that hold the phrase in their title."""
    QUOTED = 8
    """Occurrences that fill a pair of quotation or title marks."""
    LISTED = 9
    """Occurrences as a phrase of the user's dictionary."""
    COPIES = 10
    """Syndicated copies that hold the phrase. They count nowhere else."""
    WORD_DOCUMENTS = 11
    """Documents that hold the lemmatised content word."""


class Table(NamedTuple):
    keys: list[str]
    counts: Ints
    """Indexed by column, then like `keys`."""


class Evidence(NamedTuple):
    """The opening of a counted document."""

    priority: int
    """A hash of its identity. Buckets keep the lowest, so the sample does not depend on order."""
    title: str
    excerpt: str
    url: str | None
    source: str | None
    timestamp: int | None


@dataclass(frozen=True)
class Part:
    """The sums of one batch, or of several, for one bucket."""

    tables: dict[str, Table]
    evidence: list[Evidence] = field(default_factory=list)


class DamagedPart(StreamtermError):
    def __init__(self) -> None:
        super().__init__("the store holds damaged counters: restore it, or rebuild it")


class Numbering(defaultdict[str, int]):
    """Gives each new key the next number."""

    def __init__(self) -> None:
        super().__init__(count().__next__)

    def numbers(self, keys: Iterable[str]) -> Ints:
        return np.fromiter(map(self.__getitem__, keys), np.int32)


def sum_by(groups: Ints, counts: Ints, size: int) -> Ints:
    """Add up the entries of each column that belong to the same group."""
    # bincount adds in doubles, which are exact far beyond any count.
    return np.array([np.bincount(groups, column, size) for column in counts], dtype=np.int64)


def add_tables(tables: Sequence[Table]) -> Table:
    numbering = Numbering()
    rows = numbering.numbers(chain.from_iterable(table.keys for table in tables))
    counts = np.concatenate([table.counts for table in tables], axis=1)
    return Table(list(numbering), sum_by(rows, counts, len(numbering)))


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


def encode(part: Part) -> bytes:
    tables = {name: _pack(table) for name, table in part.tables.items()}
    packed = msgpack.packb([part.evidence, tables])
    return zstandard.ZstdCompressor(write_checksum=True).compress(packed)


def decode(part: bytes) -> Part:
    try:
        if not 0 <= zstandard.frame_content_size(part) <= MAX_PART_BYTES:
            raise DamagedPart
        evidence, tables = msgpack.unpackb(zstandard.decompress(part))
        return Part(
            {name: _unpack(*table) for name, table in tables.items()},
            [Evidence(*item) for item in evidence],
        )
    except (zstandard.ZstdError, ValueError, TypeError, KeyError, AttributeError) as error:
        raise DamagedPart from error


_COLUMN_NAMES: Final = [column.name.lower() for column in Column]
_COLUMN_NUMBERS: Final = {name: number for number, name in enumerate(_COLUMN_NAMES)}


def _pack(table: Table) -> tuple[str, list[str], int, bytes]:
    width = np.min_scalar_type(table.counts.max(initial=0)).itemsize
    counts = table.counts.astype(f"<u{width}").tobytes()
    return "\n".join(table.keys), _COLUMN_NAMES, width, counts


def _unpack(joined_keys: str, names: list[str], width: int, data: bytes) -> Table:
    keys = joined_keys.split("\n")
    stored = np.frombuffer(data, f"<u{width:d}").reshape(len(names), len(keys))
    counts = np.zeros((len(Column), len(keys)), stored.dtype)
    counts[[_COLUMN_NUMBERS[name] for name in names]] = stored
    return Table(keys, counts)
