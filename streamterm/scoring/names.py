"""Says how likely an editor would be to call a story by each of its terms.

It is a logistic regression over features that hold in any language. `benchmarks/naming.py` fits its
weights, which are in `tuning.py`.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from streamterm.models.strings import Floats, Ints, Mask
from streamterm.scoring.tuning import NAME_WEIGHTS


class RisingTerms(NamedTuple):
    """One list's rising terms. Each field has an entry for each."""

    words: Sequence[frozenset[str]]
    """Its words, with no accents or hyphens. For Chinese, its pairs of characters."""
    holding: Ints
    """The documents that it was counted in, copies included."""
    bursts: Floats
    rarities: Floats
    wholeness: Floats
    is_word: Mask
    is_proper: Mask
    readability: Floats
    """How surely it is a noun phrase. It is 0 for a clause."""


def term_features(terms: RisingTerms, fixed_ends: Ints) -> dict[str, Floats]:
    """Return each term's features, but for its `coverage` of a story's documents."""
    size = len(terms.bursts)
    features = {
        "bias": np.ones(size),
        "burst": np.log(terms.bursts),
        "rarity": np.log(terms.rarities / 10),
        "wholeness": np.log(terms.wholeness),
        "fixed_ends": fixed_ends,
        "proper": terms.is_proper,
        "phrase": ~terms.is_word,
        "common_word": terms.is_word & ~terms.is_proper,
        "doubtful": terms.readability < 1,
    }
    return {name: values.astype(np.float64) for name, values in features.items()}


def fitness(features: Mapping[str, Floats]) -> Floats:
    """Return the probability that each term is a good name."""
    odds = np.sum([weight * features[name] for name, weight in NAME_WEIGHTS.items()], axis=0)
    probabilities: Floats = 1 / (1 + np.exp(-odds))
    return probabilities
