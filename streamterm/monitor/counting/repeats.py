"""What a batch repeats of itself or of the store: documents, lines and whole stories."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Final, NamedTuple, TypeAlias
from urllib.parse import urlsplit

from xxhash import xxh3_64_digest, xxh3_128_digest

from streamterm.counters.strings import Ints
from streamterm.documents import Document
from streamterm.text import fingerprints
from streamterm.text.clean import clean

Lookup: TypeAlias = Callable[[Sequence[bytes]], dict[bytes, bytes]]

LINES_AT_EACH_END: Final = 32
"""Only so many of a document's lines are remembered."""
_FEWEST_BINS: Final = 10


class Cleaned(NamedTuple):
    """What can be worked out about a document without the store."""

    document: Document
    title: str
    lines: list[str]
    hashes: Ints | None

    @classmethod
    def of(cls, document: Document) -> "Cleaned":
        title, text = clean(document.title, document.text)
        lines = fingerprints.passages(text, has_source=bool(document.source or document.url))
        return cls(document, title, lines, fingerprints.minhash(" ".join(lines)))


@dataclass
class Filing:
    """One document in one of its domains."""

    cleaned: Cleaned
    domain: str
    fresh_lines: list[str] = field(default_factory=list)
    """The lines that its source has not used before in this domain."""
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


def file_documents(documents: Sequence[Cleaned], memory: Memory) -> list[list[Filing]]:
    """For each document, its filings in the domains that do not have it yet."""
    every = [[Filing(one, domain) for domain in one.document.domains] for one in documents]
    memory.fetch(identity(filing) for filings in every for filing in filings)
    new = [[f for f in filings if memory.claim(identity(f), f)] for filings in every]
    for listed, filings in zip(every, new, strict=True):
        for filing in filings:
            filing.is_echo = filing is not filings[0] or len(filings) < len(listed)
    flat = [filing for filings in new for filing in filings]
    _find_repeated_lines(flat, memory)
    _find_copies(flat, memory)
    return new


def identity(filing: Filing) -> bytes:
    return xxh3_128_digest(f"{filing.domain}\0{filing.cleaned.document.identity}".encode())


def _find_repeated_lines(filings: list[Filing], memory: Memory) -> None:
    keys = [_line_keys(filing) for filing in filings]
    memory.fetch(key for by_line in keys for key in by_line.values())
    for filing, by_line in zip(filings, keys, strict=True):
        repeated = {line for line, key in by_line.items() if not memory.claim(key, filing)}
        filing.fresh_lines = [line for line in filing.cleaned.lines if line not in repeated]


def _line_keys(filing: Filing) -> dict[str, bytes]:
    document, _, lines, _ = filing.cleaned
    if len(lines) < 2:
        return {}  # all that it says, so not furniture
    scope = f"{filing.domain}\0{source_of(document)}\0"
    ends = lines[:LINES_AT_EACH_END] + lines[LINES_AT_EACH_END:][-LINES_AT_EACH_END:]
    return {line: xxh3_64_digest((scope + line).encode()) for line in ends}


def source_of(document: Document) -> str:
    try:
        return document.source or urlsplit(document.url or "").netloc
    except ValueError:
        return ""


class _Story:
    """A text's MinHash, and the fingerprints under which its like would be stored.

    The first domain to carry a story stores it under the shared keys, and later ones under
    their own. So one look-up tells a copy within the domain from an echo of another domain.
    """

    def __init__(self, hashes: Ints, domain: str) -> None:
        self.hashes = hashes
        self.signature = fingerprints.signature(hashes)
        self.owner = xxh3_64_digest(domain.encode())[:4]
        self.shared_keys = fingerprints.bands(hashes)
        self.own_keys = [xxh3_64_digest(key + self.owner) for key in self.shared_keys]

    def matches(self, memory: Memory) -> list[tuple[bytes, bytes]]:
        """The owner and signature of each stored story that is like this one."""
        values = {memory.get(key) for key in self.shared_keys + self.own_keys}
        return [
            (value[:4], value[4:])
            for value in values
            if value
            and fingerprints.similarity(fingerprints.agreement(self.signature, value[4:]))
            >= fingerprints.SIMILAR
        ]


def _find_copies(filings: list[Filing], memory: Memory) -> None:
    stories = [_stories(filing) for filing in filings]
    memory.fetch(key for pair in stories for s in pair if s for key in s.shared_keys + s.own_keys)
    for filing, (whole, fresh) in zip(filings, stories, strict=True):
        if whole is None:
            continue
        story, owners = fresh or whole, set()
        for owner, signature in whole.matches(memory):
            if not _shares_only_a_footer(filing, whole, fresh, signature):
                owners.add(owner)
        if story is not whole:
            owners.update(owner for owner, _ in story.matches(memory))
        filing.is_copy = story.owner in owners
        filing.is_echo |= bool(owners)
        if not filing.is_copy:
            for key in story.own_keys if owners else story.shared_keys:
                memory.claim(key, filing, story.owner + story.signature)


def _stories(filing: Filing) -> tuple[_Story | None, _Story | None]:
    """Of the whole text, and of its fresh lines."""

    def story(hashes: Ints | None) -> _Story | None:
        return None if hashes is None else _Story(hashes, filing.domain)

    whole = story(filing.cleaned.hashes)
    if filing.fresh_lines == filing.cleaned.lines:
        return whole, whole
    return whole, story(fingerprints.minhash(" ".join(filing.fresh_lines)))


def _shares_only_a_footer(
    filing: Filing, whole: _Story, fresh: _Story | None, signature: bytes
) -> bool:
    """Two short items above one long footer look alike, but neither is a copy."""
    if fresh is whole or not filing.fresh_lines:
        return False
    lines = filing.cleaned.lines
    header = lines[: lines.index(filing.fresh_lines[0])]
    if 2 * sum(map(len, header)) > sum(map(len, lines)) - sum(map(len, filing.fresh_lines)):
        return False  # it opens like the original, and adds to it
    if fresh is None:
        return not header
    from_fresh_lines = whole.hashes == fresh.hashes
    if from_fresh_lines.sum() < _FEWEST_BINS:
        return False
    agreeing = fingerprints.agreement(whole.signature, signature)
    return fingerprints.similarity(agreeing[from_fresh_lines]) < fingerprints.SIMILAR / 2
