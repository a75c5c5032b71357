"""Joins lines that were broken to fit a width, and drops what is printed on every page.

A line's end ends a phrase. That is right for a heading or a list, and wrong in a paragraph.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Final

_HAN: Final = "\u2e80-\u9fff\uff00-\uffef"
_WIDE: Final = re.compile(f"[{_HAN}]")
_WIDE_OR_QUOTE: Final = re.compile(f"[{_HAN}“”‘’—…]")
_FIRST_WORD: Final = re.compile(f"[{_HAN}]{{1,2}}|[^\\s{_HAN}]{{1,30}}")
_CLOSED: Final = re.compile(r"[.!?:。！？：][\"'”’)）」]*$")
_SENTENCE_END: Final = re.compile(r"[A-Za-z)\"”][.!?](?:[\s\"”]|$)|。")
_ABBREVIATION: Final = re.compile(r"\b(?:[A-Z]|Mrs?|Ms|Dr|St|Prof|Gen|Gov|Sen|Rep|No)\.$")
_ITEM: Final = re.compile(
    r"[-*+#>|–]+\s|[•·▪●○■◆\uf000-\uf0ff]|\(?(?:\d{1,2}|[a-z]|[ivx]{1,4})[.)]\s|\d{1,2}、"
    r"|[一二三四五六七八九十]{1,3}、|[（(][一二三四五六七八九十]{1,3}[）)]|[-=_*]{3}"
)
_WORD_END: Final = re.compile(r"([^\W\d_]{1,40})-$")
_WORD_START: Final = re.compile(r"[^\W\d_]{1,40}")
_WORDS: Final = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_DIGITS: Final = re.compile(r"\d+")
_PAGE_NUMBER: Final = re.compile(
    r"\W{0,3}(?:page |第 ?)?(?:\d{1,4}|[ivx]{1,5})(?: ?(?:of|/) ?\d{1,4}| ?页)?\W{0,3}",
    re.IGNORECASE,
)
_NARROWEST: Final = 28
_FULL: Final = 0.85
"""A proportional font, or a careful typist, leaves a line this far short of the width."""


def unwrap(text: str) -> str:
    """Return text with each paragraph on one line, if it was wrapped at a fixed width."""
    if "\f" in text:
        text = _without_page_breaks(text.split("\f"))
    lines = [line.rstrip() for line in text.split("\n")]
    if not (width := _wrapped_at(lines)):
        return text
    return join_lines(lines, (_goes_on(line, after, width) for line, after in pairwise(lines)))


def join_lines(lines: Sequence[str], goes_on: Iterable[bool]) -> str:
    """Join the lines. `goes_on` says, of each but the last, whether the next one continues it."""
    pieces = list(lines[:1])
    words: set[str] | None = None
    for after, is_joined in zip(lines[1:], goes_on, strict=True):
        if not is_joined:
            pieces += ["\n", after]
            continue
        line, after = pieces[-1], after.lstrip()
        if line.endswith("-") and after.startswith(("and ", "or ")):  # as in pre- and post-war
            pieces.append(" ")
        elif (start := _WORD_END.search(line[-41:])) and (end := _WORD_START.match(after)):
            words = words or set(_WORDS.findall(" ".join(lines).lower()))
            pieces[-1] = line[:-1] if _is_one_word(start[1], end[0], words) else line
        elif line.endswith("\xad"):
            pieces[-1] = line[:-1]
        elif not (_is_unspaced(line[-2:], after[:2]) or re.search(r"\w[-/]$", line[-2:])):
            pieces.append(" ")
        pieces.append(after)
    return "".join(pieces)


def join_soft_breaks(text: str, mark: str) -> str:
    """Join the lines of a format that has a `mark` for a break inside a paragraph."""
    lines = text.split(mark)
    ends = [line.rpartition("\n")[2] for line in lines]
    # People also type a list with an item on each line, and no signs before them.
    goes_on = (
        columns_of(end) >= _NARROWEST and may_go_on(end, after)
        for end, after in zip(ends, lines[1:], strict=False)
    )
    return join_lines(lines, goes_on)


def may_go_on(line: str, after: str) -> bool:
    """Say whether the words allow that a full line goes on in the next."""
    if not (line and (after := after.lstrip())) or _ITEM.match(after):
        return False
    end = line[-12:]
    return not _CLOSED.search(end) or after[0].islower() or bool(_ABBREVIATION.search(end))


def surely_goes_on(line: str, after: str) -> bool:
    """Say whether the words themselves show that a sentence goes on in the next line."""
    is_open = after.lstrip()[:1].islower() and not _CLOSED.search(line[-12:])
    return bool(is_open or _WORD_END.search(line[-2:])) and may_go_on(line, after)


def first_word(line: str) -> str:
    """Return what would have had to fit at the end of the line before."""
    return word[0] if (word := _FIRST_WORD.match(line.lstrip())) else ""


def columns_of(text: str) -> int:
    """Return the width of a text in a fixed-width font."""
    return len(text) if text.isascii() else len(text) + len(_WIDE_OR_QUOTE.findall(text))


def running_heads(margins: Sequence[Iterable[tuple[str, object]]]) -> set[tuple[str, object]]:
    """Take each page's outermost lines and their places, and return the headers and footers."""
    counts = Counter(k for margin in margins for k in {_pageless(*line) for line in margin})
    return {
        line
        for margin in margins
        for line in margin
        if counts[_pageless(*line)] > 1 or _PAGE_NUMBER.fullmatch(line[0].strip())
    }


