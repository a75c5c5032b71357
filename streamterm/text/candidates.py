"""Which runs of tokens may be terms."""

import re
from itertools import chain
from typing import Final, NamedTuple

import numpy as np

from streamterm.counts import Ints, Mask
from streamterm.text.tokens import Tokens
from streamterm.text.words import Trait

MAX_TERM_TOKENS: Final = 16

# Rule 5 of the FLR paper, with English adjectives (J) allowed before any noun. Repeats that may
# fail are bounded, so that a long run of adjectives takes linear time.
_NOUNS: Final = "(?:J{0,4}N)+"
_COMPOUND: Final = f"(?:A{{1,4}}U){{0,4}}(?:A{{0,4}}|B){_NOUNS}(?:B{_NOUNS})*"
_GRAMMAR: Final = re.compile(f"{_COMPOUND}(?:[UC]{_COMPOUND})*")


class Spans(NamedTuple):
    """Runs of tokens, each [start, end)."""

    starts: Ints
    ends: Ints

    def where(self, keep: Mask) -> "Spans":
        return Spans(self.starts[keep], self.ends[keep])

    def count(self, marked: Mask) -> Ints:
        """How many marked tokens each span holds."""
        before = np.concatenate([[0], marked.cumsum()])
        return before[self.ends] - before[self.starts]


def grammar_terms(tokens: Tokens) -> Spans:
    """FLR's candidates: the longest runs that fit the paper's grammar."""
    matches = map(re.Match.span, _GRAMMAR.finditer(tokens.tags))
    starts, ends = np.fromiter(chain.from_iterable(matches), np.int64).reshape(-1, 2).T
    characters = tokens.offsets[ends] - tokens.offsets[starts]
    return Spans(starts, ends).where((ends - starts <= MAX_TERM_TOKENS) & (characters > 1))


def phrases(tokens: Tokens, terms: Spans) -> Spans:
    """Every candidate, each span once."""
    words = np.flatnonzero(tokens.has(Trait.CONTENT))
    return _union([terms, Spans(words, words + 1)])


def _union(all_spans: list[Spans]) -> Spans:
    codes = np.unique(np.concatenate([s.starts << 8 | (s.ends - s.starts) for s in all_spans]))
    return Spans(codes >> 8, (codes >> 8) + (codes & 0xFF))
