"""Japanese, by Sudachi. It is counted if the extra `japanese` is installed."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, Final

from streamterm.analysis.languages.morphemes import Kind, by_morphemes

_KINDS: Final = {
    ("名詞", "普通名詞"): Kind.NOUN,
    ("名詞", "固有名詞"): Kind.NAME,
    ("名詞", "数詞"): Kind.NUMBER,
    ("接尾辞", "名詞的"): Kind.NOUN,
    ("接頭辞", "*"): Kind.NOUN,
}
_NO_THINGS: Final = frozenset(["副詞可能", "助数詞可能", "助数詞"])
"""These nouns say when or how many, unless they are a part of a compound."""
_HIRAGANA: Final = re.compile("[ぁ-ゖ]+")


def _morphemes(line: str) -> Iterator[tuple[int, Kind]]:
    last = Kind.OTHER
    for morpheme in _sudachi().tokenize(line):
        tags = morpheme.part_of_speech()
        kind = _KINDS.get(tags[:2], Kind.OTHER)
        is_aside = tags[2] in _NO_THINGS and last not in (Kind.NOUN, Kind.NAME)
        # A noun in hiragana is nearly always one of grammar, or an honorific.
        if kind == Kind.NOUN and (is_aside or _HIRAGANA.fullmatch(morpheme.surface())):
            kind = Kind.OTHER
        yield morpheme.begin(), (last := kind)


@cache
def _sudachi() -> Any:
    from sudachipy import Dictionary

    return Dictionary().create()


JAPANESE: Final = by_morphemes("ja", _morphemes, is_spaced=False)
