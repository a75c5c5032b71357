"""Finding the user's own phrases in a text, as whole words."""

from collections.abc import Iterable
from itertools import accumulate

import numpy as np

from streamterm.analysis.languages.chinese.edges import splits_words
from streamterm.analysis.spans import Spans
from streamterm.analysis.tokens import Tokens

_MAX_TOKENS = 255


class Dictionary:
    """Holds the keys of the user's phrases, so that they can be found among tokens."""

    def __init__(self, keys: Iterable[str]) -> None:
        self._keys = frozenset(keys)
        # By character, since the segmenter may cut a phrase otherwise in each sentence.
        self._prefixes = frozenset(prefix for key in self._keys for prefix in accumulate(key + " "))

    def find(self, tokens: Tokens) -> Spans:
        """Return every run of tokens that is one of the user's phrases."""
        found = []
        keys = tokens.folded.tolist() if self._keys else []
        for start in [place for place, key in enumerate(keys) if key in self._prefixes]:
            phrase = ""
            for end in range(start + 1, min(len(keys), start + _MAX_TOKENS) + 1):
                phrase += keys[end - 1]
                if phrase not in self._prefixes:
                    break
                if keys[start] and keys[end - 1] and phrase.removesuffix(" ") in self._keys:
                    found.append((start, end))
        spans = Spans(*np.array(found, np.int64).reshape(-1, 2).T)
        starts, ends = tokens.folded.starts[spans.starts], tokens.folded.ends[spans.ends - 1]
        return spans.where(~splits_words(tokens.folded.characters, starts, ends))
