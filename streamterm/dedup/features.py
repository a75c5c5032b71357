"""All that deduplication needs to know of a document, worked out without the store."""

import re
from typing import Final, NamedTuple, Self

from streamterm.analysis import languages
from streamterm.analysis.clean import clean
from streamterm.analysis.matching import fold
from streamterm.dedup import lines, minhash
from streamterm.models.documents import Document

LEAD_BYTES: Final = 200
MOST_NAMES: Final = 6
OTHER_WORDS: Final = 2
_FIGURE: Final = re.compile(r"\d+(?:\.\d+)?")


class Features(NamedTuple):
    """A cleaned document, and what it is compared with others by."""

    document: Document
    title: str
    lines: list[str]
    bands: list[bytes]
    """These and the signature are empty for a text that is too short to be a copy."""
    signature: bytes
    subject: str
    """What it is about: the names and figures that it opens with, between spaces."""

    @classmethod
    def of(cls, document: Document) -> Self:
        """Clean a document, and work out its features."""
        title, text = clean(document.title, document.text)
        passages = lines.passages(text, document)
        hashes = minhash.minhash(title, passages)
        if hashes is None:
            return cls(document, title, passages, [], b"", "")
        bands, signature = minhash.bands(hashes), minhash.signature(hashes)
        return cls(document, title, passages, bands, signature, _subject(passages or [title]))

    def mentions(self, subject: str) -> bool:
        """Say whether this document has every word of another's subject."""
        text = fold("\n".join([self.title, *self.lines]))
        return all(word in text for word in subject.split())


def _subject(passages: list[str]) -> str:
    lead = " ".join(passages[:3])[:LEAD_BYTES].encode()[:LEAD_BYTES].decode(errors="ignore")
    names: list[str] = []
    others: list[str] = []
    for language in languages.LANGUAGES:
        found = language.telling_words(lead)
        names, others = names + found[0], others + found[1]
    # A text may open with no name at all, and then its first words tell it from others.
    words = [*names[:MOST_NAMES], *_FIGURE.findall(lead)[:MOST_NAMES], *others[:OTHER_WORDS]]
    return fold(" ".join(dict.fromkeys(words)))
