"""What a batch repeats of itself or of the store: documents, lines and whole stories."""

from collections.abc import Sequence
from typing import Final

from xxhash import xxh3_64_digest, xxh3_128_digest

from streamterm.dedup import minhash
from streamterm.dedup.copies import find_copies
from streamterm.dedup.fingerprints import Cleaned, Filing, Memory, source_of

LINES_AT_EACH_END: Final = 32
"""Only so many of a document's lines are remembered."""


def file_documents(documents: Sequence[Cleaned], memory: Memory) -> list[list[Filing]]:
    """For each document, its filings in the domains that do not have it yet."""
    every = [[Filing(one, domain) for domain in one.document.domains] for one in documents]
    memory.fetch(identity(filing) for filings in every for filing in filings)
    new = [[f for f in filings if memory.claim(identity(f), f)] for filings in every]
    for filing in (filing for filings in every for filing in filings[1:]):
        filing.is_echo = True
    flat = [filing for filings in new for filing in filings]
    _find_repeated_lines(flat, memory)
    find_copies(flat, memory)
    return new


def identity(filing: Filing) -> bytes:
    return xxh3_128_digest(f"{filing.domain}\0{filing.cleaned.document.identity}".encode())


def _find_repeated_lines(filings: list[Filing], memory: Memory) -> None:
    keys = [_line_keys(filing) for filing in filings]
    memory.fetch(key for by_line in keys for key in by_line.values())
    for filing, by_line in zip(filings, keys, strict=True):
        known = {key for key in set(by_line.values()) if not memory.claim(key, filing)}
        repeated = {line for line, key in by_line.items() if key in known}
        _, filing.fresh_title, filing.fresh_lines, _ = filing.cleaned
        if repeated:
            first, *endings = minhash.title_parts(filing.fresh_title)
            filing.fresh_title = " | ".join([first, *(e for e in endings if e not in repeated)])
            filing.fresh_lines = [line for line in filing.fresh_lines if line not in repeated]


def _line_keys(filing: Filing) -> dict[str, bytes]:
    document, title, lines, _ = filing.cleaned
    source = source_of(document)
    if len(lines) < 2 and not (title and source):
        lines = []  # all that it says, so not boilerplate
    ends = lines[:LINES_AT_EACH_END] + lines[LINES_AT_EACH_END:][-LINES_AT_EACH_END:]
    scope = f"{filing.domain}\0{source}\0"
    return {
        line: xxh3_64_digest((scope + minhash.timeless(line)).encode())
        for line in minhash.title_parts(title)[1:] + ends
    }
