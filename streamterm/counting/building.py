"""Makes a part, with its three blobs, out of documents that deduplication has decided about."""

import secrets
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, Final, NamedTuple, Self

from more_itertools import constrained_batches

from streamterm.analysis.analyzer import Analyzer
from streamterm.analysis.languages import can_count, own_code
from streamterm.analysis.text_counter import Text
from streamterm.dedup.features import Features
from streamterm.dedup.lines import text_to_count
from streamterm.models.parts import COUNTERS, DOCUMENTS, HOUR, LEDGER, Part, State
from streamterm.models.rules import Rules
from streamterm.store.counter_blobs import COUNTS, ECHOES, encode_counters
from streamterm.store.document_blobs import Role, StoredDocument, encode_documents, encode_ledger
from streamterm.store.protocol import Blobs, new_token

REBUILT_CHARACTERS: Final = 1_500_000
"""The most characters of text in the parts that are rebuilt and committed together."""

_analyzer = lru_cache(2)(Analyzer)


class Texts(NamedTuple):
    """Holds all the texts that one part's counters are made from."""

    all: tuple[Text, ...]
    echoes: tuple[Text, ...]

    @classmethod
    def of(cls, stored: Sequence[StoredDocument], texts: Sequence[Text] | None = None) -> Self:
        """Gather the documents' texts. They are cleaned again, unless they are given."""
        texts = texts or list(map(text_to_count, stored))
        is_echo = (doc.role and doc.role & Role.ECHO and not doc.is_copy for doc in stored)
        return cls(tuple(texts), tuple(t for t, echo in zip(texts, is_echo, strict=True) if echo))


def analyzer_for(rules: Rules) -> Analyzer:
    """Return the analyser that the store's documents are counted with."""
    return _analyzer(rules.analysis or "word", rules.tagger or "rjieba", rules.dictionary)


def is_counted(rules: Rules, language: str) -> bool:
    """Say whether the documents of a language are counted, under those rules and on this host."""
    return (language in rules.languages or not rules.languages) and can_count(language)


def languages_of(stored: Sequence[StoredDocument]) -> dict[str, Any]:
    """Return the fields of a part that say what languages it has."""
    codes, left_out = set[str](), Counter[str | None]()
    for doc in stored:
        if not (doc.role and doc.role & Role.UNCOUNTED):
            codes.add(own_code(doc.language))
        elif not doc.role & (Role.COPY | Role.SHARED):
            left_out[doc.language] += 1
    others = sorted(codes - {""})
    return {"languages": tuple(others), "uncounted": tuple(sorted(left_out.items()))}


def count_texts(rules: Rules, parts: Sequence[Texts]) -> list[bytes]:
    """Return the blob of counters for each part."""
    # The domains of one record often have the very same texts.
    distinct = list(dict.fromkeys(parts))
    return list(map(dict(zip(distinct, _blobs(rules, distinct), strict=True)).__getitem__, parts))


def _blobs(rules: Rules, parts: Sequence[Texts]) -> Iterator[bytes]:
    if not parts:
        return
    # The tables come lazily, so that only a few are in memory at once.
    tables = analyzer_for(rules).count([texts for part in parts for texts in part if texts])
    for part in parts:
        names = [COUNTS, ECHOES] if part.echoes else [COUNTS]
        yield encode_counters({name: next(tables) for name in names})


def new_part(
    stored: Sequence[StoredDocument], counters: bytes | None, written_at: float, generation: int
) -> tuple[Part, Blobs]:
    """Return the index entry and the blobs for some documents of one bucket."""
    blobs = {
        DOCUMENTS: encode_documents(stored),
        LEDGER: encode_ledger([doc.entry for doc in stored]),
    }
    if counters is not None:
        blobs[COUNTERS] = counters
    counted = [doc for doc in stored if not doc.is_copy]
    part = Part(
        id=new_token(),
        domain=stored[0].domain,
        hour=stored[0].time // HOUR,
        state=State.COUNTED,
        blobs=tuple(blobs),
        stored=len(stored),
        documents=len(counted),
        shared=sum(bool(doc.role & Role.SHARED) for doc in counted if doc.role),
        first=min(doc.time for doc in stored),
        last=max(doc.time for doc in stored),
        characters=sum(len(doc.document.title) + len(doc.document.text) for doc in stored),
        written_at=written_at,
        tag=secrets.randbits(64),
        generation=generation,
        **languages_of(stored),
    )
    return part, blobs


def rebuild_batches(parts: Sequence[Part]) -> Iterator[list[Part]]:
    """Yield the parts in order, as many at a time as are rebuilt in one commit."""

    def work(part: Part) -> int:  # each part and each document is some, however short its text
        return part.characters + 200 * part.stored + 3000

    return map(list, constrained_batches(parts, REBUILT_CHARACTERS, get_len=work, strict=False))


def rebuilt(
    parts: Mapping[Part, Sequence[StoredDocument]], rules: Rules
) -> list[tuple[Part, Blobs]]:
    """Return the parts that take the others' places. Each keeps its state, and its age."""
    parts = {old: [_under(rules, doc) for doc in stored] for old, stored in parts.items()}
    counted = {old: Texts.of(stored) for old, stored in parts.items() if COUNTERS in old.blobs}
    counters = dict(zip(counted, count_texts(rules, list(counted.values())), strict=True))
    replacements = []
    for old, stored in parts.items():
        part, blobs = new_part(stored, counters.get(old), old.written_at, rules.generation)
        replacements.append((part._replace(state=old.state), blobs))
    return replacements


def _under(rules: Rules, stored: StoredDocument) -> StoredDocument:
    """Return a document with a language, and marked if that is not counted now."""
    language = stored.language or Features.of(stored.document).language
    role = stored.role & ~Role.UNCOUNTED
    if not is_counted(rules, language):
        role |= Role.UNCOUNTED
    return replace(stored, language=language, role=role)
