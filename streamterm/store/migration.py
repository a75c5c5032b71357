"""How a bucket of format 1 becomes a part of format 2.

Its counters move as they are. Its fingerprints stay where they are, and those of documents and
stories get a stamp that says which bucket owns them. `dedup.format_1` reads those.
"""

import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import Final, NamedTuple

import msgpack
from xxhash import xxh3_64_intdigest

from streamterm.models.parts import COUNTERS, HOUR, LEDGER, UNDATED, Part, State
from streamterm.models.rules import Rules
from streamterm.store.document_blobs import Block, LedgerEntry, encode_ledger
from streamterm.store.encoding import ENCODING, checking, decompress
from streamterm.store.protocol import new_token

MIGRATING: Final = "1, on its way to 2"
"""The format of a Redis store whose migration has begun. The first release refuses to write it."""
STAMP: Final = struct.Struct("<qd")
"""The bucket's hour, and when it was last written."""
IDENTITY_BYTES: Final = 16


class Migrated(NamedTuple):
    """All that a store writes in place of one bucket."""

    part: Part
    blobs: dict[str, bytes]
    """By their keys."""
    fingerprints: list[bytes]
    stamp: bytes
    """To be appended to each fingerprint's value, unless it is a line's, which is empty."""


def migrate_bucket(
    domain: str,
    hour: int,
    documents: int,
    shared: int,
    written_at: float,
    counters: Sequence[bytes],
    owned: Iterable[bytes],
) -> Migrated:
    """Convert one bucket. Its counters are not decoded, so damaged ones cannot stop a migration."""
    fingerprints = [key for joined in owned for key in _split(joined)]
    blobs = {f"{COUNTERS}{place}": data for place, data in enumerate(counters)}
    blobs[LEDGER] = encode_ledger([LedgerEntry(0, [], fingerprints, [], b"")])
    part = Part(
        id=(token := new_token()),
        domain=domain,
        hour=hour,
        state=State.MIGRATED,
        blobs=tuple(blobs),
        stored=0,
        documents=documents,
        shared=shared,
        first=hour * HOUR,
        last=UNDATED if hour == UNDATED else (hour + 1) * HOUR - 1,
        characters=sum(map(len, counters)) // 2,  # a guess, which serves only to size memory
        written_at=written_at,
        tag=xxh3_64_intdigest(token.encode()),
        generation=0,
    )
    keyed = {part.key(name): data for name, data in blobs.items()}
    return Migrated(part, keyed, fingerprints, STAMP.pack(hour, written_at))


def excerpts_of(part: Part, blobs: Sequence[bytes]) -> Block:
    """Return the openings that format 1 kept of a sample of documents, inside their counters.

    They stand in for the documents where a list needs headlines or an example. Raises Damaged.
    """
    with checking():
        excerpts = [one for blob in blobs for one in decompress(msgpack.unpackb(blob)[0])[0]]
        titles, texts, urls, sources = (
            [excerpt[column].decode(ENCODING) for excerpt in excerpts] for column in range(2, 6)
        )
    times = [t if t and part.first <= t <= part.last else part.first for _, t, *_ in excerpts]
    nothing = [None] * len(excerpts)
    return Block(
        times=times,
        roles=[0] * len(excerpts),
        titles=titles,
        urls=[url or None for url in urls],
        sources=[source or None for source in sources],
        ids=nothing,
        domains=nothing,
        own_times=nothing,
        lengths=list(map(len, texts)),
        text="".join(texts),
    )


def rules_for(analysis: str | None) -> bytes:
    """Return the rules of a migrated store. Format 1 recorded only its analysis."""
    return Rules(analysis=analysis or None, migrated=True).encode()


def _split(joined: bytes) -> Iterator[bytes]:
    """Format 1 kept a bucket's fingerprints end to end, each after its length."""
    start = 0
    while start < len(joined):
        end = start + 1 + joined[start]
        yield joined[start + 1 : end]
        start = end
