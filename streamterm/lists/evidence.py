"""Keeps a window's documents ready to be searched for the few terms that may be listed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Final, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from xxhash import xxh3_64_intdigest

from streamterm.analysis.matching import Haystack, Needles, fold
from streamterm.models.documents import OVERALL, host_of
from streamterm.models.mentions import Documents, Mentions
from streamterm.models.parts import UNDATED, Part, Span, State
from streamterm.models.strings import Hashes, Ints, hashes_of, locate, offsets, ranges, text_of
from streamterm.models.updates import Headline
from streamterm.search.texts import headline, read_texts
from streamterm.store.document_blobs import Block, Role
from streamterm.store.protocol import Store
from streamterm.windows.spool import Spool, Spooled

_CHARACTERS_AT_ONCE: Final = 2_000_000
_HIT: Final = np.dtype(
    [
        ("spelling", np.uint64),
        ("text", np.int32),  # twice the document's place in its part, plus 1 if past the title
        ("start", np.int32),
        ("length", np.uint16),
        ("before", np.uint16),
        ("after", np.uint16),
    ]
)
_DOCUMENT: Final = np.dtype(
    [
        ("key", np.uint64),
        ("time", np.int64),
        ("outlet", np.uint64),
        ("publisher", np.uint64),
        ("role", np.int8),
        ("has_title", np.bool_),
    ]
)


@dataclass(eq=False)
class _Prepared:
    """One part's documents. Their folded text is on disk."""

    part: Part
    block: Block
    documents: np.ndarray
    units: Spooled
    haystack: Haystack
    """It lacks its units."""


class _Searched(NamedTuple):
    prepared: _Prepared
    spellings: frozenset[str]
    hits: np.ndarray


class Library:
    """The parts that any index of one process has prepared, so that none is prepared twice."""

    def __init__(self, store: Store, spool: Spool) -> None:
        self._store, self._spool = store, spool
        self._parts: WeakValueDictionary[str, _Prepared] = WeakValueDictionary()

    def prepared(self, parts: Sequence[Part]) -> Iterator[_Prepared]:
        """Yield the parts, other than damaged ones. Raises Outdated."""
        known = {part: self._parts.get(part.id) for part in parts}
        yield from filter(None, known.values())
        for part, block in read_texts(self._store, [part for part in parts if not known[part]]):
            haystack = Haystack.of(block.texts())
            units, documents = self._spool.put(haystack.units.tobytes()), _describe(part, block)
            lean = haystack._replace(units=np.zeros(0, np.uint16))
            one = _Prepared(part, block.without_text(), documents, units, lean)
            self._parts[part.id] = one
            yield one


