"""The blobs of a busy day's summary: the keys that matter, and a bound for all the others.

    keys        the keys that were kept, and for each the place of its term
    day         for each domain, its rows over the whole day
    0 to 23     the same for each hour
    tail        for each domain, and for all as one, a filter of the keys that were dropped

A row names its key by its place in `keys`, so the text of a key is written once.
"""

from collections.abc import Iterator, Mapping
from typing import Final, NamedTuple

import numpy as np

from streamterm.models.counters import Column
from streamterm.models.strings import Ints, Mask, Strings, code_points
from streamterm.store.bloom import Filter
from streamterm.store.counter_blobs import from_planes, to_planes
from streamterm.store.encoding import ENCODING, checking, compress, decompress, seal, unseal

KEYS: Final = "keys"
WHOLE_DAY: Final = "day"
TAIL: Final = "tail"
ECHO: Final = ""
"""The domain under which documents that count in several are listed again, to be taken away."""

# A column that is seldom more than another is stored as the difference, which is mostly zero.
_EXCESS: Final = ((Column.COUNT, Column.DOCUMENTS), (Column.WORDS, Column.WORD_DOCUMENTS))


class Keys(NamedTuple):
    """These are the keys that a summary kept."""

    strings: Strings
    terms: Ints
    """For each, the place of the key of its term."""
    on_merit: Mask
    """Those that the day itself chose, and not the day before."""


def encode_keys(keys: list[str], terms: Ints, on_merit: Mask) -> bytes:
    """Return the blob of the keys. `terms` has the place of each one's term."""
    others = np.where(terms == np.arange(len(keys)), 0, terms + 1)
    text = "".join(f"{key}\n" for key in keys).encode(ENCODING)
    return compress([text, *to_planes(np.vstack([others, on_merit]))], level=9)


def decode_keys(blob: bytes) -> Keys:
    """Read the blob of the keys. Raises Damaged."""
    with checking():
        text, width, planes = decompress(blob)
    characters = code_points(text.decode(ENCODING))
    ends = np.flatnonzero(characters == ord("\n"))
    strings = Strings(characters, np.append(0, ends + 1)[:-1], ends)
    others, on_merit = from_planes(width, planes, 2).astype(np.int64)
    return Keys(strings, np.where(others, others - 1, np.arange(len(others))), on_merit > 0)


def encode_rows(domains: Mapping[str, tuple[Ints, Ints]]) -> bytes:
    """Return the blob of each domain's rows, given their keys' places, sorted, and their counts."""
    frames = {}
    for domain, (places, counts) in domains.items():
        counts = counts.copy()
        for column, base in _EXCESS:
            counts[column] = (counts[column] - counts[base]).clip(0)  # a text may have no words
        frames[domain] = compress(to_planes(np.vstack([np.diff(places, prepend=0), counts])), 6)
    return seal(frames)


def decode_rows(blob: bytes) -> Iterator[tuple[str, Ints, Ints]]:
    """Yield each domain with its keys' places and its counts. Raises Damaged."""
    for domain, frame in unseal(blob).items():
        width, planes = decompress(frame)
        numbers = from_planes(width, planes, 1 + len(Column)).astype(np.int32)
        counts = numbers[1:]
        for column, base in _EXCESS:
            counts[column] += counts[base]
        yield domain, numbers[0].cumsum(), counts


def encode_tail(filters: Mapping[str, Filter]) -> bytes:
    """Return the blob of the filters, by domain."""
    return seal(
        {name: [bloom.bits.tobytes(), bloom.floor, bloom.probes] for name, bloom in filters.items()}
    )


def decode_tail(blob: bytes) -> dict[str, Filter]:
    """Read the blob of the filters. Raises Damaged."""
    pairs = unseal(blob).items()
    return {name: Filter(np.frombuffer(bits, np.uint8), *rest) for name, (bits, *rest) in pairs}
