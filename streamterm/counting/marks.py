"""The marks that keep a forgotten document out, however often it is polled or replayed."""

import json
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Final, NamedTuple, Self

from xxhash import xxh3_128_hexdigest

from streamterm.dedup.identity import canonical_url
from streamterm.models.documents import Correction, Document, digest_of, is_from
from streamterm.store.protocol import Store
from streamterm.store.snapshot import Snapshot, read_blocks

FORGOTTEN: Final = "forgotten"
"""The kind of note that a mark is. Its value has the document's source, link and id."""


class Selection(NamedTuple):
    """The documents that have one of the sources, one of the links and one of the ids, if given."""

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
    """A link with no query also stands for its forms with tracking parameters."""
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


def without_forgotten(store: Store, documents: Sequence[Document]) -> list[int]:
    """Return the places of the documents that have no mark."""
    marks = [[digest_of(document), *marks_of(document)] for document in documents]
    found = store.notes(FORGOTTEN, [mark for some in marks for mark in some])
    return [place for place, some in enumerate(marks) if found.keys().isdisjoint(some)]


def is_marked(document: Document, marks: Container[str]) -> bool:
    """Say whether a stored document is itself one that was forgotten or replaced."""
    return own_mark(document) in marks or digest_of(document) in marks


def replaced_by(store: Store, documents: Iterable[Document]) -> dict[str, bytes]:
    """Return the marks that corrections ask for, and that the store does not have yet."""
    marks = [one.replaces for one in documents if isinstance(one, Correction)]
    known = store.notes(FORGOTTEN, marks) if marks else {}
    note = json.dumps(dict.fromkeys(["source", "url", "id"])).encode()  # which nothing selects
    return {mark: note for mark in marks if mark not in known}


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
    notes = store.notes(FORGOTTEN).items()
    return {mark: note for mark, note in notes if selection.has(**json.loads(note))}


def _digest(*fields: object) -> str:
    return xxh3_128_hexdigest("\0".join(str(field or "") for field in fields).encode())
