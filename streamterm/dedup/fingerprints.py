"""A document on its way into a domain, and the fingerprints that it is checked against."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Final, NamedTuple, TypeAlias

from streamterm.analysis.clean import clean
from streamterm.dedup import minhash
from streamterm.models.documents import Document
from streamterm.models.strings import Ints

Lookup: TypeAlias = Callable[[Sequence[bytes]], dict[bytes, bytes]]

_HOST: Final = re.compile(r"(?:\w+:)?//([^/?#]*)")  # urlsplit would be 2% of all counting


class Cleaned(NamedTuple):
    """What can be worked out about a document without the store."""

    document: Document
    title: str
    lines: list[str]
    hashes: Ints | None

    @classmethod
    def of(cls, document: Document) -> "Cleaned":
        title, text = clean(document.title, document.text)
        lines = minhash.passages(text, has_source=bool(document.source or document.url))
        return cls(document, title, lines, minhash.minhash(title, lines))


@dataclass
class Filing:
    """One document in one of its domains."""

    cleaned: Cleaned
    domain: str
    fresh_title: str = ""
    """Without endings that its source has used before in this domain."""
    fresh_lines: list[str] = field(default_factory=list)
    """Likewise."""
    is_copy: bool = False
    """Its story is already counted in this domain."""
    is_echo: bool = False
    """Its story is already counted in another domain."""
    fingerprints: dict[bytes, bytes] = field(default_factory=dict)
    """Those that it is the first to have."""


class Memory:
    """The store's fingerprints, and those that the batch has added so far."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup
        self._known: dict[bytes, bytes] = {}
        self.relied_on: list[bytes] = []

    def fetch(self, keys: Iterable[bytes]) -> None:
        stored = self._lookup([key for key in set(keys) if key not in self._known])
        self._known.update(stored)
        self.relied_on += stored

    def get(self, key: bytes) -> bytes | None:
        return self._known.get(key)

    def claim(self, key: bytes, filing: Filing, value: bytes = b"") -> bool:
        """Give a fetched fingerprint to the filing, unless something had it before."""
        if key in self._known:
            return False
        self._known[key] = filing.fingerprints[key] = value
        return True


def source_of(document: Document) -> str:
    """Its `source`, or else its link's host."""
    return document.source or (host[1] if (host := _HOST.match(document.url or "")) else "")
