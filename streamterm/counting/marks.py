"""Makes and matches the marks that keep a forgotten document out, even if it is sent again."""

import json
from collections.abc import Container, Iterator, Sequence
from itertools import compress
from operator import itemgetter
from typing import Final, NamedTuple, Self

from more_itertools import flatten
from xxhash import xxh3_128_hexdigest

from streamterm.counting.batches import Arrival
from streamterm.dedup.identity import canonical_url
from streamterm.models.documents import Correction, Document, digest_of, is_from
from streamterm.store.protocol import Store
from streamterm.store.snapshot import Snapshot, read_blocks

FORGOTTEN: Final = "forgotten"
"""The kind of note that a mark is. Its value has the document's source, link and id."""
_NAMED: Final = ("source", "url", "id")


class Selection(NamedTuple):
    """Selects the documents that have one of the sources, links and ids, where those are given."""

    sources: Sequence[str] = ()
    urls: Sequence[str] = ()
    ids: Sequence[str] = ()

    @classmethod
    def of(cls, *given: str | Sequence[str] | None) -> Self:
        """Take each field as one value, several or none. Raises ValueError if all are none."""
        fields = [[value] if isinstance(value, str) else list(value or ()) for value in given]
        if not any(fields):
            raise ValueError("Name the documents with source, url or id.")
        return cls(*fields)

    def has(self, source: str | None, url: str | None, id: str | None) -> bool:
        """Say whether a document with those fields is selected."""
        return (
            (not self.ids or id in self.ids)
            and (not self.sources or is_from(source, url, self.sources))
            and (not self.urls or url in self.urls or any(_leads_to(u, url) for u in self.urls))
        )


def _leads_to(given: str, url: str | None) -> bool:
    """Say whether a link with no query is `url` without its tracking parameters."""
    return "?" not in given and bool(url) and canonical_url(given) == canonical_url(url)


def own_mark(document: Document) -> str:
    """Return the mark of this very document. Without a link, an id alone is too little."""
    words = "" if document.url else f"{document.title}\0{document.text}"
    time = "" if document.url or document.id else document.time
    return _digest(document.source, document.id, document.url, words, time)


def marks_of(document: Document) -> list[str]:
    """Return its own mark, and one that it keeps under another id or tracking parameters."""
    if not document.url:
        return [own_mark(document)]
    words = document.text or document.title
    return [own_mark(document), _digest(document.source, canonical_url(document.url), words)]


def without_forgotten(store: Store, arrivals: Sequence[Arrival]) -> list[Arrival]:
    """Return the arrivals that have no mark.

    The mark of a replaced row keeps out only what was sent before its correction, and comes late
    or is replayed. What is sent afterwards is a file that was put back, and lifts the mark.
    """
    documents = [arrival.features.document for arrival in arrivals]
    marks = [[digest_of(document), *marks_of(document)] for document in documents]
    notes = store.notes(FORGOTTEN, list(flatten(marks)))
    lifted = {
        digest: None
        for arrival, (digest, *_) in zip(arrivals, marks, strict=True)
        if digest in notes and arrival.arrived_at > _replaced_at(notes[digest])
    }
    if lifted:
        store.put_notes(FORGOTTEN, lifted)
    standing = notes.keys() - lifted
    return list(compress(arrivals, map(standing.isdisjoint, marks)))


def is_marked(document: Document, marks: Container[str]) -> bool:
    """Say whether a stored document is itself one that was forgotten or replaced."""
    return own_mark(document) in marks or digest_of(document) in marks


def replaced_by(store: Store, arrivals: Sequence[Arrival]) -> dict[str, bytes]:
    """Return the marks that corrections among the arrivals ask for, and the store still lacks."""
    times = {
        document.replaces: arrival.arrived_at
        for arrival in arrivals
        if isinstance(document := arrival.features.document, Correction)
    }
    notes = store.notes(FORGOTTEN, list(times)) if times else {}
    return {
        mark: json.dumps(dict.fromkeys(_NAMED) | {"replaced_at": time}).encode()
        for mark, time in times.items()
        if time > _replaced_at(notes.get(mark, b"{}"))
    }


def _replaced_at(note: bytes) -> float:
    """Return when a row's correction arrived. Version 0.2 did not note it."""
    return float(json.loads(note).get("replaced_at", 0))


def selected(store: Store, snapshot: Snapshot, selection: Selection) -> Iterator[Document]:
    """Yield the stored documents that are selected, once for each domain that has them."""
    for part, block in read_blocks(store, snapshot.parts):
        for place, fields in enumerate(zip(block.sources, block.urls, block.ids, strict=True)):
            if selection.has(*fields):
                yield block.document(place, part.domain)


def marks_for(document: Document) -> dict[str, bytes]:
    """Return the notes that mark a document as forgotten."""
    fields = {"source": document.source, "url": document.url, "id": document.id}
    return dict.fromkeys(marks_of(document), json.dumps(fields, ensure_ascii=False).encode())


def marks_selected(store: Store, selection: Selection) -> dict[str, bytes]:
    """Return the stored marks of the documents that are selected."""
    notes, named = store.notes(FORGOTTEN).items(), itemgetter(*_NAMED)
    return {mark: note for mark, note in notes if selection.has(*named(json.loads(note)))}


def _digest(*fields: object) -> str:
    return xxh3_128_hexdigest("\0".join(str(field or "") for field in fields).encode())