class Evidence:
    """The documents of one list's window, and what has been found in them."""

    def __init__(self, searched: Sequence[_Searched], span: Span, is_overall: bool) -> None:
        self._parts = [one.prepared for one in searched]
        sizes = np.array([len(one.documents) for one in self._parts], np.int64)
        self._firsts = offsets(sizes)
        every = _joined([one.documents for one in self._parts], _DOCUMENT)
        times, roles = every["time"], every["role"]
        counts = np.where(
            times == UNDATED, span.undated, (span.start <= times) & (times < span.end)
        )
        places = np.flatnonzero(counts & (roles & Role.SHARED * is_overall == 0))
        # Their order must not depend on how the parts happen to be merged.
        self._places = places[np.lexsort((every["key"][places], times[places]))]
        own = every[self._places]
        self.documents = Documents(
            own["key"],
            own["time"],
            own["outlet"],
            own["publisher"],
            own["role"] & (Role.COPY | Role.ECHO * is_overall) != 0,
            own["has_title"],
        )
        numbers = np.full(len(every), -1)
        numbers[self._places] = np.arange(len(self._places))
        self._hits = _joined([one.hits for one in searched], _HIT)
        shifts = np.repeat(self._firsts[:-1], [len(one.hits) for one in searched])
        self._holders: Ints = numbers[(self._hits["text"] >> 1) + shifts]

    def mentions(self, terms: Sequence[Sequence[str]]) -> Mentions:
        """Return where the terms occur, given the needles of each."""
        hashes = hashes_of([needle for needles in terms for needle in needles])
        owners = np.repeat(np.arange(len(terms)), np.array(list(map(len, terms)), np.int64))
        order = hashes.argsort()
        # Two terms may share a spelling, so each hit has a range of owners.
        lefts, rights = (
            hashes[order].searchsorted(self._hits["spelling"], side) for side in ("left", "right")
        )
        times = (rights - lefts) * (self._holders >= 0)
        owners = owners[order][ranges(lefts, offsets(times))]
        places = np.repeat(np.arange(len(times)), times)
        starts, documents = self._hits["start"][places], self._holders[places]
        order = (owners << 48 | documents << 26 | starts).argsort()
        hits = self._hits[places[order]]
        return Mentions(
            owners[order],
            documents[order],
            hits["text"] & 1 == 0,
            hits["before"],
            hits["after"],
            hits["start"],
            hits["start"] + hits["length"],
        )

    def parts_of(self, documents: Ints) -> list[Part]:
        """Return the part that each document is in."""
        return [one.part for one, _ in self._locate(documents)]

    def main_domain(self, documents: Ints) -> str | None:
        """Return the domain that has most of those documents."""
        domains = Counter(part.domain for part in self.parts_of(documents))
        return max(sorted(domains), key=domains.__getitem__, default=None)

    def headlines(self, documents: Ints) -> tuple[Headline, ...]:
        """Return how a list names those documents."""
        return tuple(headline(one.block, place) for one, place in self._locate(documents))

    def contexts(self, mentions: Mentions, reach: int) -> Iterator[tuple[str, str, str]]:
        """Yield each mention, folded, between so many characters of its line on either side."""
        spans = zip(mentions.starts.tolist(), mentions.ends.tolist(), strict=True)
        for (one, _), (start, end) in zip(self._locate(mentions.documents), spans, strict=True):
            first = max(0, start - reach)
            text = text_of(np.frombuffer(one.units.read(2 * first, 2 * (end + reach)), np.uint16))
            before, term, after = (
                text[: start - first],
                text[start - first : end - first],
                text[end - first :],
            )
            yield before.rpartition("\n")[2], term, after.partition("\n")[0]

    def _locate(self, documents: Ints) -> list[tuple[_Prepared, int]]:
        places = self._places[documents]
        parts = self._firsts.searchsorted(places, "right") - 1
        pairs = zip(parts.tolist(), (places - self._firsts[parts]).tolist(), strict=True)
        return [(self._parts[part], place) for part, place in pairs]


class Index:
    """Remembers what it has found in each part, so a scoring searches only for what is new."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._searched: dict[str, _Searched] = {}

    def search(
        self, parts: Sequence[Part], span: Span, needles: Mapping[str, Sequence[Sequence[str]]]
    ) -> dict[str, Evidence]:
        """Find each domain's needles in its documents, and those of OVERALL in all.

        It forgets all but those `parts`.
        """
        own = {domain: frozenset(chain(*some)) for domain, some in needles.items()}
        wanted = [part for part in parts if OVERALL in own or part.domain in own]
        for prepared in self._library.prepared([p for p in wanted if p.id not in self._searched]):
            self._searched[prepared.part.id] = _Searched(prepared, frozenset(), np.zeros(0, _HIT))
        self._searched = {p.id: self._searched[p.id] for p in parts if p.id in self._searched}
        by_domain: dict[str, list[_Searched]] = defaultdict(list)
        for part in (part for part in wanted if part.id in self._searched):
            self._searched[part.id].prepared.part = part  # its state may have moved on
            by_domain[part.domain].append(self._searched[part.id])
        # Thousands of domains may have only the overall needles, and then share one automaton.
        needles_of = lru_cache(1)(_needles_of)
        for domain, some in by_domain.items():
            spellings = own.get(domain, frozenset()) | own.get(OVERALL, frozenset())
            some[:] = _search(some, spellings, needles_of)
            self._searched |= {one.prepared.part.id: one for one in some}
        if OVERALL in own:
            by_domain[OVERALL] = [one for some in by_domain.values() for one in some]
        return {domain: Evidence(by_domain[domain], span, domain == OVERALL) for domain in own}


def needles_for(spellings: Iterable[str]) -> list[str]:
    """Return what finds a term's spellings. An acronym must not match the word that it spells."""
    spellings = set(spellings)
    acronyms = {s for s in spellings if s.isascii() and s.removesuffix("s").isupper()}
    others = set(map(fold, spellings - acronyms))
    return sorted(others | {acronym for acronym in acronyms if fold(acronym) not in others})


