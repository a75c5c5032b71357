"""A number for every key, so that windows can be arrays."""

from collections.abc import Callable, Sequence
from typing import Any, Final

import numpy as np
from numpy.typing import DTypeLike, NDArray

from streamterm.analysis import shapes
from streamterm.analysis.analyzer import Analyzer
from streamterm.analysis.numbering import Numbering
from streamterm.models import counters
from streamterm.models.strings import Ints, Strings, with_room

TOTAL_ROWS: Final = 2
"""TOTAL and UNSPACED_TOTAL have the first numbers."""
_WORDS_KEPT: Final = 6
_DESCRIPTION: Final = np.dtype(
    [("shape", shapes.SHAPE), ("characters", np.int16), ("words", np.int32, _WORDS_KEPT)]
)


class Vocabulary:
    def __init__(self, analyzer: Analyzer) -> None:
        self._analyzer = analyzer
        self.numbering = Numbering()
        self.numbers([counters.TOTAL, counters.UNSPACED_TOTAL])
        self.term_of = Memo(self, np.int32, lambda rows: self._number(counters.terms_of, rows))
        """The term of a row of TERMS."""
        self.spelled_by = Memo(self, np.int32, lambda rows: self._number(counters.spelled, rows))
        """The term of a row of SPELLINGS."""
        self.pair_of = Memo(self, np.dtype((np.int32, 2)), self._pairs)
        """The two words of a row of BIGRAMS."""
        self.shape_of = Memo(self, _DESCRIPTION, self._descriptions)
        """A term's `shape`, its `characters`, and its first `words`, padded with -1."""

    def __len__(self) -> int:
        return len(self.numbering)

    def numbers(self, keys: Sequence[str]) -> Ints:
        return self.numbering.add(Strings.of(keys))

    def known(self, keys: Sequence[str]) -> Ints:
        """Each key's number, or -1."""
        return self.numbering.find(Strings.of(keys))

    def keys(self, numbers: Ints) -> list[str]:
        return self.numbering.strings[numbers].tolist()

    def _number(self, derive: Callable[[Strings], Strings], rows: Ints) -> Ints:
        return self.numbering.add(derive(self.numbering.strings[rows].packed()))

    def _pairs(self, rows: Ints) -> Ints:
        return self._number(counters.pairs_of, rows).reshape(2, -1).T

    def _descriptions(self, rows: Ints) -> NDArray[Any]:
        keys = self.keys(rows)
        described = np.zeros(len(keys), _DESCRIPTION)
        described["shape"], words = shapes.describe(keys, self._analyzer)
        described["characters"] = list(map(len, keys))
        described["words"] = -1
        kept = np.arange(_WORDS_KEPT) < described["shape"]["length"][:, None]
        described["words"][kept] = self.numbers([w for some in words for w in some[:_WORDS_KEPT]])
        return described


class Memo:
    """Something about each key, worked out the first time that it is asked for."""

    def __init__(
        self, vocabulary: Vocabulary, dtype: DTypeLike, work_out: Callable[[Ints], Any]
    ) -> None:
        self._vocabulary, self._work_out = vocabulary, work_out
        self._values = np.zeros(1, dtype)
        self._size = 1
        self._places = np.zeros(0, np.int32)
        """Of each key's value. Zero until it has one."""

    def __call__(self, numbers: Ints) -> NDArray[Any]:
        self._places = with_room(self._places, len(self._vocabulary))
        if len(new := numbers[self._places[numbers] == 0]):
            places = np.arange(self._size, self._size + len(new))
            self._size += len(new)
            self._values = with_room(self._values, self._size)
            self._values[places] = self._work_out(new)
            self._places[new] = places
        return self._values.take(self._places[numbers], axis=0)
