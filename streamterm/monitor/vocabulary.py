"""A number for every key, so that windows can be arrays."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from streamterm.counts import DETAIL, TOTAL, Ints, Numbering


class Vocabulary:
    def __init__(self) -> None:
        self._numbering = Numbering()
        self._keys: list[str] = []
        self.numbers([TOTAL])
        self.term_of = Memo(self, np.int32, self._terms)
        """The term of a `term DETAIL …` row."""
        self.pair_of = Memo(self, np.dtype((np.int32, 2)), self._pairs)
        """The two words of a bigram row."""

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


class Memo:
    """Something about each key, worked out the first time that it is asked for."""

    def __init__(
        self, vocabulary: Vocabulary, dtype: DTypeLike, work_out: Callable[[list[str]], Any]
    ) -> None:
        self._vocabulary, self._work_out = vocabulary, work_out
        self._values = np.zeros(0, dtype)
        self._is_known = np.zeros(0, np.bool_)

    def __call__(self, numbers: Ints) -> NDArray[Any]:
        if len(self._is_known) < len(self._vocabulary):
            size = len(self._vocabulary) * 5 // 4
            self._values, self._is_known = _grown(self._values, size), _grown(self._is_known, size)
        if len(new := numbers[~self._is_known[numbers]]):
            self._values[new] = self._work_out(self._vocabulary.keys(new))
            self._is_known[new] = True
        return self._values[numbers]


def _grown(array: NDArray[Any], size: int) -> NDArray[Any]:
    grown = np.zeros((size, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown
