"""Whether a candidate is a term in its own right, or a piece of one, or words that just met."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamterm.strings import Floats, Ints, Mask

P = dict(
    ex=0.8,
    ex1=0.6,
    stand=0.2,
    never=0.3,
    free=0.1,
    nfree=0.2,
    piece=0.5,
    coh=0.2,
    odd=0.7,
    len=0.2,
    verb=0.3,
    ev=1.2,
    k=10,
    nov=0.3,
    ll=1.3,
    lld=1,
    a=0.1,
    h=3,
    q=1,
    con=1.3,
    spec=1,
    sp0=-2.7,
    spf=-6,
    mu=5,
    floor=-7,
    lr=0.1,
    order=0.6,
    pmulti=0.5,
    plen=0.4,
    ph=3,
    pa=0.1,
    c2=0,
)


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


def absorption(candidates: Candidates) -> tuple[Floats, Ints]:
    """How near each candidate is to being only a piece, from 0 to 1, and of which candidate."""
    c = candidates
    stands = (np.maximum(c.free, c.quoted) >= P["stand"] * c.count) & ~c.shapes[
        "is_joined"
    ] | c.listed
    is_phrase = (c.shapes["length"] > 1) | c.listed | ~c.shapes["is_known"]
    holds = stands[c.containers] & (is_phrase[c.containers] | ~c.shapes["is_known"][c.pieces])
    pieces, containers = c.pieces[holds], c.containers[holds]
    # One more character makes a word, not a compound, so less is needed to show a broken one.
    enough = np.where(c.characters[containers] - c.characters[pieces] == 1, P["ex1"], P["ex"])
    shares = c.count[containers] / (enough * c.count[pieces])
    order = np.lexsort((c.characters[containers], shares))
    nearness, container = np.zeros(len(c.count)), np.full(len(c.count), -1)
    nearness[pieces[order]], container[pieces[order]] = shares[order], containers[order]
    return np.where(c.listed, 0, nearness.clip(max=1)), container


def wholeness(candidates: Candidates) -> Floats:
    """From 1 for a sure term, down to 0 for one that is never to be listed."""
    c, shapes = candidates, candidates.shapes
    nearness, _ = absorption(c)
    is_phrase = shapes["length"] > 1
    free = np.maximum(c.free, c.quoted)
    freedom = ((free + 0.1) / (c.count + 0.1)) ** np.where(
        shapes["is_known"], P["free"], P["free"] + P["nfree"]
    )
    cohesion = (c.count / (c.rarest_word + is_phrase)) ** np.where(
        shapes["has_odd_edge"], P["coh"] + P["odd"], P["coh"]
    )
    form = np.exp(-P["len"] * (shapes["length"] - 2).clip(0) - P["verb"] * shapes["is_verbal"])
    score = (
        freedom
        * np.where(free, 1, P["never"])
        * cohesion
        * form
        * (1 - 0.73 * nearness) ** P["piece"]
    )
    hidden = (
        (nearness >= 1)
        | shapes["is_joined"] & (2 * c.quoted < c.count)
        | (c.characters < 2)
        | shapes["stutters"] & (c.quoted == 0)
    )
    return np.where(c.listed, 1, np.where(hidden, 0, score))
