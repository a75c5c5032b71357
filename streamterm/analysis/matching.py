"""Finding terms again in short texts, without tagging them."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

from streamterm.analysis.languages.chinese.script import simplify


class Haystack:
    def __init__(self, texts: Sequence[str]) -> None:
        lowered = [text.lower() for text in texts]
        self._text = simplify("\n".join(["", *lowered, ""]))
        self._ends = list(accumulate(len(text) + 1 for text in lowered))

    def holders(self, spellings: Iterable[str]) -> set[int]:
        """The places of the texts that hold any of the spellings, in any case or script."""
        found, text = set(), self._text
        for needle in {simplify(spelling.lower()) for spelling in spellings if spelling}:
            start = text.find(needle)
            while start >= 0:
                end = start + len(needle)
                if not _is_one_word(text[start - 1 : start + 1]) and not _is_one_word(
                    text[end - 1 : end + 1]
                ):
                    found.add(bisect_right(self._ends, start))
                start = text.find(needle, end)
        return found


def _is_one_word(two_characters: str) -> bool:
    return two_characters.isascii() and two_characters.isalpha()
