"""Defines the arrays that say where some terms occur in the documents of one list's window."""

from typing import NamedTuple

import numpy as np

from streamterm.models.strings import Floats, Hashes, Ints, Mask


class Documents(NamedTuple):
    """These are a window's documents and copies, oldest first. Each field has an entry for each."""

    keys: Hashes
    """A number that stands for the document in any list, and at any time."""
    times: Ints
    outlets: Hashes
    """A number for its source, or else for its link's host. It is 0 if it has neither."""
    publishers: Hashes
    """The same, except that all hosts of one site are one publisher."""
    is_copy: Mask
    is_excerpt: Mask
    """Whether it is only the opening of a migrated document, which a search does not find."""
    has_title: Mask

    @classmethod
    def none(cls) -> "Documents":
        """Return no documents."""
        kinds = ("u8", "i8", "u8", "u8", "?", "?", "?")
        return cls._make(np.zeros(0, kind) for kind in kinds)


class Mentions(NamedTuple):
    """These are the occurrences of some terms, sorted by term and then by document.

    Each field has an entry for each occurrence.
    """

    terms: Ints
    """The term's place among those that were asked for."""
    documents: Ints
    """The document's place in Documents."""
    in_title: Mask
    before: Ints
    """The code point before it, not counting a space. At the start of a text it is a line break."""
    after: Ints
    ends_name: Mask
    """Whether it has a capital, and the next word has none."""
    starts: Ints
    """Where it starts and ends, in the folded text that it was found in."""
    ends: Ints

    def where(self, keep: Mask | Ints | slice) -> "Mentions":
        """Return some of the mentions."""
        return Mentions._make(field[keep] for field in self)

    def of(self, term: int) -> "Mentions":
        """Return the mentions of one term."""
        return self.where(slice(*self.terms.searchsorted([term, term + 1])))

    def firsts(self) -> Ints:
        """Return the place of each term's first mention in each document."""
        is_new = np.diff(self.terms, prepend=-1) | np.diff(self.documents, prepend=-1)
        return np.flatnonzero(is_new)

    def share(self, marked: Mask, terms: int) -> Floats:
        """Return, for each of that many terms, the share of its mentions that are marked."""
        every = np.bincount(self.terms, minlength=terms)
        shares: Floats = np.bincount(self.terms, marked, terms) / every.clip(1)
        return shares


class Openings(NamedTuple):
    """These are the words with which some documents begin. The last four have an entry for each."""

    documents: Ints
    """Their places in Documents, in order."""
    words: Hashes
    owners: Ints
    """The place of each word's document among `documents`."""
    in_title: Mask
    """A post has no title, so all its opening counts as one."""
    is_pair: Mask
    """Whether it is two characters of an unspaced script, which stand in for its words."""
