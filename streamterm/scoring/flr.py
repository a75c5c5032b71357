"""LR, the productivity of a term's words (Nakagawa and Mori, 2003). FLR is frequency times LR."""

import numpy as np

from streamterm.models.strings import Floats, Ints, locate


class Neighbours:
    """LN and RN of every word, from the bigrams inside a domain's candidates."""

    def __init__(self, lefts: Ints, rights: Ints, counts: Ints) -> None:
        self._words, places = np.unique(np.concatenate([lefts, rights]), return_inverse=True)
        # One spare place, for the words that are in no bigram.
        size = len(self._words) + 1
        self._rn = np.bincount(places[: len(lefts)], counts, size)
        self._ln = np.bincount(places[len(lefts) :], counts, size)

    def ln_and_rn(self, words: Ints) -> tuple[Ints, Ints]:
        places, is_there = locate(self._words, words)
        places[~is_there] = -1
        return self._ln[places], self._rn[places]

    def lr(self, words: Ints, lengths: Ints) -> Floats:
        """The geometric mean of LN + 1 and RN + 1 over each term's words, given end to end."""
        ln, rn = self.ln_and_rn(words)
        term_of_word = np.repeat(np.arange(len(lengths)), lengths)
        logs = np.bincount(term_of_word, np.log1p(ln) + np.log1p(rn), len(lengths))
        return np.exp(logs / (2 * lengths))
