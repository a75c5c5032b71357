"""A text's words, as arrays."""

from dataclasses import dataclass

import numpy as np

from streamterm.analysis.words import Trait, among
from streamterm.models.strings import Ints, Mask, Pool, Strings


@dataclass(frozen=True)
class Tokens:
    """A text's tokens, as arrays. Token i is `text[offsets[i]:offsets[i + 1]]`."""

    text: Ints
    offsets: Ints
    tags: Ints
    traits: Ints
    folded: Strings
    """The tokens' keys, end to end."""
    words: Ints
    """Each token's place in `lemmas`."""
    lemmas: Pool

    def has(self, trait: int) -> Mask:
        """Mark the tokens that have any of those bits of `Trait`."""
        found: Mask = self.traits & trait != 0
        return found

    def tagged(self, tags: str) -> Mask:
        """Mark the tokens that have any of those letters of `Tag`."""
        return among(self.tags, tags)

    def are(self, mark: str) -> Mask:
        """Mark the tokens that begin with that character."""
        found: Mask = self.text[self.offsets[:-1]] == ord(mark)
        return found

    def characters(self, starts: Ints, ends: Ints) -> Ints:
        """Return the length of each run of tokens, in characters."""
        return self.offsets[ends] - self.offsets[starts]

    def keys(self, starts: Ints, ends: Ints) -> Strings:
        """Return the key of each run of tokens."""
        first, last = self.folded.starts[starts], ends - 1
        end = self.folded.ends[last] - (self.traits[last] & Trait.SPACED != 0)
        return Strings(self.folded.characters, first, np.where(ends > starts, end, first))

    def spellings(self, starts: Ints, ends: Ints) -> Strings:
        """Return each run of tokens as it is written, without the spaces around it."""
        first, end = self.offsets[starts], self.offsets[ends]
        space = ord(" ")
        first = first + (self.text[first] == space)
        end = end - (self.text[end - 1] == space)
        return Strings(self.text, first, np.maximum(first, end))  # a token may be one space


def ahead(marked: Mask) -> Mask:
    """Mark each token that stands before a marked one."""
    return np.concatenate([marked[1:], [False]])
