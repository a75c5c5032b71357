"""A number for every key, so that windows can be arrays."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any, Final

import numpy as np
from numpy.typing import DTypeLike, NDArray

from streamterm.counts import CHINESE_TOTAL, DETAIL, TOTAL, Ints, Numbering
from streamterm.text import Analyzer, shapes

TOTAL_ROWS: Final = 2
"""TOTAL and CHINESE_TOTAL have the first numbers."""
_WORDS_KEPT: Final = 6
_DESCRIPTION: Final = np.dtype(
    [("shape", shapes.SHAPE), ("characters", np.int16), ("words", np.int32, _WORDS_KEPT)]
)


class Vocabulary:
    def __init__(self, analyzer: Analyzer) -> None:
        self._analyzer = analyzer
        self._numbering = Numbering()
        self._keys: list[str] = []
        self.numbers([TOTAL, CHINESE_TOTAL])
        self.term_of = Memo(self, np.int32, self._terms)
        """The term of a `term DETAIL …` row."""
        self.pair_of = Memo(self, np.dtype((np.int32, 2)), self._pairs)
        """The two words of a bigram row."""
        self.shape_of = Memo(self, _DESCRIPTION, self._descriptions)
        """A term's `shape`, its `characters`, and its first `words`, padded with -1."""

    def __len__(self) -> int:
        return len(self._numbering)

    def numbers(self, keys: Iterable[str]) -> Ints:
        return self._numbering.numbers(keys)

    def known(self, keys: Iterable[str]) -> Ints:
        """Each key's number, or -1."""
        return np.fromiter((self._numbering.get(key, -1) for key in keys), np.int32)

    def keys(self, numbers: Ints) -> list[str]:
        newest_first = list(islice(reversed(self._numbering), len(self) - len(self._keys)))
        self._keys += reversed(newest_first)
        return list(map(self._keys.__getitem__, numbers.tolist()))

    def _terms(self, keys: Sequence[str]) -> Ints:
        return self.numbers([key.partition(DETAIL)[0] for key in keys])

    def _pairs(self, keys: Sequence[str]) -> Ints:
        return self.numbers(" ".join(keys).split(" ")).reshape(-1, 2)

    def _descriptions(self, keys: Sequence[str]) -> NDArray[Any]:
        described = np.zeros(len(keys), _DESCRIPTION)
        described["shape"], words = shapes.describe(keys, self._analyzer)
        described["characters"] = list(map(len, keys))
        described["words"] = -1
        kept = np.arange(_WORDS_KEPT) < described["shape"]["length"][:, None]
        described["words"][kept] = self.numbers(w for some in words for w in some[:_WORDS_KEPT])
        return described


class Memo:
    """Something about each key, worked out the first time that it is asked for."""

    def __init__(
        self, vocabulary: Vocabulary, dtype: DTypeLike, work_out: Callable[[list[str]], Any]
    ) -> None:
        self._vocabulary, self._work_out = vocabulary, work_out
        self._values = np.zeros(1, dtype)
        self._size = 1
        self._places = np.zeros(0, np.int32)
        """Of each key's value. Zero until it has one."""

    def __call__(self, numbers: Ints) -> NDArray[Any]:
        self._places = _with_room(self._places, len(self._vocabulary))
        if len(new := numbers[self._places[numbers] == 0]):
            places = np.arange(self._size, self._size + len(new))
            self._size += len(new)
            self._values = _with_room(self._values, self._size)
            self._values[places] = self._work_out(self._vocabulary.keys(new))
            self._places[new] = places
        return self._values[self._places[numbers]]


def _with_room(array: NDArray[Any], size: int) -> NDArray[Any]:
    if len(array) >= size:
        return array
    grown = np.zeros((size * 3 // 2, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown
