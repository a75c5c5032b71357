"""Lists the documents that were taken for copies, each with its original."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import Any

from streamterm.dedup.copies import CLOSE_IN_TIME
from streamterm.errors import Damaged
from streamterm.models.documents import is_from
from streamterm.models.explanations import Copy
from streamterm.models.parts import UNDATED, Part, Span, moment
from streamterm.store.document_blobs import Role, StoredDocument
from streamterm.store.snapshot import read_ledgers, read_stored, report_loss
from streamterm.windows.view import View


def copies(view: View, span: Span, domains: Sequence[str], source: str | None) -> list[Copy]:
    """Return the copies in a span, newest first. An original that has expired is left blank."""
    store = view.store
    read = lru_cache(8)(partial(_read, view))
    found = [
        one
        for part in view.snapshot.within(span, domains)
        if part.stored > part.documents
        for one in read(part)
        if one.role & Role.COPY and span.has(one.time)
        if source is None or is_from(one.document.source, one.document.url, [source])
    ]
    wanted = {one.entry.original for one in found}
    nearby = Span(span.start - CLOSE_IN_TIME, span.end + CLOSE_IN_TIME, undated=True)
    parts = view.snapshot.within(nearby, list({one.domain for one in found})) if found else []
    originals = {
        key: read(part)[place]
        for part, ledger in read_ledgers(store, [part for part in parts if part.stored])
        for place, entry in enumerate(ledger)
        for key in wanted.intersection(entry.identities + entry.claimed)
        if read(part)
    }
    found.sort(key=lambda one: (one.time != UNDATED, one.time, one.entry.arrival), reverse=True)
    return [
        Copy(
            domain=one.domain,
            **dict(_fields(one, "")),
            **dict(_fields(originals.get(one.entry.original), "original_")),
        )
        for one in found
    ]


def _read(view: View, part: Part) -> list[StoredDocument]:
    try:
        return read_stored(view.store, part)
    except Damaged:
        report_loss(part)
        return []


def _fields(stored: StoredDocument | None, prefix: str) -> Iterator[tuple[str, Any]]:
    if stored:
        yield f"{prefix}time", None if stored.time == UNDATED else moment(stored.time)
        for name in ("id", "source", "url", "title"):
            yield prefix + name, getattr(stored.document, name)
