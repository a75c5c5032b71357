"""Rises: a term's documents in a window, against those that its past predicts."""

from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np

from streamterm.models.strings import Floats, Ints, Mask
from streamterm.scoring.blend import rarity
from streamterm.scoring.wholeness import Candidates

FEWEST_DOCUMENTS: Final = 3
LEAST_RATIO: Final = 2.5
EVERYDAY: Final = 3e-6
"""A frequency in general language."""
LEAST_SURPRISE: Final = 4.0
LEAST_WHOLENESS: Final = 0.06
LEAST_GENERAL_SHARE: Final = np.array(1e-6)
_GENERAL_DOCUMENTS: Final = 10
"""General language joins the baseline as this many documents, for the sake of small ones."""


class Sample(NamedTuple):
    holding: Ints
    """For each term, the documents that hold it."""
    documents: int

    def of(self, terms: Mask) -> "Sample":
        """Return the sample for some of its terms."""
        return Sample(self.holding[terms], self.documents)


def general_share(frequency: Floats, words_per_document: Floats) -> Floats:
    """Return the share of documents that would hold each term in general language."""
    share: Floats = -np.expm1(-frequency.clip(1e-5) * words_per_document)
    return share.clip(LEAST_GENERAL_SHARE)


def baseline_share(baseline: Sample, weeks_ago: Sequence[Sample], general: Floats) -> Floats:
    """The share of documents in which each term is to be expected.

    `weeks_ago` are the same hours of earlier weeks, and `general` the share in general language.
    """
    share = (baseline.holding + _GENERAL_DOCUMENTS * general) / (
        baseline.documents + _GENERAL_DOCUMENTS
    )
    weekly = np.array([week.holding / week.documents for week in weeks_ago if week.documents])
    if not len(weekly):
        return share
    # A habit shows in every week. One week's event does not make one.
    habitual: Floats = np.maximum(share, np.minimum(weekly.mean(axis=0), 2 * weekly.min(axis=0)))
    return habitual


def may_rise(recent: Sample, baseline: Sample) -> Mask:
    """Mark the terms that could rise if `baseline_share` added nothing to their baseline."""
    least = baseline.holding / (baseline.documents + _GENERAL_DOCUMENTS)
    may: Mask = recent.holding >= LEAST_RATIO * least * recent.documents
    return may


def surprise(
    recent: Sample, headlines: Ints, share: Floats, baseline_documents: int, trials: int
) -> Floats:
    """The log-likelihood ratio of two rates against one. Zero unless the rise is clear."""
    seen, before = recent.holding, share * baseline_documents
    pooled = (seen + before) / (recent.documents + baseline_documents)
    ratio = seen * np.log(seen / (pooled * recent.documents)) + before * np.log(share / pooled)
    # Among n trials, chance alone gives a ratio of about log n. Headlines seldom agree by chance.
    by_chance = (np.log(max(trials, 1)) / (0.9 + 1.5 * headlines / seen)).clip(LEAST_SURPRISE)
    is_clear = (ratio >= by_chance) & (seen >= LEAST_RATIO * share * recent.documents)
    return np.where(is_clear, ratio, 0)


def rising_score(c: Candidates, surprises: Floats, whole: Floats) -> Floats:
    score: Floats = (
        surprises
        * prominence(c.headlines, c.documents)
        * np.sqrt(rarity(c.shapes["frequency"]) * whole)
        * np.where(c.shapes["length"] > 1, 1.5, 1)
    )
    return np.where(whole >= LEAST_WHOLENESS, score, 0)


def fitness_as_name(c: Candidates, whole: Floats) -> Floats:
    """A story's name should be in many of its headlines, say much, and be no clause."""
    information = (-np.log10(c.shapes["frequency"].clip(1e-11)) - 3).clip(0.1)
    form = np.select([c.shapes["is_verbal"], c.shapes["ends_with_verb"]], [0, 0.5], 1)
    fitness: Floats = (
        c.documents * prominence(c.headlines, c.documents) * information * np.sqrt(whole) * form
    )
    return fitness


def is_news(c: Candidates, surprises: Floats, documents: int) -> Mask:
    """What no title mentions is a detail of some story, unless the rise is overwhelming."""
    # An everyday word is in a headline or two by chance.
    needed = np.where(c.shapes["is_known"] & (c.shapes["frequency"] > EVERYDAY), 3, 1)
    overwhelming = np.where(10 * c.documents >= documents, 10, 25)
    news: Mask = (c.headlines >= needed) | (surprises >= overwhelming)
    return news


def prominence(headlines: Ints, documents: Ints) -> Floats:
    """Return how much a term's share in headlines adds to its weight."""
    return 0.1 + headlines / documents
