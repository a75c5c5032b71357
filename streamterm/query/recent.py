"""The documents of a rising window, kept ready to be searched for the terms that rise."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from streamterm.analysis.matching import Haystack, Needles
from streamterm.models.documents import OVERALL
from streamterm.models.parts import Part, Span, State
from streamterm.models.strings import Hashes, Ints, Mask, hashes_of, locate, offsets
from streamterm.models.updates import Headline
from streamterm.query.texts import headline, read_texts
from streamterm.store.document_blobs import Block, Role
from streamterm.store.protocol import Store
from streamterm.store.spool import Spool, Spooled


class Hits(NamedTuple):
    """Each occurrence's spelling, and twice its document's number, plus 1 if past the title."""

    spellings: Hashes
    places: Ints


@dataclass
class _Searchable:
    """One part's documents. Their folded text is on disk."""

    part: Part
    block: Block
    units: Spooled
    starts: Ints
    times: Ints
    roles: Ints
    has_title: Mask
    searched: frozenset[str] = frozenset()
    hits: Hits = field(default_factory=lambda: Hits(np.zeros(0, np.uint64), np.zeros(0, np.int32)))


class Holders:
    """The documents of one list's window that hold each spelling. Documents are numbers here."""

    def __init__(self, parts: Sequence[_Searchable], span: Span, is_overall: bool) -> None:
        self._parts = parts
        self._firsts = offsets(np.array([len(one.times) for one in parts], np.int64))

        def joined(arrays: Iterable[np.ndarray], kind: type) -> np.ndarray:
            return np.concatenate([np.zeros(0, kind), *arrays])

        self.times = joined((one.times for one in parts), np.int64)
        self.roles = joined((one.roles for one in parts), np.int8)
        self.counts = (span.start <= self.times) & (self.times < span.end)
        self.counts &= self.roles & (Role.COPY | Role.ECHO if is_overall else Role.COPY) == 0
        has_title = joined((one.has_title for one in parts), np.bool_)[self.counts]
        self.lacks_titles = bool(2 * has_title.sum() <= len(has_title))
        spellings = joined((one.hits.spellings for one in parts), np.uint64)
        shifted = (
            one.hits.places + 2 * first for one, first in zip(parts, self._firsts, strict=False)
        )
        places = joined(shifted, np.int64)
        order = np.flatnonzero(self.counts[places >> 1])
        order = order[spellings[order].argsort()]
        self._hits = Hits(spellings[order], places[order])

    def occurrences(self, terms: Sequence[Iterable[str]]) -> list[Ints]:
        """Return each term's places, as in Hits, given the spellings of each."""
        distinct = [{spelling.lower() for spelling in spellings} for spellings in terms]
        hashes = hashes_of([spelling for spellings in distinct for spelling in spellings])
        bounds = (
            self._hits.spellings.searchsorted(hashes, side).tolist() for side in ("left", "right")
        )
        found = map(self._hits.places.__getitem__, map(slice, *bounds))
        return [np.concatenate([next(found) for _ in spellings]) for spellings in distinct]

    def parts_of(self, documents: Ints) -> list[Part]:
        """Return the part that each document is in."""
        places = self._firsts.searchsorted(documents, "right") - 1
        return [self._parts[place].part for place in places.tolist()]

    def headlines(self, places: Ints, wanted: int) -> tuple[Headline, ...]:
        """Return the newest documents of those places, by preference with the term in the title."""
        found: list[Headline] = []
        in_title = np.unique(places[places & 1 == 0] >> 1)
        for documents in (in_title, np.setdiff1d(places >> 1, in_title)):
            if len(found) < wanted and len(documents):
                # Ties go by what the documents say, since their numbers depend on merging.
                times = self.times[documents]
                newest = documents[times >= np.sort(times)[-wanted:][0]]
                ranked = sorted(self._locate(newest), key=_newest_first)[: wanted - len(found)]
                found += [headline(*pair) for pair in ranked]
        return tuple(found)

    def _locate(self, documents: Ints) -> list[tuple[Block, int]]:
        parts = self._firsts.searchsorted(documents, "right") - 1
        pairs = zip(parts.tolist(), (documents - self._firsts[parts]).tolist(), strict=True)
        return [(self._parts[part].block, place) for part, place in pairs]


class RecentDocuments:
    """Remembers what it has found in each part, so a scoring searches only for what is new."""

    def __init__(self, store: Store, spool: Spool) -> None:
        self._store, self._spool = store, spool
        self._parts: dict[str, _Searchable] = {}

    def search(
        self, parts: Sequence[Part], span: Span, spellings: Mapping[str, Iterable[str]]
    ) -> dict[str, Holders]:
        """Find each domain's spellings in its documents, and those of OVERALL in all."""
        own = {domain: frozenset(map(str.lower, some)) for domain, some in spellings.items()}
        for_all = own.get(OVERALL, frozenset())
        wanted = {part.domain: own.get(part.domain, frozenset()) for part in parts}
        wanted = {domain: some | for_all for domain, some in wanted.items() if some or for_all}
        self._parts = {part.id: self._parts[part.id] for part in parts if part.id in self._parts}
        parts = [part for part in parts if part.domain in wanted]
        for part, block in read_texts(self._store, [p for p in parts if p.id not in self._parts]):
            self._parts[part.id] = self._prepare(part, block)
        by_domain: dict[str, list[_Searchable]] = {domain: [] for domain in [*own, *wanted]}
        for part in (part for part in parts if part.id in self._parts):
            self._parts[part.id].part = part  # its state may have moved on
            by_domain[part.domain].append(self._parts[part.id])
        for domain, some in wanted.items():
            _search(by_domain[domain], some)
        if OVERALL in own:
            by_domain[OVERALL] = [one for some in by_domain.values() for one in some]
        return {domain: Holders(by_domain[domain], span, domain == OVERALL) for domain in own}

    def _prepare(self, part: Part, block: Block) -> _Searchable:
        haystack = Haystack.of(block.texts())
        has_title = np.array(list(map(bool, block.titles)), np.bool_)
        times = np.array(block.times, np.int64)
        return _Searchable(
            part,
            block.without_text(),
            self._spool.put(haystack.units.tobytes()),
            haystack.starts,
            np.full_like(times, part.last) if part.state == State.MIGRATED else times,
            np.array(block.roles, np.int8),
            has_title,
        )


def _search(parts: Sequence[_Searchable], wanted: frozenset[str]) -> None:
    """Make each part's hits those of the wanted spellings."""
    alike: dict[frozenset[str], list[_Searchable]] = {}
    for one in parts:
        alike.setdefault(one.searched, []).append(one)
    for searched, some in alike.items():
        new, unwanted = list(wanted - searched), np.sort(hashes_of(list(searched - wanted)))
        needles, hashes = Needles(new), hashes_of(new)
        for one in some:
            if len(unwanted):
                stays = ~locate(unwanted, one.hits.spellings)[1]
                one.hits = Hits(one.hits.spellings[stays], one.hits.places[stays])
            if new:
                units = np.frombuffer(one.units.read(), np.uint16)
                found, places = needles.find(Haystack(units, one.starts))
                one.hits = Hits(
                    np.append(one.hits.spellings, hashes[found]),
                    np.append(one.hits.places, places.astype(np.int32)),
                )
            one.searched = wanted


def _newest_first(located: tuple[Block, int]) -> tuple[int, str, str, str]:
    block, place = located
    return (
        -block.times[place],
        block.titles[place],
        block.urls[place] or "",
        block.sources[place] or "",
    )
