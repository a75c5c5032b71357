"""Makes and matches the marks that keep a forgotten document out, even if it is sent again.

A forgotten document claims its fingerprints once more, among the marks and in no domain. So the
rule of deduplication knows it again, edited or under another link. A mark holds only hashes.
"""

import json
import math
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Final

from more_itertools import chunked, flatten
from xxhash import xxh3_128_hexdigest

from streamterm.counting.batches import Arrival
from streamterm.counting.selection import Names, Selection
from streamterm.dedup.features import Features, add_minhashes
from streamterm.dedup.fingerprints import Fingerprints
from streamterm.dedup.format_2 import former_url
from streamterm.dedup.identity import Identity, claim_identity, handles_to_follow, recognise
from streamterm.models.documents import Correction, Document, digest_of
from streamterm.store.document_blobs import LedgerEntry
from streamterm.store.protocol import Store

FORGOTTEN: Final = "forgotten"
"""The kind of note that a mark is. It is named by a `digest_of`, or by a fingerprint in hex."""
_FILE_DIGEST: Final = re.compile(r"#[0-9a-f]{16}$")
_AT_ONCE: Final = 1000


def marks_for(store: Store, documents: Iterable[Document]) -> tuple[dict[str, bytes], int]:
    """Return the notes that mark documents as forgotten, and how many records those are."""
    marks, records, fingerprints = {}, set(), Fingerprints(partial(_look_up, store))
    for batch in chunked(documents, _AT_ONCE):
        identities = [_identity(Features.of(document)) for document in batch]
        _prepare(identities, fingerprints)
        for document, identity in zip(batch, identities, strict=True):
            entry = LedgerEntry(0, [], [], [], b"")
            if identity.key not in fingerprints.known:
                claim_identity(identity, entry, fingerprints)
            names = Names.of(document.source, document.url, document.id)
            mark = {"names": names, "record": identity.key.hex()}
            matched = [key.hex() for key in entry.matched]
            marks[digest_of(document)] = _note(mark)
            for key in entry.owned:
                value = fingerprints.known[key].hex()
                marks[key.hex()] = _note(mark | {"value": value, "matched": matched})
            records.add(identity.key)
    return marks, len(records)


def marks_undone(store: Store, selection: Selection) -> tuple[dict[str, bytes | None], int]:
    """Return the notes that let the selected documents in again, and how many those are."""
    marks = {name: json.loads(note) for name, note in store.notes(FORGOTTEN).items()}
    undone = set(selection.among((_names(mark), name) for name, mark in marks.items()))
    # A handle must stay taken while others under it are forgotten, or their anchors are not sought.
    shared = {key for name in marks.keys() - undone for key in marks[name].get("matched", ())}
    records = {marks[name].get("record") or str(marks[name]) for name in undone}
    return {name: _note({}) if name in shared else None for name in undone}, len(records)


def forgotten_names(store: Store) -> Iterator[Names]:
    """Yield the names of the documents that are forgotten."""
    yield from (_names(json.loads(note)) for note in store.notes(FORGOTTEN).values())


def without_forgotten(store: Store, arrivals: Sequence[Arrival]) -> list[Arrival]:
    """Return the arrivals that have no mark, and are no version of a document that has.

    The mark of a replaced row keeps out only what was sent before its correction, and comes late
    or is replayed. What is sent afterwards is a file that was put back, and lifts the mark.
    """
    documents = [arrival.features.document for arrival in arrivals]
    marks = [[digest_of(document), *_former_marks(document)] for document in documents]
    notes = store.notes(FORGOTTEN, list(flatten(marks)))
    lifted = {
        digest: None
        for arrival, (digest, *_) in zip(arrivals, marks, strict=True)
        if digest in notes and arrival.arrived_at > _replaced_at(notes[digest])
    }
    if lifted:
        store.put_notes(FORGOTTEN, lifted)
    standing, fingerprints = notes.keys() - lifted, Fingerprints(partial(_look_up, store))
    identities = [_identity(arrival.features) for arrival in arrivals]
    fingerprints.fetch(flatten(map(Identity.keys, identities)))
    _prepare([i for i in identities if fingerprints.known.keys() & i.keys()], fingerprints)
    return [
        arrival
        for arrival, own_marks, identity in zip(arrivals, marks, identities, strict=True)
        if standing.isdisjoint(own_marks) and not recognise(identity, fingerprints)
    ]


def is_marked(document: Document, marks: Container[str]) -> bool:
    """Say whether a stored document is itself one that was forgotten or replaced."""
    return digest_of(document) in marks or next(_former_marks(document)) in marks


def replaced_by(store: Store, arrivals: Sequence[Arrival]) -> dict[str, bytes]:
    """Return the marks that corrections among the arrivals ask for, and the store still lacks."""
    times = {
        document.replaces: arrival.arrived_at
        for arrival in arrivals
        if isinstance(document := arrival.features.document, Correction)
    }
    notes = store.notes(FORGOTTEN, list(times)) if times else {}
    return {
        mark: _note({"replaced_at": time})
        for mark, time in times.items()
        if time > _replaced_at(notes.get(mark, b"{}"))
    }


def _replaced_at(note: bytes) -> float:
    """Return when a row's correction arrived. Version 0.2 did not note it."""
    mark = json.loads(note)
    return math.inf if "record" in mark else float(mark.get("replaced_at", 0))


def _identity(features: Features) -> Identity:
    """Return a document's identity in no domain and no topic. A file's is its name alone."""
    document = features.document
    id = document.id if document.url else document.id and _FILE_DIGEST.sub("", document.id)
    if document.id_scope or id != document.id:
        document = document.model_copy(update={"id": id, "id_scope": None})
        features = replace(features, document=document)
    return Identity.of(features, "")


def _prepare(identities: Sequence[Identity], fingerprints: Fingerprints) -> None:
    add_minhashes([identity.features for identity in identities])
    fingerprints.fetch(flatten(map(Identity.keys, identities)))
    fingerprints.follow(handles_to_follow(identities, fingerprints.known))


def _look_up(store: Store, keys: Sequence[bytes]) -> dict[bytes, bytes]:
    notes = store.notes(FORGOTTEN, [key.hex() for key in keys])
    values = {name: json.loads(note).get("value", "") for name, note in notes.items()}
    return {bytes.fromhex(name): bytes.fromhex(value) for name, value in values.items()}


def _note(mark: dict[str, Any]) -> bytes:
    return json.dumps(mark, separators=(",", ":")).encode()


def _names(mark: dict[str, Any]) -> Names:
    """Return the names in a mark. Version 0.2 kept the fields themselves."""
    if "names" in mark:
        return Names._make(mark["names"])
    return Names.of(mark.get("source"), mark.get("url"), mark.get("id"))


def _former_marks(document: Document) -> Iterator[str]:
    """Yield the marks that version 0.2 would have given a document, its own one first."""
    if document.url:
        yield _digest(document.source, document.id, document.url, "", "")
        yield _digest(document.source, former_url(document.url), document.text or document.title)
    else:
        words = f"{document.title}\0{document.text}"
        yield _digest(document.source, document.id, "", words, "" if document.id else document.time)


def _digest(*fields: object) -> str:
    return xxh3_128_hexdigest("\0".join(str(field or "") for field in fields).encode())
