"""Folds and tokenises text. The index, the scan and queries all go through this one function.

A token is a word, which is a run of letters and digits, or else one character: a Chinese one or a
sign. Folded text has exactly one space on each side of a word, and no other spaces. So a text holds
a phrase just if its folded form holds the phrase's:

    "A Heat-Pump, by 華為 (Nova16)"   becomes   " a heat pump , by 华为( nova16 )"
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import Final, NamedTuple

import numpy as np

from streamterm.analysis import languages
from streamterm.analysis.clean import normalize
from streamterm.analysis.languages.interface import unaccented
from streamterm.analysis.posts import TOPIC_END, close_topics
from streamterm.models.strings import Ints, Mask, code_points, offsets

SINGLE, LETTER, DIGIT, SPACE = range(4)
"""The kinds of character. One that is SINGLE is a token by itself."""
JOINERS: Final = ".,-'+#"
"""These signs are a token, a part of one or a space, according to their neighbours."""
CASED_LETTERS: Final = 15
"""A word's casing has a bit for each of its first characters, which is set for a capital."""

# A character's entry has its folded form in 16 bits, its kind in the next 2, and then these flags.
_KIND, _CAPITAL, _JOINER, _KNOWN = 3 << 16, 1 << 18, 1 << 19, 1 << 20
_IRREGULAR: Final = 1 << 21
"""The entry of a character that folds to none or to several."""
_entries: Final = np.zeros(0x110000, np.uint32)
"""It is filled as characters are met, so that a short query need not wait for all of Unicode."""

_ALIKE: Final = str.maketrans("‘’ʼ׳״“”„«»「」–•‧・", "'" * 4 + '"' * 8 + "-···")
_MARGIN: Final = "\n" * 4
"""It lets the rules look at a character's neighbours without minding the ends of the array."""


class FoldedTexts(NamedTuple):
    """Several texts, folded, end to end, with a line break between them."""

    units: Ints
    """The folded characters in UTF-16."""
    starts: Ints
    """Where each text starts."""
    capitalised: Ints
    """Where each word starts that was written with a capital."""
    casings: Ints
    """The casing of each of those words."""
    kinds: Ints
    """The kind of each unit."""
    origins: Ints | None = None
    """If it was asked for, the place of each unit in its own text as that was given."""


def fold_texts(texts: Sequence[str], *, with_origins: bool = False) -> FoldedTexts:
    """Fold case, width, accents, script, hyphens and spacing."""
    codes = code_points("\n".join([_MARGIN, *map(close_topics, texts), _MARGIN]))
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    starts = given_starts = offsets(lengths + 1)[:-1] + len(_MARGIN) + 1
    entries, widths = _look_up(codes)
    if widths is not None:
        starts = offsets(widths)[starts]
    kinds = (entries >> 16).astype(np.uint8) & 3
    is_kept = _apply_joiners(entries, kinds)

    # Places among the characters that are kept, and then among those and the new spaces.
    kept_before = is_kept.cumsum(dtype=np.int32) - is_kept
    in_word = is_in_word(kinds)
    changes = np.flatnonzero(in_word[1:] != in_word[:-1]) + 1
    edges = kept_before[changes]
    edges = edges[np.diff(edges, prepend=-1) != 0]
    word_starts = kept_before[changes[in_word[changes]]]
    capitalised, casings = _casings(word_starts, kept_before[entries & _CAPITAL != 0])
    capitalised += edges.searchsorted(capitalised, "right")
    starts = kept_before[starts] + edges.searchsorted(kept_before[starts])

    units = np.insert(entries.astype(np.uint16)[is_kept], edges, ord(" "))
    origins = None
    if with_origins:
        origins = np.arange(len(codes)).repeat(1 if widths is None else widths)[is_kept]
        origins = np.insert(origins, edges, origins[edges])
        origins -= np.append(0, given_starts).repeat(np.diff(starts, prepend=0, append=len(units)))
    kinds = np.insert(kinds[is_kept], edges, SPACE)
    return FoldedTexts(units, starts, capitalised, casings, kinds, origins)


def is_in_word(kinds: Ints) -> Mask:
    """Mark the letters and digits."""
    marks: Mask = (kinds == LETTER) | (kinds == DIGIT)
    return marks


def has_letter(token: str) -> bool:
    """Say whether a folded token is a word with a letter, and so has a casing."""
    return LETTER in map(kind_of, token)


def spell(units: Ints) -> str:
    """Return folded text as a string, with one character for each unit."""
    return units.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")


@cache
def kind_of(character: str) -> int:
    """Return the kind of a folded character."""
    if character.isdecimal():
        return DIGIT
    is_letter = unicodedata.category(character)[0] in "LM"
    if is_letter and not languages.is_searched_alone(character):
        return LETTER
    return SPACE if character == " " else SINGLE


