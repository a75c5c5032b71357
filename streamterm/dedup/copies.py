"""Finding syndicated copies: documents whose story is already counted."""

import re
from typing import Final, NamedTuple

from xxhash import xxh3_64_digest

from streamterm.dedup import minhash
from streamterm.dedup.fingerprints import Filing, Memory, source_of
from streamterm.models.strings import Ints

TEMPLATE_BYTES: Final = 1200
"""One source's texts that are shorter, under different titles, are a form filled in again."""
REISSUED: Final = 0.9
"""So are its longer ones, unless they are this similar."""
_FEWEST_BINS: Final = 10
_FIGURES: Final = re.compile(r"\d+")


class _Original(NamedTuple):
    """What the store keeps of a story: hashes of 4, 2 and 2 bytes, and its signature."""

    domain: bytes
    source: bytes
    title: bytes
    signature: bytes

    @classmethod
    def parse(cls, value: bytes) -> "_Original":
        return cls(value[:4], value[4:6], value[6:8], value[8:])


class _Story:
    """A text's MinHash, and the fingerprints under which its like would be stored.

    The first domain to carry a story stores it under the shared keys, and later ones under
    their own. So one look-up tells a copy within the domain from an echo of another domain.
    """

    def __init__(self, hashes: Ints, filing: Filing) -> None:
        self.hashes, self._filing = hashes, filing
        document, title, _, _ = filing.cleaned
        self._source = source_of(document)
        if not document.source:
            # A host may carry many outlets, so there only other figures in a title show a form.
            title = " ".join(_FIGURES.findall(title))
        self.own = _Original(
            xxh3_64_digest(filing.domain.encode())[:4],
            xxh3_64_digest(self._source.encode())[:2],
            xxh3_64_digest(title.encode())[:2],
            minhash.signature(hashes),
        )
        self.shared_keys = minhash.bands(hashes)
        self.own_keys = [xxh3_64_digest(key + self.own.domain) for key in self.shared_keys]

    def originals(self, memory: Memory) -> list[_Original]:
        values = set(map(memory.get, self.shared_keys + self.own_keys))
        return list(filter(self._repeats, (_Original.parse(value) for value in values if value)))

    def _repeats(self, other: _Original) -> bool:
        alike = minhash.similarity(minhash.agreement(self.own.signature, other.signature))
        document = self._filing.cleaned.document
        if self._source and other.source == self.own.source and other.title != self.own.title:
            return alike >= REISSUED and len(document.text.encode()) >= TEMPLATE_BYTES
        return alike >= minhash.SIMILAR


def find_copies(filings: list[Filing], memory: Memory) -> None:
    """Mark the copies and echoes, and give the others' stories their fingerprints."""
    stories = [_stories(filing) for filing in filings]
    distinct = {story for pair in stories for story in pair if story}
    memory.fetch(key for story in distinct for key in story.shared_keys + story.own_keys)
    for filing, (whole, fresh) in zip(filings, stories, strict=True):
        if whole is None:
            continue
        story = fresh or whole
        domains = {
            original.domain
            for original in whole.originals(memory)
            if not _shares_only_a_footer(filing, whole, fresh, original.signature)
        }
        if story is not whole:
            domains.update(original.domain for original in story.originals(memory))
        filing.is_copy = story.own.domain in domains
        filing.is_echo |= bool(domains)
        if not filing.is_copy:
            value = b"".join(story.own)
            for key in story.own_keys if domains else story.shared_keys:
                memory.claim(key, filing, value)


def _stories(filing: Filing) -> tuple[_Story | None, _Story | None]:
    """Of the whole text, and of its fresh lines."""

    def story(hashes: Ints | None) -> _Story | None:
        return None if hashes is None else _Story(hashes, filing)

    whole = story(filing.cleaned.hashes)
    if filing.fresh_lines == filing.cleaned.lines:
        return whole, whole
    return whole, story(minhash.minhash(filing.fresh_title, filing.fresh_lines))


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
    agreeing = minhash.agreement(whole.own.signature, signature)
    return minhash.similarity(agreeing[from_fresh_lines]) < minhash.SIMILAR / 2
