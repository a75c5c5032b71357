"""Turns a table of counters into rows that can be summed and looked up by number.

A table has a row for each term, and further rows that spell or segment one. Here each row gets
the hash of its own key, and that of the term that it belongs to. Bigrams become LN and RN.

    key               hash of        term's hash of
    港口货轮           港口货轮        港口货轮
    港口 货轮          港口 货轮       港口货轮         TERMS: how it was segmented
    tug DETAIL Tugs   the same       tug              SPELLINGS
"""

from typing import NamedTuple

import numpy as np

from streamterm.analysis import languages
from streamterm.models.counters import COUNTED, DETAIL, Column, Table
from streamterm.models.strings import Hashes, Ints, Mask, Strings, offsets


class Rows(NamedTuple):
    """Each field has an entry for each row. A key may have several rows."""

    keys: Strings
    hashes: Hashes
    terms: Hashes
    counts: Ints
    """Indexed by column, then by row."""
    origins: Ints
    """The table's row that each came from."""


def rows_of(table: Table) -> Rows:
    """Return a table's rows, with one more for each word of each bigram."""
    keys, counts = table
    bigrams = np.flatnonzero(counts[Column.BIGRAMS])
    lefts, rights = words_of_bigrams(keys[bigrams])
    every = Strings.chain([keys, lefts, rights])
    size, pairs = len(keys), len(bigrams)
    extended = np.zeros((len(Column), len(every)), counts.dtype)
    extended[:COUNTED, :size] = counts
    extended[Column.RN, size : size + pairs] = counts[Column.BIGRAMS, bigrams]
    extended[Column.LN, size + pairs :] = counts[Column.BIGRAMS, bigrams]

    hashes = every.hashes()
    terms = hashes.copy()
    if len(spellings := np.flatnonzero(counts[Column.SPELLINGS])):
        spelled = keys[spellings]
        ends = _next(spelled.characters == ord(DETAIL), spelled.starts)
        terms[spellings] = Strings(spelled.characters, spelled.starts, ends).packed().hashes()
    segmented = np.flatnonzero(counts[Column.TERMS] | counts[Column.BIGRAMS])
    terms[segmented] = joined_keys(keys[segmented]).hashes()
    return Rows(every, hashes, terms, extended, np.concatenate([np.arange(size), bigrams, bigrams]))


def words_of_bigrams(keys: Strings) -> tuple[Strings, Strings]:
    """Return the left and the right word of each key of BIGRAMS, without a link between them."""
    spaces = _next(keys.characters == ord(" "), keys.starts)
    links = _next(keys.characters == ord(DETAIL), spaces)
    rights = np.where(links < keys.ends, links, spaces) + 1
    return Strings(keys.characters, keys.starts, spaces), Strings(
        keys.characters, rights, keys.ends
    )


def _next(marked: Mask, places: Ints) -> Ints:
    """Return the first marked place at or after each of `places`, or else the end."""
    marks = np.append(np.flatnonzero(marked), len(marked))
    found: Ints = marks[marks.searchsorted(places)]
    return found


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
