"""Defines what is counted, and under which keys."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Final, NamedTuple

import numpy as np

from streamterm.models.strings import Ints, Strings, group

TOTAL: Final = ""
"""The key of the row whose COUNT is all words. Its DOCUMENTS, WORDS and TERMS are totals too."""
UNSPACED_TOTAL: Final = " "
"""The key of the row whose COUNT is all words of Chinese."""
UNCOUNTED_TOTAL: Final = " ?"
"""The key of the row whose COPIES are the documents in languages that are not counted."""
DETAIL: Final = "\t"
"""Ends the key in a row of SPELLINGS, and a particle or conjunction in TERMS and BIGRAMS."""


class Column(IntEnum):
    """A column is one kind of count. Parts name theirs, so a new one leaves old parts readable."""

    DOCUMENTS = 0
    """Documents that hold the phrase."""
    COUNT = 1
    """Its occurrences, also inside longer phrases."""
    WORDS = 2
    """Occurrences of a lemmatised content word."""
    TERMS = 3
    """FLR's f: occurrences on its own. The key is the term with a space between its words."""
    BIGRAMS = 4
    """Occurrences of `left right` inside FLR's candidates."""
    SPELLINGS = 5
    """Occurrences of `key DETAIL spelling`. The remaining ones are spelled like the key.

    In any language but Chinese and English, each occurrence has such a row, and the spelling is
    followed by `DETAIL code`. That is how a term's language is known.
    """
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
    LN = 12
    """The bigrams that have the word on their right. Only a summary stores this and the next."""
    RN = 13
    """The bigrams that have the word on their left."""


COUNTED: Final = Column.WORD_DOCUMENTS + 1
"""The number of columns that are counted from text. The others follow from BIGRAMS."""


class Table(NamedTuple):
    """A table holds counters: a count for each key in each Column."""

    keys: Strings
    counts: Ints
    """Indexed by column, then like `keys`."""


def add_tables(tables: Sequence[Table]) -> Table:
    """Sum tables by key, with the keys in the order that they first occur."""
    if len(tables) == 1:
        return tables[0]
    keys = Strings.chain([table.keys for table in tables])
    firsts, rows = group(keys.hashes())
    order = firsts.argsort()
    # Column by column, so that one long text's sums take little more memory than they fill.
    sums = np.zeros((len(tables[0].counts), len(firsts)), np.int64)
    for column, total in enumerate(sums):
        counts = np.concatenate([table.counts[column] for table in tables])
        total[:] = np.bincount(rows, counts)[order]  # in doubles, exact far beyond any count
    return Table(keys[firsts[order]].trimmed(), sums)


def language_total(code: str) -> str:
    """Return the key of the row for a language other than Chinese and English.

    Its COUNT is that language's words, and its COPIES all its documents, copies included.
    """
    return f"  {code}"


def words_of(key: str) -> list[str]:
    """Return the words that FLR sees in a key of TERMS or BIGRAMS."""
    return [word.rpartition(DETAIL)[2] for word in key.split(" ")]
