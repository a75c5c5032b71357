"""Says how many lines as strong as a given one a list would have in a window with no news."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamterm.models.strings import Floats
from streamterm.scoring.tuning import TAIL_LINES, TAIL_POWER, TAIL_PRIOR


class Calibration(NamedTuple):
    """This is what one list gave in some windows that were drawn at random from its past."""

    scores: Sequence[float] = ()
    """Those of the best lines of all the windows, the highest first."""
    documents: int = 0
    """Those of all the windows together."""


def by_chance(scores: Floats, documents: int, calibration: Calibration) -> Floats:
    """Return, for each score, how many lines reach it by chance in that number of documents.

    The best few chance scores are too noisy to count, so a power law is fitted to them, by Hill's
    estimator. Below those, the lines are counted.
    """
    drawn = np.array(calibration.scores, np.float64)
    if not len(drawn):
        return np.zeros(len(scores))
    tail = drawn[:TAIL_LINES]
    power = (len(tail) - 1 + TAIL_PRIOR) / (np.log(tail / tail[-1]).sum() + TAIL_PRIOR / TAIL_POWER)
    fitted = len(tail) * (scores / tail[-1]) ** -power
    counted = np.maximum((drawn >= scores[:, None]).sum(axis=1), len(tail))
    lines: Floats = np.where(scores >= tail[-1], fitted, counted)
    return lines * documents / calibration.documents
