"""Follows a fixed set of names through the documents, whether or not they were ever counted."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np

from streamterm.analysis.clean import normalize
from streamterm.analysis.matching import Phrase
from streamterm.models.documents import host_of
from streamterm.models.parts import DOCUMENTS, Part, Span
from streamterm.models.strings import Ints
from streamterm.models.updates import Headline
from streamterm.search.search import Finder
from streamterm.search.texts import headline
from streamterm.store.document_blobs import Block, Role
from streamterm.store.snapshot import read_blocks
from streamterm.windows.view import View

_HIT: Final = np.dtype(
    [
        ("name", np.int32),
        ("time", np.int64),
        ("outlet", np.int32),  # -1 if the document names none
        ("place", np.int32),
        ("in_title", np.bool_),
        ("is_copy", np.bool_),
    ]
)


class _Scanned(NamedTuple):
    """One part: the times of all its documents, and a record for each that has a name."""

    times: bytes
    hits: bytes


class Sightings:
    """The documents of some span of time, and those among them that have each name."""

    def __init__(
        self, view: View, scanned: dict[Part, _Scanned], names: int, outlets: Sequence[str]
    ) -> None:
        self._view, self._parts, self._names, self._outlets = view, list(scanned), names, outlets
        self._times = np.sort(np.frombuffer(b"".join(s.times for s in scanned.values()), np.int64))
        hits = np.frombuffer(b"".join(one.hits for one in scanned.values()), _HIT)
        sizes = [len(one.hits) // _HIT.itemsize for one in scanned.values()]
        order = hits["time"].argsort(kind="stable")
        self._hits, self._owners = hits[order], np.repeat(np.arange(len(sizes)), sizes)[order]
        self._hit_times = np.ascontiguousarray(self._hits["time"])

    def total(self, span: Span) -> int:
        """Return the number of all documents in a span, copies included."""
        return int(np.diff(self._times.searchsorted(span[:2]))[0])

    def holding(self, span: Span, *, copies: bool = True) -> Ints:
        """Return, for each name, the number of a span's documents that hold it."""
        hits = self._hits[self._within(span)]
        return np.bincount(hits["name"][copies | ~hits["is_copy"]], minlength=self._names)

    def outlets(self, span: Span) -> list[list[str]]:
        """Return each name's outlets, with those that have it most often first."""
        hits, found = self._hits[self._within(span)], [list[str]() for _ in range(self._names)]
        pairs = Counter(hits[["name", "outlet"]][hits["outlet"] >= 0].tolist())
        for name, outlet in sorted(pairs, key=lambda pair: (-pairs[pair], self._outlets[pair[1]])):
            found[name].append(self._outlets[outlet])
        return found

    def headlines(self, span: Span, names: Sequence[int], most: int) -> dict[int, list[Headline]]:
        """Return the names' newest documents, by preference no copies, with the name in the title.

        Raises Outdated.
        """
        hits, owners = self._hits[self._within(span)], self._owners[self._within(span)]
        order = np.lexsort((-hits["time"], ~hits["in_title"], hits["is_copy"]))
        chosen = {name: order[hits["name"][order] == name][:most].tolist() for name in names}
        parts = {self._parts[owners[hit]] for some in chosen.values() for hit in some}
        blocks = {p: block.without_text() for p, block in read_blocks(self._view.store, [*parts])}
        return {
            name: [
                headline(blocks[part], hits["place"][hit])
                for hit in some
                if (part := self._parts[owners[hit]]) in blocks
            ]
            for name, some in chosen.items()
        }

    def _within(self, span: Span) -> slice:
        return slice(*self._hit_times.searchsorted(span[:2]))


class Tracker:
    """Reads each part once, so that asking again costs only what has come since."""

    def __init__(
        self, view: View, names: Sequence[Sequence[str]], domains: Sequence[str] = ()
    ) -> None:
        """Each name is given as all its forms. With no domains, it follows all."""
        self._view, self._names, self._domains = view, len(names), domains
        self._owners = {
            Phrase(form, view.analyzer): name for name, forms in enumerate(names) for form in forms
        }
        self._finder = Finder(list(self._owners))
        self._outlets: dict[str, int] = {}
        self._scanned: dict[str, _Scanned] = {}

    def sightings(self, span: Span) -> Sightings:
        """Return what a span's documents hold, and forget all others. Raises Outdated."""
        parts = [p for p in self._view.snapshot.within(span, self._domains) if DOCUMENTS in p.blobs]
        unread = [part for part in parts if part.id not in self._scanned]
        for part, block in read_blocks(self._view.store, unread):
            self._scanned[part.id] = self._scan(part, block)
        scanned = {part: self._scanned[part.id] for part in parts if part.id in self._scanned}
        self._scanned = {part.id: one for part, one in scanned.items()}
        return Sightings(self._view, scanned, self._names, list(self._outlets))

    def _scan(self, part: Part, block: Block) -> _Scanned:
        is_own = [self._is_own(part, block, place) for place in range(len(block.times))]
        in_title: dict[tuple[int, int], bool] = defaultdict(bool)
        for one in (one for one in self._finder.within(part, block) if is_own[one.place]):
            title = normalize(block.titles[one.place])
            in_title[self._owners[one.phrase], one.place] |= any(one.phrase.find(title))
        repeats = Role.COPY | Role.ECHO * (not self._domains)
        hits = [
            (name, block.times[n], self._outlet(block, n), n, is_titled, block.roles[n] & repeats)
            for (name, n), is_titled in in_title.items()
        ]
        times = np.array(block.times, np.int64)[is_own]
        return _Scanned(times.tobytes(), np.array(hits, _HIT).tobytes())

    def _is_own(self, part: Part, block: Block, place: int) -> bool:
        """Say whether a document counts in this part, since one of several domains counts once."""
        if not self._domains:
            return not block.roles[place] & Role.SHARED
        followed = set(block.domains[place] or ()) & set(self._domains)
        return min(followed, default=part.domain) == part.domain

    def _outlet(self, block: Block, place: int) -> int:
        name = block.sources[place] or host_of(block.urls[place])
        return self._outlets.setdefault(name, len(self._outlets)) if name else -1
