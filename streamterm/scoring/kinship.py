"""Finds a story among the documents of another day, by the words that set it apart on its own."""

import numpy as np

from streamterm.models.mentions import Openings
from streamterm.models.strings import Floats, Hashes, Ints, offsets, ranges
from streamterm.scoring import tuning


class Postings:
    """Says which of a day's documents have each word in their headlines or openings."""

    def __init__(self, openings: Openings) -> None:
        order = openings.words.argsort(kind="stable")  # the titles' words stay first
        words, owners = openings.words[order], openings.owners[order]
        kinds = np.cumsum(words != np.roll(words, 1))
        firsts = np.unique(kinds << 32 | owners, return_index=True)[1]
        self._words, self._owners = words[firsts], owners[firsts]
        self._weights = np.where(openings.in_title[order][firsts], 1, tuning.OPENING_WEIGHT)
        self._is_pair, self._size = openings.is_pair[order][firsts], len(openings.documents)

    def kin(self, story: Ints, other: "Postings") -> tuple[Ints, Floats]:
        """Return the other day's documents that are like a story of this one, and how like."""
        is_own = np.zeros(self._size, np.bool_)
        is_own[story] = True
        own = np.flatnonzero(is_own[self._owners])
        words, places, holders = np.unique(
            self._words[own], return_inverse=True, return_counts=True
        )
        rarity = np.log((self._size - len(story) + 2) / (self._find(words)[1] - holders + 1))
        # What only one of several documents says is no part of the story.
        shares = np.bincount(places, self._weights[own]) * (holders > (len(story) > 1))
        best = np.argsort(-shares * rarity**2, kind="stable")[: tuning.STORY_WORDS]
        profile = words[best], (shares * rarity**2)[best]
        usual = np.array(self._scores(*profile))[:, story].sum(axis=1) / max(len(story), 1)
        scores, beyond_a_word = other._scores(*profile)
        scores = scores / max(usual[0], 1e-9)
        is_more = beyond_a_word >= tuning.KIN_BEYOND_A_WORD * usual[1]
        found = np.flatnonzero((scores >= tuning.KIN) & is_more)
        return found, scores[found]

    def _find(self, words: Hashes) -> tuple[Ints, Ints]:
        """Return where each word's documents begin, and their number."""
        starts = self._words.searchsorted(words)
        return starts, self._words.searchsorted(words, "right") - starts

    def _scores(self, words: Hashes, weights: Floats) -> tuple[Floats, Floats]:
        """Return the weight of the words that each document has, and that without the heaviest."""
        starts, sizes = self._find(words)
        places = ranges(starts, offsets(sizes))
        owners, shares = self._owners[places], weights.repeat(sizes) * self._weights[places]
        sums, largest = np.zeros((2, self._size))
        np.add.at(sums, owners, shares)
        # A word of an unspaced script is about two pairs of characters.
        np.maximum.at(largest, owners, shares * (1 + self._is_pair[places]))
        return sums, (sums - largest).clip(0)
