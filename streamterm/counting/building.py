"""Makes a part, with its three blobs, out of documents that deduplication has decided about."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, groupby
from typing import Final, NamedTuple, Self

from streamterm.analysis.analyzer import Analyzer, Text
from streamterm.dedup.lines import text_to_count
from streamterm.models.parts import COUNTERS, DOCUMENTS, HOUR, LEDGER, Part, State
from streamterm.models.rules import Rules
from streamterm.store.counter_blobs import COUNTS, ECHOES, encode_counters
from streamterm.store.document_blobs import Role, StoredDocument, encode_documents, encode_ledger
from streamterm.store.protocol import Blobs, new_token

REBUILT_CHARACTERS: Final = 1_500_000
"""Parts are rebuilt and committed together, up to the work of so much text."""

_analyzer = lru_cache(2)(Analyzer)


class Texts(NamedTuple):
    """All that one part's counters are made from."""

    all: tuple[Text, ...]
    echoes: tuple[Text, ...]

    @classmethod
    def of(cls, stored: Sequence[StoredDocument], texts: Sequence[Text] | None = None) -> Self:
        """Gather the documents' texts. They are cleaned again, unless they are given."""
        texts = texts or list(map(text_to_count, stored))
        is_echo = (one.role and one.role & Role.ECHO and not one.is_copy for one in stored)
        return cls(tuple(texts), tuple(t for t, echo in zip(texts, is_echo, strict=True) if echo))


def analyzer_for(rules: Rules) -> Analyzer:
    """Return the analyser that the store's documents are counted with."""
    return _analyzer(rules.analysis or "word", rules.tagger or "rjieba", rules.dictionary)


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
        LEDGER: encode_ledger([one.entry for one in stored]),
    }
    if counters is not None:
        blobs[COUNTERS] = counters
    counted = [one for one in stored if not one.is_copy]
    part = Part(
        id=new_token(),
        domain=stored[0].domain,
        hour=stored[0].time // HOUR,
        state=State.COUNTED,
        blobs=tuple(blobs),
        stored=len(stored),
        documents=len(counted),
        shared=sum(bool(one.role & Role.SHARED) for one in counted if one.role),
        first=min(one.time for one in stored),
        last=max(one.time for one in stored),
        characters=sum(len(one.document.title) + len(one.document.text) for one in stored),
        written_at=written_at,
        tag=secrets.randbits(64),
        generation=generation,
    )
    return part, blobs


def in_batches(parts: Sequence[Part]) -> Iterator[list[Part]]:
    """Yield the parts in order, as many at a time as are rebuilt in one commit."""
    # Each part and each document is some work, however little text it has.
    sizes = accumulate(part.characters + 200 * part.stored + 3000 for part in parts)
    batches = groupby(zip(parts, sizes, strict=True), lambda pair: pair[1] // REBUILT_CHARACTERS)
    return ([part for part, _ in pairs] for _, pairs in batches)


def rebuilt(
    parts: Mapping[Part, Sequence[StoredDocument]], rules: Rules
) -> list[tuple[Part, Blobs]]:
    """Return the parts that take the others' places. Each keeps its state, and its age."""
    counted = {old: Texts.of(stored) for old, stored in parts.items() if COUNTERS in old.blobs}
    counters = dict(zip(counted, count_texts(rules, list(counted.values())), strict=True))
    found = []
    for old, stored in parts.items():
        part, blobs = new_part(stored, counters.get(old), old.written_at, rules.generation)
        found.append((part._replace(state=old.state), blobs))
    return found
