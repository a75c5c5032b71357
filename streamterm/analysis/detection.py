"""Tells the documents that are in neither Chinese nor English.

Losing a document is worse than counting a foreign one, so a text is foreign only on clear evidence.
Nearly all texts are cleared by a glance, which costs far less than a language detector would.
"""

import re
from collections import Counter, defaultdict
from functools import cache
from itertools import islice
from math import log10
from typing import Final

from streamterm.analysis.languages import UNSPACED_LETTERS
from streamterm.analysis.languages.english.tagger import is_ordinary
from streamterm.analysis.languages.frequencies import frequency_bands

SAMPLE_CHARACTERS: Final = 300
"""A longer text is read in several places. It is foreign only if all of them are."""
SAMPLES: Final = 5
LEAST_EVIDENCE: Final = 5.0
"""Another language must make a text's words 10 to the power of this times as likely as English."""
_COMMON_WORDS: Final = 3000
_RARE: Final = 1e-6
"""Any language may borrow a word this often."""
_LATIN_SCRIPT: Final = (
    "ca cs da de es fi fil fr hu id is it lt lv ms nb nl pl pt ro sh sk sl sv tr vi"
)

_KANA: Final = "ぁ-ねは-ゖァ-ヺ"  # without の, which Chinese uses as an ornament
_OTHER_SCRIPTS: Final = "\u0370-\u1dff\u1f00-\u1fff\uac00-\ud7a3"
_HAS_OTHER_SCRIPT: Final = re.compile(f"[{_KANA}{_OTHER_SCRIPTS}]").search
_KANA_LETTER: Final = re.compile(f"[{_KANA}]")
_OTHER_LETTER: Final = re.compile(f"[{_OTHER_SCRIPTS}]")
_UNSPACED_LETTER: Final = re.compile(f"[{UNSPACED_LETTERS}]")
_LATIN_LETTER: Final = re.compile("[A-Za-z]")
_CHINESE_GRAMMAR: Final = re.compile("[这這们們吗嗎呢吧说说为么麼从對对将发，]|的[^なにでだ]")
_QUOTATION: Final = re.compile("[《“「『(（][^\n《“「『(（]{1,60}?[》”」』)）]")
_ENGLISH_GRAMMAR: Final = re.compile(" (?:the|and|with|from|that|this|you|have|after|says) ")
_WORD: Final = re.compile(r"[^\W\d_]+")


def is_other_language(title: str, text: str) -> bool:
    """Say whether a cleaned document is clearly in some language other than Chinese and English."""
    if len(text) <= SAMPLE_CHARACTERS:
        return _is_foreign(f"{title} {text}")
    last = len(text) - SAMPLE_CHARACTERS
    starts = (last * n // (SAMPLES - 1) for n in range(SAMPLES))
    return all(_is_foreign(text[start : start + SAMPLE_CHARACTERS]) for start in starts)


def _is_foreign(text: str) -> bool:
    if not text.isascii():
        if _HAS_OTHER_SCRIPT(text) and _is_in_another_script(text):
            return True
        if _UNSPACED_LETTER.search(text):
            return False
    return not _ENGLISH_GRAMMAR.search(text) and _has_foreign_words(text)


def _is_in_another_script(text: str) -> bool:
    # Chinese and English quote foreign names and titles in their own script.
    unquoted = _QUOTATION.sub("", text)
    kana, others, unspaced, latin = (
        len(letter.findall(unquoted))
        for letter in (_KANA_LETTER, _OTHER_LETTER, _UNSPACED_LETTER, _LATIN_LETTER)
    )
    if kana >= 2 and 6 * kana >= unspaced and 2 * (kana + unspaced) > latin:
        return 2 * kana > unspaced * bool(_CHINESE_GRAMMAR.search(unquoted))
    return others >= 4 and others > latin + 3 * unspaced


def _has_foreign_words(text: str) -> bool:
    """Weigh the words in lower case. Those with capitals may be names, which prove nothing."""
    words = {word for word in _WORD.findall(text) if word.islower()}
    if 3 * sum(map(is_ordinary, words)) >= 2 * len(words):
        return False
    english, others = _frequencies()
    evidence = Counter[str]()
    for word in words:
        evidence.update(others.get(word))
    against = sum(english.get(word, 0) for word in words)
    return max(evidence.values(), default=0) - against >= LEAST_EVIDENCE


@cache
def _frequencies() -> tuple[dict[str, float], dict[str, dict[str, float]]]:
    """Return how far above rare each word is in English, and in each language that uses it much."""

    def levels(code: str, most: int | None) -> dict[str, float]:
        bands = frequency_bands(code, "small")
        rated = ((word, -n / 100 - log10(_RARE)) for n, band in enumerate(bands) for word in band)
        return dict(islice(rated, most))

    others: dict[str, dict[str, float]] = defaultdict(dict)
    for code in _LATIN_SCRIPT.split():
        for word, level in levels(code, _COMMON_WORDS).items():
            others[word][code] = level
    return levels("en", None), others