def _pageless(text: str, place: object) -> tuple[str, object]:
    return "".join(_DIGITS.sub("", text).split()), place


def _without_page_breaks(pages: list[str]) -> str:
    lines = [page.strip("\n").rstrip().split("\n") for page in pages if page.strip()]
    margins = [[(page[0], "top"), (page[-1], "bottom")] for page in lines]
    heads = running_heads(margins)
    kept = (
        page[(top in heads) : len(page) - (bottom in heads)]
        for page, (top, bottom) in zip(lines, margins, strict=True)
    )
    return "\n".join("\n".join(page).strip("\n") for page in kept)


def _wrapped_at(lines: Sequence[str]) -> int | None:
    """Return the width that many lines fill in mid-sentence, and that few lines exceed."""
    breaks = [pair for pair in pairwise(lines) if may_go_on(*pair)]
    spaced = sorted(
        columns_of(line)
        for line, after in breaks
        if (surely_goes_on(line, after) or (line.isupper() and after.isupper()))
        and not line.endswith((";", "; and", "; or"))  # a statute's clauses
    )
    # Chinese has no capitals to go by. But it can break anywhere, so its lines are all but equal.
    unspaced = [line for line, after in breaks if _is_unspaced(line[-2:], after.lstrip()[:2])]
    count, width = max(
        _fullest(spaced, 0.75, 1),
        _fullest(sorted(map(columns_of, unspaced)), 0.95, 2),
        _fullest(sorted(2 * len(line) for line in unspaced), 0.97, 2),  # or by characters
    )
    widths = [columns_of(line) for line in lines]
    is_prose = 20 * sum(1 for line in lines if _SENTENCE_END.search(line)) >= count
    is_limit = 2 * sum(w for w in widths if w > 1.2 * width) < count * width
    is_usual = count * width >= 0.45 * sum(columns_of(line) for line, _ in breaks)
    return width if width >= _NARROWEST and is_prose and is_limit and is_usual else None


def _fullest(widths: list[int], share: float, least: int) -> tuple[int, int]:
    """Find the width that most of the sorted widths are just under. Return their number, and it."""
    counts = (
        (bisect_right(widths, width) - bisect_left(widths, share * width), width)
        for width in set(widths)
    )
    return max(
        (band for band in counts if band[0] >= least), key=lambda b: b[0] * b[1], default=(0, 0)
    )


def _goes_on(line: str, after: str, width: int) -> bool:
    columns = columns_of(line)
    if columns > 1.2 * width or not may_go_on(line, after):
        return False
    if surely_goes_on(line, after):
        return columns >= width / 2
    if after.startswith("\u3000") and not line.startswith("\u3000\u3000\u3000"):
        return False  # a Chinese paragraph's indent
    filled = max(columns, 2 * len(line) * bool(_WIDE.search(line)))
    return filled + 1 + columns_of(first_word(after)) >= _FULL * width


def _is_unspaced(end: str, start: str) -> bool:
    """Say whether a break lies in Chinese, where it takes the place of no space."""
    return bool(_WIDE.search(end + start))


def _is_one_word(start: str, end: str, words: set[str]) -> bool:
    """Say whether a line's last hyphen only divides a word: in tur-bine, but not in long-term."""
    if end[0].isupper() and not start.isupper():
        return False
    start, end = (unicodedata.normalize("NFKC", part).lower() for part in (start, end))
    if (start + end in words) != (f"{start}-{end}" in words):
        return start + end in words
    from wordfreq import zipf_frequency

    whole, *parts = (zipf_frequency(word, "en") for word in (start + end, start, end))
    # Common words are also run together by mistake, so the whole must be common beside its parts.
    return min(parts) < 2 or whole > min(parts) - 2
