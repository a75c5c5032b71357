"""Runs of tokens."""

from typing import NamedTuple

import numpy as np

from streamterm.models.strings import Ints, Mask, distinct, offsets


class Spans(NamedTuple):
    """Runs of tokens, each [start, end)."""

    starts: Ints
    ends: Ints

    def where(self, keep: Mask) -> "Spans":
        return Spans(self.starts[keep], self.ends[keep])

    def holding(self, marked: Mask) -> Ints:
        """How many marked tokens each span holds."""
        before = offsets(marked)
        return before[self.ends] - before[self.starts]

    def codes(self) -> Ints:
        """One number for each span, in the order of the text."""
        return self.starts << 8 | (self.ends - self.starts)


def union(*all_spans: Spans) -> Spans:
    codes = distinct(np.concatenate([spans.codes() for spans in all_spans]))
    return Spans(codes >> 8, (codes >> 8) + (codes & 0xFF))