def _look_up(codes: Ints) -> tuple[Ints, Ints | None]:
    """Return the entries of some characters and, unless each has one, how many each has."""
    entries = _entries.take(codes)
    if not entries.all():
        for code in np.unique(codes[entries == 0]).tolist():
            _entries[code] = folded[0] if len(folded := fold_character(code)) == 1 else _IRREGULAR
        entries = _entries.take(codes)
    if not len(irregular := np.flatnonzero(entries == _IRREGULAR)):
        return entries, None
    expansions = list(map(fold_character, codes[irregular].tolist()))
    widths = np.ones(len(codes), np.int64)
    widths[irregular] = list(map(len, expansions))
    entries = entries.repeat(widths)
    entries[entries == _IRREGULAR] = list(chain.from_iterable(expansions))
    return entries, widths


@cache
def fold_character(code: int) -> tuple[int, ...]:
    """Return the entries of what one character folds to. An accent or an invisible has none."""
    text = normalize(chr(code))
    if unicodedata.east_asian_width(chr(code)) == "F":  # `normalize` keeps Chinese punctuation
        text = unicodedata.normalize("NFKC", text)
    entries = []
    for character in unaccented(text).translate(_ALIKE):
        # A Chinese comma is in no number, and the sign that closes a topic is in no word.
        is_joiner = character in JOINERS and chr(code) not in ("，", TOPIC_END)
        flags = _KNOWN | _CAPITAL * character.isupper() | _JOINER * is_joiner
        folded = languages.fold_script(character.casefold())
        kind = kind_of(folded[0])
        flags &= ~(_CAPITAL * (kind != LETTER))
        units = np.frombuffer(folded.encode("utf-16-le"), "<u2").tolist()
        entries += [unit | kind << 16 | flags for unit in units]
    return tuple(entries)


def _apply_joiners(entries: Ints, kinds: Ints) -> Mask:
    """Settle the kinds of the signs that may be inside a token, and mark the characters to keep."""
    places = np.flatnonzero(entries & _JOINER != 0)
    around = places + np.arange(-4, 5)[:, None]
    near_units, near_kinds = entries[around] & 0xFFFF, kinds[around]

    def is_at(shift: int, characters: str) -> Mask:
        marks: Mask = np.logical_or.reduce([near_units[4 + shift] == ord(c) for c in characters])
        return marks

    def has(kind: int, *shifts: int) -> Mask:
        marks: Mask = (near_kinds[[4 + shift for shift in shifts]] == kind).all(axis=0)
        return marks

    def is_initial(shift: int) -> Mask:
        marks: Mask = has(LETTER, shift) & is_gap[4 + shift - 1] & is_gap[4 + shift + 1]
        return marks

    is_gap = ~is_in_word(near_kinds)
    is_hyphen = is_at(0, "-") & ~is_at(-1, " \n-") & ~is_at(1, " \n-")
    is_decimal = is_at(0, ".") & has(DIGIT, -1, 1)  # 4.5
    is_decimal |= is_at(0, ",") & has(DIGIT, -1, 1, 2, 3) & ~has(DIGIT, 4)  # 1,000
    is_inside = is_at(0, "+") & has(LETTER, -1) & is_at(1, "+")  # C++
    is_inside |= is_at(0, "+") & has(LETTER, -2) & is_at(-1, "+")
    is_inside |= is_at(0, "+#") & is_initial(-1) & is_gap[4 + 1]  # F#, but not Disney+
    is_inside |= is_at(0, "'") & is_at(-1, "n") & is_at(1, "t") & is_initial(1)  # don't
    ends_initial = is_at(0, ".") & is_initial(-1)
    is_inner_dot = ends_initial & is_initial(1)  # the first of U.S.
    is_final_dot = ends_initial & ~is_inner_dot & is_at(-2, ".") & is_initial(-3)

    kinds[places[is_hyphen | is_final_dot]] = SPACE
    kinds[places[is_decimal]] = DIGIT
    kinds[places[is_inside | is_inner_dot]] = LETTER
    is_kept: Mask = kinds != SPACE
    is_kept[places[is_inner_dot]] = False
    return is_kept


def _casings(word_starts: Ints, capitals: Ints) -> tuple[Ints, Ints]:
    """Return where the words with capitals start, and their casings.

    Words at [0, 9] and capitals at [0, 2] give the start [0] and the casing [0b101].
    """
    owners = word_starts[word_starts.searchsorted(capitals, "right") - 1]
    is_counted = capitals - owners < CASED_LETTERS
    owners, bits = owners[is_counted], 1 << (capitals - owners)[is_counted]
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    return owners[firsts], np.add.reduceat(bits, firsts) if len(firsts) else bits
