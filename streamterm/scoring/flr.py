"""LR, the productivity of a term's words (Nakagawa and Mori, 2003). FLR is frequency times LR."""

import numpy as np

from streamterm.models.strings import Floats, Ints


def lr(ln: Ints, rn: Ints, lengths: Ints) -> Floats:
    """Return the geometric mean of LN + 1 and RN + 1 over each term's words.

    The words of all terms are given end to end, and `lengths` says how many each term has.
    """
    term_of_word = np.repeat(np.arange(len(lengths)), lengths)
    logs = np.bincount(term_of_word, np.log1p(ln) + np.log1p(rn), len(lengths))
    means: Floats = np.exp(logs / (2 * lengths.clip(1)))
    return means
