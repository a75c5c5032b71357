"""Reads how common each word is in general language, from wordfreq's lists."""

import gzip
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Literal

import msgpack
import numpy as np

from streamterm.models.strings import Floats, Hashes, hashes_of


def frequency_bands(code: str, size: Literal["small", "large"]) -> Iterator[list[str]]:
    """Yield wordfreq's words of a language. Those of band n occur 10 ** (-n / 100) of the time."""
    with gzip.open(package_file("wordfreq", f"data/{size}_{code}.msgpack.gz")) as file:
        unpacker = msgpack.Unpacker(file)
        unpacker.read_array_header()
        yield from islice(unpacker, 1, None)  # the first is a header


@cache
def frequency_table(code: str) -> tuple[Hashes, Floats]:
    """Return the hashes of a language's words, sorted, and their frequencies."""
    bands = list(map(hashes_of, frequency_bands(code, "large")))
    levels = [10 ** (-number / 100) for number in range(len(bands))]
    order = (hashes := np.concatenate(bands)).argsort()
    return hashes[order], np.repeat(levels, list(map(len, bands)))[order]


def package_file(package: str, name: str) -> Path:
    """Return the path of a package's data file. Importing it would take longer than reading it."""
    spec = find_spec(package)
    assert spec and spec.origin, f"{package} is a dependency"
    return Path(spec.origin).parent / name
