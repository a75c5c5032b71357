"""Turns a table of counters into rows that can be summed and looked up by number.

A table has a row for each way of writing a term, and further rows that spell or segment one. Here
each row gets the hash of its own key, and that of the term that it belongs to. A term's hash takes
a hyphen for a space. Bigrams become LN and RN.

    key               its term
    港口货轮           港口货轮
    港口 货轮          港口货轮         TERMS: how it was segmented
    tug-boat          tug boat
    tug DETAIL Tugs   tug              SPELLINGS
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Final, NamedTuple

import numpy as np

from streamterm.analysis import languages
from streamterm.models.counters import COUNTED, DETAIL, Column, Table
from streamterm.models.strings import Hashes, Ints, Mask, Strings, offsets

ALL_COLUMNS: Final = tuple(Column)


class Rows(NamedTuple):
    """Each field has an entry for each row. A key may have several rows."""

    keys: Strings
    hashes: Hashes
    terms: Hashes
    counts: Ints
    """Indexed by row, then like the columns that were asked for."""
    origins: Ints
    """The table's row that each came from."""


def term_hashes(keys: Sequence[str] | Strings) -> Hashes:
    """Return the hash of the term that each key is a way of writing."""
    keys = keys if isinstance(keys, Strings) else Strings.of(keys)
    characters = np.where(keys.characters == ord("-"), np.uint32(ord(" ")), keys.characters)
    return Strings(characters, keys.starts, keys.ends).hashes()


def rows_of(table: Table, columns: Sequence[Column] = ALL_COLUMNS) -> Rows:
    """Return a table's rows that count in those columns. LN and RN add two for each bigram."""
    stored = [column for column in columns if column < COUNTED]
    kept = np.flatnonzero(table.counts[stored].any(axis=0))
    bigrams = np.flatnonzero(table.counts[Column.BIGRAMS]) if Column.LN in columns else kept[:0]
    keys = table.keys[kept]
    lefts, rights = words_of_bigrams(table.keys[bigrams]) if len(bigrams) else (keys[:0], keys[:0])
    keys = Strings.chain([keys, lefts, rights])
    counts = np.zeros((len(keys), len(columns)), table.counts.dtype)
    counts[: len(kept), : len(stored)] = table.counts[stored].take(kept, axis=1).T
    if len(bigrams):
        pairs = table.counts[Column.BIGRAMS, bigrams]
        counts[len(kept) : -len(pairs), columns.index(Column.RN)] = pairs
        counts[-len(pairs) :, columns.index(Column.LN)] = pairs

    ends = keys.ends.copy()
    if len(spelled := np.flatnonzero(table.counts[Column.SPELLINGS, kept])):
        ends[spelled] = _next(keys.characters == ord(DETAIL), keys.starts[spelled])
    terms = term_hashes(Strings(keys.characters, keys.starts, ends))
    is_segmented = table.counts[Column.TERMS, kept] | table.counts[Column.BIGRAMS, kept]
    segmented = np.flatnonzero(is_segmented)
    terms[segmented] = term_hashes(joined_keys(keys[segmented]))
    return Rows(keys, keys.hashes(), terms, counts, np.concatenate([kept, bigrams, bigrams]))


def words_of_bigrams(keys: Strings) -> tuple[Strings, Strings]:
    """Return the left and the right word of each key of BIGRAMS, without a link between them."""
    spaces = _next(keys.characters == ord(" "), keys.starts)
    links = _next(keys.characters == ord(DETAIL), spaces)
    rights = np.where(links < keys.ends, links, spaces) + 1
    return replace(keys, ends=spaces), replace(keys, starts=rights)


def _next(marked: Mask, places: Ints) -> Ints:
    """Return the first marked place at or after each of `places`, or else the end."""
    marks = np.append(np.flatnonzero(marked), len(marked))
    nexts: Ints = marks[marks.searchsorted(places)]
    return nexts


def joined_keys(keys: Strings) -> Strings:
    """Given keys with spaces between all words, return the terms' own keys, which have fewer."""
    keys = keys.packed()  # they are few of a table's characters
    characters = keys.characters
    spaces = np.flatnonzero(characters == ord(" "))
    before = characters[spaces - 1]
    kept = characters != ord(DETAIL)
    kept[spaces[languages.is_unspaced(before) | (before == ord("·"))]] = False
    places = offsets(kept)
    return Strings(characters.compress(kept), places[keys.starts], places[keys.ends])
