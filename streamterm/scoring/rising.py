"""Rises: a term's documents in a window, against those that its past predicts."""

from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np

from streamterm.strings import Floats, Ints

FEWEST_DOCUMENTS: Final = 3
LEAST_RATIO: Final = 2.5
_GENERAL_DOCUMENTS: Final = 10
"""General language joins the baseline as this many documents, for the sake of small ones."""


class Sample(NamedTuple):
    holding: Ints
    """For each term, the documents that hold it."""
    documents: int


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
    return np.maximum(share, np.minimum(weekly.mean(axis=0), 2 * weekly.min(axis=0)))


R = dict(h0=0.1, h=1, r=0.5, w=0.5, ov=0.5, ov2=0.7, t0=0.5, t1=1.5, ph=0.3, grow=0.6, ratio=2.5)


def surprise(recent: Sample, headlines: Ints, share: Floats, baseline_documents: int) -> Floats:
    """The log-likelihood ratio of two rates against one. Zero unless the rise is clear."""
    seen, before = recent.holding, share * baseline_documents
    pooled = (seen + before) / (recent.documents + baseline_documents)
    ratio = seen * np.log(seen / (pooled * recent.documents)) + before * np.log(share / pooled)
    # Among n terms, chance alone gives a ratio of about log n.
    by_chance = np.log(max(len(seen), 20))
    is_clear = (ratio * (R["t0"] + R["t1"] * headlines / seen) >= by_chance) & (
        seen >= R["ratio"] * share * recent.documents
    )
    return np.where(is_clear, ratio, 0)


R.update(
    gate=0.2, li=2, lw=1, ld=1, lh=0.5, cap=-11, mg=0.5, ov2=1.1, ph=0.5, ext=0.5, ext2=0.3, w=0.5
)
R.update(li=1, lh=1, t0=0.7, gate=0.12)


def rising_score(
    surprises: Floats, headline_share: Floats, rarity: Floats, whole: Floats, length
) -> Floats:
    return (
        surprises
        * (R["h0"] + headline_share) ** R["h"]
        * rarity ** R["r"]
        * whole ** R["w"]
        * (1 + R["ph"] * (length > 1))
        * (whole >= R["gate"])
    )


def label(c, whole):
    info = -np.log10(c.shapes["frequency"].clip(10.0 ** R["cap"])) - 3
    return (
        c.documents ** R["ld"]
        * info.clip(0.1) ** R["li"]
        * whole ** R["lw"]
        * (c.headlines / c.documents + 0.1) ** R["lh"]
    )


def stories(documents: Sequence[set[int]], keys: Sequence[str]) -> list[list[int]]:
    """Group terms, given best first with the documents that hold each. A group's best leads it."""
    groups: list[list[int]] = []
    told: list[set[int]] = []
    for term, own in enumerate(documents):
        overlaps = [
            max(
                len(own & story) / max(len(own), 1) / R["ov"],
                len(own & documents[g[0]]) / max(len(documents[g[0]]), 1) / R["ov2"],
                any(keys[term] in keys[t] or keys[t] in keys[term] for t in g[:8])
                * (1.0 if own & story or not own else 0),
            )
            for g, story in zip(groups, told)
        ]
        best = max(range(len(groups)), key=overlaps.__getitem__, default=None)
        if best is not None and overlaps[best] >= 1:
            groups[best].append(term)
            if len(own & told[best]) >= R["grow"] * len(own | told[best]):
                told[best] |= own
        else:
            groups.append([term])
            told.append(set(own))
    merged = []
    for g in groups:
        docs = set().union(*(documents[t] for t in g[:3]))
        for m, d in merged:
            if docs and len(docs & d) >= R["mg"] * len(docs):
                m += g
                break
        else:
            merged.append((g, docs))
    return [sorted(m) for m, _ in merged]
