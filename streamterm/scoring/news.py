"""Which rising stories are worth interrupting someone for."""

from collections.abc import Sequence

import numpy as np

from streamterm.models.updates import Entry, TermList
from streamterm.scoring import bursts
from streamterm.scoring.tuning import ALERT_RANKS, CHANCE, CLEAR_SURPRISE, GROWTH


def merged(lists: Sequence[TermList]) -> list[Entry]:
    """Return the lines of several rising lists as one, the best first, with each story once."""
    best: dict[str, Entry] = {}
    for entry in sorted((e for one in lists for e in one.terms), key=lambda entry: -entry.score):
        best.setdefault(entry.story or entry.term, entry)
    return list(best.values())


def reach(entry: Entry) -> int:
    """Return a story's documents, or its outlets if copies make those more."""
    return max(entry.documents, entry.sources or 0)


def is_clear(entry: Entry) -> bool:
    """Say whether a story cannot be chance, although it was the pick of thousands of terms."""
    expected = np.array([(entry.expected or 0) + CHANCE])
    return bool(bursts.is_clear(np.array([reach(entry)]), expected, 2 * CLEAR_SURPRISE)[0])


def lowest_rank(told: int, per_day: int) -> float:
    """Return the rank that a story must reach, after so many alerts in the last day.

    The bar rises as the day's alerts are used up, so the last ones are kept for the biggest news.
    """
    left = per_day - told
    return max(ALERT_RANKS * left, 1) if left > 0 else 0


def has_grown(documents: int, when_told: int) -> bool:
    """Say whether a story is far beyond what its alert said. A small one must grow more."""
    return documents >= GROWTH * (when_told + GROWTH)
