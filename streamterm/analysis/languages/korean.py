"""Korean, by Kiwi. It is counted if the extra `korean` is installed."""

from collections.abc import Iterator
from functools import cache
from itertools import zip_longest
from typing import Any, Final

from streamterm.analysis.languages.morphemes import Kind, by_morphemes

_KINDS: Final = {
    **dict.fromkeys(["NNG", "XPN", "SH"], Kind.NOUN),
    **dict.fromkeys(["NNP", "SL"], Kind.NAME),
    **dict.fromkeys(["SN", "NR"], Kind.NUMBER),
}
_MAKE_VERBS: Final = ("XSV", "XSA")


def _morphemes(line: str) -> Iterator[tuple[int, Kind]]:
    """Yield a compound as one word, as it is written, and the particles after it as another."""
    tokens, last, end = _kiwi().tokenize(line), Kind.OTHER, -1
    for token, following in zip_longest(tokens, tokens[1:]):
        kind = _KINDS.get(token.tag, Kind.OTHER)
        if following and following.tag.startswith(_MAKE_VERBS):
            kind = Kind.OTHER
        is_suffix = token.tag in ("XSN", "SN") and token.form not in ("들", "님", "씩", "쯤")
        is_attached = token.start == end and last in (Kind.NOUN, Kind.NAME)
        if not (is_attached and (kind in (Kind.NOUN, Kind.NAME) or is_suffix)):
            yield token.start, (last := kind)
        end = token.start + token.len


@cache
def _kiwi() -> Any:
    from kiwipiepy import Kiwi

    return Kiwi(num_workers=1, load_multi_dict=False, load_typo_dict=False)


KOREAN: Final = by_morphemes("ko", _morphemes, is_spaced=True)
