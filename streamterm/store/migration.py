"""Migrates a store of format 1. Each of its buckets becomes a part with no documents.

A bucket's counters move as they are. Its fingerprints stay where they are, and those of documents
and stories get a stamp that says which bucket owns them. `dedup.format_1` reads those.
"""

import logging
import sqlite3
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Final

import msgpack
from more_itertools import flatten
from xxhash import xxh3_64_intdigest

from streamterm.models.parts import COUNTERS, HOUR, LEDGER, UNDATED, Part, State
from streamterm.models.rules import Rules
from streamterm.store.document_blobs import Block, LedgerEntry, encode_ledger
from streamterm.store.encoding import ENCODING, checking, decompress
from streamterm.store.protocol import FORMAT, Blobs, Change, new_token

log = logging.getLogger(__name__)

STAMP: Final = struct.Struct("<qd")
"""The bucket's hour, and when it was last written. It is appended to a fingerprint's value."""
_MIGRATING: Final = "1, on its way to 2"
"""The format of a Redis store whose migration has begun. The first release refuses to write it."""
_IDENTITY_BYTES: Final = 16


def migrate_redis(client: Any, prefix: str, run_script: Callable[..., object]) -> None:
    """Move any buckets of format 1, one at a time. After a kill, the next process goes on."""

    def change_format(old: str, new: str) -> None:
        (analysis,) = client.hmget(f"{prefix}meta", ["analysis"])
        run_script("format", ["meta"], old, new, _rules((analysis or b"").decode()))

    if client.hmget(f"{prefix}meta", ["format"])[0] not in (b"1", _MIGRATING.encode()):
        return
    log.info("Migrating the store to format %s.", FORMAT)
    change_format("1", _MIGRATING)
    while index := dict(client.hscan_iter(f"{prefix}index", count=2000)):
        for field, entry in index.items():
            lists = [f"{kind}:{field.decode()}" for kind in ("parts", "owned")]
            counters, owned = (client.lrange(prefix + name, 0, -1) for name in lists)
            hour, _, domain = field.decode().partition(":")
            *_, documents, shared, written_at = entry.split()
            figures = int(hour), int(documents), int(shared), float(written_at)
            fingerprints = list(_fingerprints(owned))
            part, blobs = _as_part(domain, *figures, counters, fingerprints)
            run_script(
                "migrate",
                ["index", *lists, "catalog", "blobs", "fingerprints"],
                *(field, entry, part.id, part.encode(), _stamp(part), 2 * len(blobs)),
                *flatten((part.key(name), data) for name, data in blobs.items()),
                *fingerprints,
            )
    change_format(_MIGRATING, FORMAT)


def migrate_sqlite(
    run: Callable[..., sqlite3.Cursor],
    lookup: Callable[[Sequence[bytes]], dict[bytes, bytes]],
    write: Callable[[Change], None],
) -> None:
    """Move any buckets of format 1, and drop its tables. The caller holds the transaction."""
    if not run("PRAGMA table_info($buckets)").fetchall():
        return
    log.info("Migrating the store to format %s.", FORMAT)
    of_bucket = "WHERE domain = ? AND hour = ?"
    buckets = run("SELECT domain, hour, documents, shared, written_at FROM $buckets").fetchall()
    for domain, hour, documents, shared, written_at in buckets:
        counters, owned = (
            [data for (data,) in run(f"SELECT {column} {of_bucket}", domain, hour)]
            for column in ("data FROM $parts", "keys FROM $owned")
        )
        run(f"DELETE FROM $parts {of_bucket}", domain, hour)  # whose pages are then reused
        fingerprints = list(_fingerprints(owned))
        part, blobs = _as_part(domain, hour, documents, shared, written_at, counters, fingerprints)
        stamped = {
            key: value + _stamp(part)
            for key, value in lookup(fingerprints).items()
            if value or len(key) == _IDENTITY_BYTES  # a line's value is empty, and stays so
        }
        write(Change("", added=[(part, blobs)], overwritten=stamped))
    for table in ("$buckets", "$parts", "$owned"):
        run(f"DROP TABLE {table}")
    meta = dict(run("SELECT name, value FROM $notes WHERE kind = 'meta'"))
    run("REPLACE INTO $notes VALUES ('meta', 'rules', ?)", _rules(meta.get("analysis")))


def excerpts_of(part: Part, blobs: Sequence[bytes]) -> Block:
    """Return the openings that format 1 kept of a sample of documents, inside their counters.

    They stand in for the documents where a list needs headlines or an example. Raises Damaged.
    """
    with checking():
        excerpts = list(flatten(decompress(msgpack.unpackb(blob)[0])[0] for blob in blobs))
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


def _as_part(
    domain: str,
    hour: int,
    documents: int,
    shared: int,
    written_at: float,
    counters: Sequence[bytes],
    fingerprints: list[bytes],
) -> tuple[Part, Blobs]:
    """Convert one bucket. Its counters are not decoded, so damaged ones cannot stop a migration."""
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
    return part, blobs


def _stamp(part: Part) -> bytes:
    return STAMP.pack(part.hour, part.written_at)


def _rules(analysis: str | None) -> bytes:
    """Return the rules of a migrated store. Format 1 recorded only its analysis."""
    return Rules(analysis=analysis or None, migrated=True).encode()


def _fingerprints(owned: Iterable[bytes]) -> Iterator[bytes]:
    """Yield a bucket's fingerprints, which format 1 kept end to end, each after its length."""
    for joined in owned:
        start = 0
        while start < len(joined):
            end = start + 1 + joined[start]
            yield joined[start + 1 : end]
            start = end
