"""The user's aliases. Each group of names is one more term in a window, with the sum of theirs."""

from collections.abc import Mapping, Sequence
from typing import Final

import numpy as np
import polars as pl

from streamterm.analysis.analyzer import Analyzer
from streamterm.analysis.matching import holders
from streamterm.models.counters import Column
from streamterm.models.strings import Hashes, hashes_of

_NOT_SUMMED: Final = [
    column.label
    for column in Column
    if column
    not in (Column.DOCUMENTS, Column.COPIES, Column.COUNT, Column.HEADLINES, Column.LISTED)
]


class Aliases:
    """A group's key is that of its first name and a space, which no counted key ends in.

    Its sums count a document once for each name that it has, which is good enough to rank by. The
    figures that a list shows are then taken from the documents.
    """

    def __init__(self, groups: Sequence[Sequence[str]] = (), analyzer: Analyzer | None = None):
        self._names: dict[int, Sequence[str]] = {}
        self._spellings: dict[int, list[str]] = {}
        self._groups: dict[int, int] = {}
        rows: list[tuple[int, int, str]] = []
        for names in groups:
            assert analyzer
            keys = analyzer.keys(names)
            *hashes, group = hashes_of([*keys, f"{keys[0]} "]).tolist()
            self._names[group] = names
            self._spellings[group] = [form for name in names for form in analyzer.forms(name)]
            self._groups |= dict.fromkeys(hashes, group)
            # A name that holds another is already in that one's counts.
            longer = {n for key in set(keys) for n in holders(keys, [key]) if keys[n] != key}
            rows += {(h, group, f"{keys[0]} ") for n, h in enumerate(hashes) if n not in longer}
        kinds = {"hash": pl.UInt64(), "group": pl.UInt64(), "name": pl.String()}
        self._members = pl.DataFrame(rows, kinds, orient="row")
        self.replaced: Hashes = np.array(list(self._groups), np.uint64)
        """The keys that are listed only as their groups."""

    def added_to(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return rows of counters, and a row of its group for each that has one."""
        if not self._names:
            return rows
        more = rows.join(self._members, on="hash").with_columns(
            pl.col(set(_NOT_SUMMED) & set(rows.columns)) * 0,
            hash="group",
            term="group",
            key="name",
            listed="count" if "count" in rows.columns else 0,
        )
        return pl.concat([rows, more.select(rows.columns)])

    def group_of(self, hashes: Hashes) -> Hashes:
        """Return the hash under which each key is listed."""
        return np.array([self._groups.get(one, one) for one in hashes.tolist()], np.uint64)

    def forms(self, term: int) -> tuple[str, ...]:
        """Return a group's other names, or nothing if the term is no group."""
        return tuple(self._names.get(int(term), ())[1:])

    def spellings(
        self, terms: Hashes, counted: Sequence[Mapping[str, int]]
    ) -> list[Mapping[str, int]]:
        """Return the terms' spellings. A group's are its names, with the first as the commonest."""
        return [
            dict.fromkeys(self._spellings[term], 0) | {self._names[term][0]: 1}
            if term in self._names
            else own
            for term, own in zip(terms.tolist(), counted, strict=True)
        ]
