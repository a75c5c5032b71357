"""Whether a candidate is a term in its own right, or a piece of one, or words that just met."""

from dataclasses import dataclass
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from streamterm.models.strings import Floats, Ints, Mask

PIECE_SHARE: Final = 0.8
"""A candidate is only a piece if a longer one explains this share of its occurrences."""
BROKEN_WORD_SHARE: Final = 0.6
"""One more character makes a word, not a compound, so less is needed to show a broken one."""
STANDING_SHARE: Final = 0.2
"""Only a candidate that stands free this often can hide a piece."""
BOUND_SHARE: Final = 0.05
"""Chinese that stands free less often is a piece of several terms. For a new word, twice this."""


@dataclass(frozen=True)
class Candidates:
    """One window's candidates. Each field but the last two has an entry per candidate."""

    count: Ints
    documents: Ints
    headlines: Ints
    quoted: Ints
    free: Ints
    """Occurrences with nothing beside them that could be a part of the same term."""
    listed: Mask
    """In the user's dictionary."""
    characters: Ints
    rarest_word: Ints
    """The occurrences of its rarest word."""
    lr: Floats
    shapes: NDArray[Any]
    """As `text.shapes.SHAPE` describes."""
    pieces: Ints
    containers: Ints
    """Each of `pieces` is the place of a candidate that lies inside the one at this place."""


def absorption(c: Candidates) -> tuple[Floats, Ints]:
    """How near each candidate is to being only a piece, from 0 to 1, and of which candidate."""
    stands = (c.free >= STANDING_SHARE * c.count) & ~c.shapes["is_joined"] | c.listed
    is_known = c.shapes["is_known"]
    # A word of the segmenter's dictionary does not hide another that it happens to hold.
    can_hide = c.listed[c.containers] | ~is_known[c.containers] | ~is_known[c.pieces]
    holds = stands[c.containers] & can_hide
    pieces, containers = c.pieces[holds], c.containers[holds]
    is_one_more = c.characters[containers] - c.characters[pieces] == 1
    enough = np.where(is_one_more, BROKEN_WORD_SHARE, PIECE_SHARE)
    shares = c.count[containers] / (enough * c.count[pieces])
    order = np.lexsort((c.characters[containers], shares))
    nearness, container = np.zeros(len(c.count)), np.full(len(c.count), -1)
    nearness[pieces[order]], container[pieces[order]] = shares[order], containers[order]
    return np.where(c.listed, 0, nearness.clip(max=1)), container


def is_bound(c: Candidates) -> Mask:
    share = np.where(c.shapes["is_known"], BOUND_SHARE, 2 * BOUND_SHARE)
    bound: Mask = c.shapes["is_unspaced"] & (c.free + 1 < share * c.count) & ~c.listed
    return bound


def wholeness(c: Candidates) -> Floats:
    """From 1 for a sure term, down to 0 for one that is never to be listed."""
    shapes, (nearness, _) = c.shapes, absorption(c)
    freedom = ((c.free + 0.1) / (c.count + 0.1)) ** 0.15 * np.where(c.free, 1, 0.3)
    # The share of its rarest word's occurrences. An odd phrase needs more of this to convince.
    cohesion = c.count / (c.rarest_word + (shapes["length"] > 1))
    form = (
        0.82 ** (shapes["length"] - 2).clip(0)
        * np.where(shapes["is_verbal"], 0.74, 1)
        * np.where(shapes["starts_with_verb"], 0.4, 1)
    )
    score = (
        freedom
        * cohesion ** np.where(shapes["has_odd_edge"], 1, 0.5)
        * form
        * (1 - 0.73 * nearness) ** 0.75
    )
    is_hidden = (
        (nearness >= 1)
        | is_bound(c)
        | (c.characters < 2)
        | shapes["is_joined"] & (2 * c.quoted < c.count)
        | shapes["is_noise"] & (c.quoted == 0)
    )
    return np.where(c.listed, 1, np.where(is_hidden, 0, score))
