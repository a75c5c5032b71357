"""All that deduplication needs to know of a document, worked out without the store."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Final, Self

from streamterm.analysis import languages
from streamterm.analysis.clean import clean
from streamterm.analysis.detection import detect
from streamterm.analysis.languages import fold
from streamterm.dedup import lines
from streamterm.dedup.minhash import NO_MINHASH, MinHash, minhashes
from streamterm.models.documents import Document

LEAD_BYTES: Final = 200
MOST_NAMES: Final = 6
OTHER_WORDS: Final = 2
_FIGURE: Final = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")


@dataclass(slots=True)
class Features:
    """A cleaned document, and what it is compared with others by."""

    document: Document
    title: str
    lines: list[str]
    lead: str
    """The document's opening, which says what it is about."""
    language: str
    minhash: MinHash = NO_MINHASH
    """It is empty until `add_minhashes` has worked it out."""

    @classmethod
    def of(cls, document: Document) -> Self:
        """Clean a document, and decide its language."""
        title, text = clean(document.title, document.text)
        passages = lines.passages(text, document)
        start = (" ".join(passages[:3]) or title)[:LEAD_BYTES]
        lead = start.encode()[:LEAD_BYTES].decode(errors="ignore")
        language = document.language or detect(title, text, document.feed_language)
        return cls(document, title, passages, lead, language)

    def has_subject_of(self, lead: str) -> bool:
        """Say whether this document is about the same names and figures as one that opens so.

        A copy may add some or leave some out. A form that is filled in again has one in place of
        another, so that each document has a word, or each a figure, that the other lacks.
        """
        if self.lead == lead:
            return True
        text, other = fold("\n".join([self.title, *self.lines])), fold(lead)
        own_words = _telling_words(self.lead, self.language)
        words_agree = all(word in text for word in _telling_words(lead, self.language)) or (
            bool(own_words) and all(word in other for word in own_words)
        )
        return words_agree and (_has_figures(text, lead) or _has_figures(lead, self.lead))


def add_minhashes(batch: Sequence[Features]) -> None:
    """Give each document its MinHash."""
    hashes = minhashes([(features.title, "".join(features.lines)) for features in batch])
    for features, minhash in zip(batch, hashes, strict=True):
        features.minhash = minhash


def names_in(lead: str, code: str) -> list[str]:
    """Return the names in a lead, as they are written."""
    return [
        name for language in languages.rules_for(code) for name in language.telling_words(lead)[0]
    ]


def _telling_words(lead: str, code: str) -> list[str]:
    """Return the names that a document opens with, folded."""
    names: list[str] = []
    others: list[str] = []
    for language in languages.rules_for(code):
        more_names, more_others = language.telling_words(lead)
        names, others = names + more_names, others + more_others
    # A text may open with no name at all, and then its first words tell it from others.
    return fold(" ".join([*names[:MOST_NAMES], *others[:OTHER_WORDS]])).split()


def _has_figures(text: str, lead: str) -> bool:
    """Say whether a text has the first figures of a lead."""
    return set(_figures(lead)[:MOST_NAMES]) <= set(_figures(text))


def _figures(text: str) -> list[Decimal]:
    return [Decimal(figure.replace(",", "")) for figure in _FIGURE.findall(text)]
