"""Runs of tokens."""

from typing import NamedTuple

import numpy as np

from streamterm.models.strings import Ints, Mask, distinct, offsets


class Spans(NamedTuple):
    """Runs of tokens, each [start, end)."""

    starts: Ints
    ends: Ints

    def where(self, keep: Mask) -> "Spans":
        """Return the spans that are marked."""
        return Spans(self.starts[keep], self.ends[keep])

    def holding(self, marked: Mask) -> Ints:
        """Return how many marked tokens each span holds."""
        before = offsets(marked)
        return before[self.ends] - before[self.starts]

    def codes(self) -> Ints:
        """Return one number for each span. The numbers sort in the order of the text."""
        return self.starts << 8 | (self.ends - self.starts)


def union(*all_spans: Spans) -> Spans:
    """Return all the spans, each once, in the order of the text."""
    codes = distinct(np.concatenate([spans.codes() for spans in all_spans]))
    return Spans(codes >> 8, (codes >> 8) + (codes & 0xFF))