def _needles_of(spellings: frozenset[str]) -> tuple[Needles, Hashes]:
    return Needles(ordered := list(spellings)), hashes_of(ordered)


def _search(
    parts: Sequence[_Searched],
    wanted: frozenset[str],
    needles_of: Callable[[frozenset[str]], tuple[Needles, Hashes]],
) -> Iterator[_Searched]:
    """Yield each part with the hits of the wanted spellings, and perhaps of some earlier ones."""
    alike: dict[frozenset[str], list[_Searched]] = defaultdict(list)
    for one in parts:
        alike[one.spellings].append(one)
    for searched, some in alike.items():
        # Terms near the end of a list come and go, so they are not dropped at once.
        if len(searched) > 2 * len(wanted):
            searched, hashes = searched & wanted, np.sort(hashes_of(list(wanted)))
            some = [
                _Searched(prepared, searched, hits[locate(hashes, hits["spelling"])[1]])
                for prepared, _, hits in some
            ]
        if not (new := wanted - searched):
            yield from some
            continue
        (needles, hashes), searched = needles_of(new), searched | wanted
        sizes = np.cumsum([one.prepared.part.characters for one in some]) // _CHARACTERS_AT_ONCE
        for batch in np.split(np.arange(len(some)), np.flatnonzero(np.diff(sizes)) + 1):
            own = [some[place] for place in batch.tolist()]
            for one, hits in zip(own, _hits(own, needles, hashes), strict=True):
                both = _joined([one.hits, hits], _HIT) if len(hits) else one.hits
                yield _Searched(one.prepared, searched, both)


def _hits(parts: Sequence[_Searched], needles: Needles, hashes: Hashes) -> list[np.ndarray]:
    """Search several parts as one text, since most are small, and return the hits of each."""
    blobs = [one.prepared.units.read() for one in parts]
    bounds = offsets(np.array(list(map(len, blobs))) // 2)
    lean = [one.prepared.haystack for one in parts]
    haystack = Haystack.joined(np.frombuffer(b"".join(blobs), np.uint16), lean, bounds)
    found, starts, ends = needles.locate(haystack)
    order = starts.argsort()
    found, starts, ends, units = found[order], starts[order], ends[order], haystack.units
    owners = bounds.searchsorted(starts, "right") - 1
    first_texts = offsets(np.array([len(one.starts) for one in lean]))
    hits = np.zeros(len(found), _HIT)
    hits["spelling"], hits["start"], hits["length"] = (
        hashes[found],
        starts - bounds[owners],
        ends - starts,
    )
    hits["text"] = haystack.starts.searchsorted(starts, "right") - 1 - first_texts[owners]
    hits["before"] = units[starts - 1 - (units[starts - 1] == ord(" "))]
    hits["after"] = units[ends + (units[ends] == ord(" "))]
    return np.split(hits, starts.searchsorted(bounds[1:-1]))


def _joined(arrays: Iterable[np.ndarray], kind: np.dtype) -> np.ndarray:
    # numpy compares the fields of every record array that it concatenates, which is slow.
    return np.frombuffer(b"".join([array.data for array in arrays]), kind)


def _describe(part: Part, block: Block) -> np.ndarray:
    """Return what Documents says of a part's documents."""
    times = [part.last] * len(block.times) if part.state == State.MIGRATED else block.times
    columns = zip(times, block.roles, block.titles, block.urls, block.sources, strict=True)
    rows = []
    for place, (time, role, title, url, source) in enumerate(columns):
        label = f"{time}\0{title or block.heading(place)}\0{url}\0{source}"
        numbers = _numbers_of(source, "" if source else host_of(url))
        key = xxh3_64_intdigest(label.encode(errors="replace"))
        rows.append((key, time, *numbers, role, bool(title)))
    return np.array(rows, _DOCUMENT)


def _site_of(host: str) -> str:
    from courlan import extract_domain  # slow to import, and most documents name their source

    return extract_domain(f"https://{host}") or host


@lru_cache(10_000)
def _numbers_of(source: str | None, host: str) -> tuple[int, int]:
    """Return the numbers of a document's outlet and of its publisher."""
    names = source or host, source or (host and _site_of(host))
    outlet, publisher = (xxh3_64_intdigest(n.encode(errors="replace")) if n else 0 for n in names)
    return outlet, publisher
