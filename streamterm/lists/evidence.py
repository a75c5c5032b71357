"""Scans one window's documents for the few thousand terms that may be listed.

A list needs what stands around each mention, which the index cannot give. The tokens are the same.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, pairwise
from operator import attrgetter
from typing import Final

import numpy as np
from more_itertools import map_reduce
from xxhash import xxh3_64_intdigest

from streamterm.analysis import languages
from streamterm.models.documents import OVERALL
from streamterm.models.mentions import Documents, Mentions, Openings
from streamterm.models.parts import Part, Span
from streamterm.models.strings import (
    Hashes,
    Ints,
    Strings,
    distinct,
    hashes_of,
    locate,
    offsets,
    ranges,
)
from streamterm.models.updates import Headline
from streamterm.scoring.tuning import OPENING_CHARACTERS, STEM_LETTERS
from streamterm.search.document_table import DocumentTable, Origin
from streamterm.search.finding import Finder, SearchedTexts
from streamterm.search.folding import FoldedTexts, fold_texts, spell
from streamterm.search.matches import Hit
from streamterm.search.phrases import phrases_of
from streamterm.store.document_blobs import Block, Role
from streamterm.store.snapshot import in_batches, read_texts
from streamterm.windows.scratch import Spool
from streamterm.windows.view import View

_CHUNK_CHARACTERS: Final = 300_000
_SPARSE_CHARACTERS: Final = 10_000
"""A domain's day with less text than this has no chunk of its own."""
_SPARED_CHUNKS: Final = 100
"""A scanner of openings goes back and forth between days, so it keeps this many more chunks."""
_KEYED_CHARACTERS: Final = 80
"""A document with no title is known by this much of its text. Stories' ids depend on that."""
_HIT: Final = np.dtype(
    [
        ("name", np.uint64),
        ("text", np.int32),  # twice the document's row, plus 1 if past the title
        ("start", np.int32),
        ("length", np.uint16),
        ("before", np.uint16),
        ("after", np.uint16),
        ("ends_name", np.bool_),
    ]
)


class _Chunk:
    """A few parts, folded and on disk, with the names found in them so far."""

    def __init__(self, blocks: Sequence[tuple[Part, Block]], spool: Spool) -> None:
        documents = [(part, block, n) for part, block in blocks for n in range(len(block.times))]
        self.table = table = DocumentTable.of(documents)
        self.headings = [(b.heading(n), b.urls[n], b.sources[n]) for _, b, n in documents]
        is_excerpt = np.array([not part.stored for part, _, _ in documents], np.bool_)
        # An excerpt's part counts at the end of its hour.
        self.times = np.where(is_excerpt, [p.last for p, _, _ in documents], table.rows["time"])
        titles = [block.titles[place] for _, block, place in documents]
        labels = zip(self.times.tolist(), titles, self.headings, strict=True)
        keys = [
            _number_of(f"{t}\0{title or h[:_KEYED_CHARACTERS].rstrip()}\0{url}\0{s}")
            for t, title, (h, url, s) in labels
        ]
        outlets = np.array(list(map(_numbers_of, table.origins)), np.uint64).reshape(-1, 2)
        self.documents = Documents(
            np.array(keys, np.uint64),
            self.times.astype(np.int64),
            outlets=outlets[table.rows["origin"], 0],
            publishers=outlets[table.rows["origin"], 1],
            is_copy=is_excerpt,  # a placeholder, which Evidence replaces
            is_excerpt=is_excerpt,
            has_title=np.array(list(map(bool, titles)), np.bool_),
        )
        texts, self._codes = SearchedTexts.of([document[1:] for document in documents])
        folded = fold_texts(texts)
        self.units = spool.put(folded.units.tobytes())
        self._outline = folded.starts, folded.capitalised, folded.casings
        self.names, self.hits = frozenset[str](), np.zeros(0, _HIT)

    def search(self, finder: Finder, names: Hashes) -> None:
        """Add the hits of some more names, which are the finder's phrases."""
        units = np.frombuffer(self.units.read(), np.uint16)
        phrases, texts, starts, ends = finder.find(
            FoldedTexts(units, *self._outline, units[:0]), self._codes
        )
        hits = np.zeros(len(starts), _HIT)
        hits["name"], hits["text"] = names[phrases], texts
        hits["start"], hits["length"] = starts, ends - starts
        hits["before"] = units[starts - 1 - (units[starts - 1] == ord(" "))]
        hits["after"] = units[ends + (units[ends] == ord(" "))]
        is_capital, goes_on = (locate(self._outline[1], at)[1] for at in (starts, ends + 1))
        hits["ends_name"] = is_capital & ~goes_on
        self.hits = _joined([self.hits, hits])

    def openings(self, rows: Ints) -> Strings:
        """Return the folded title of each of some documents, and then how its text begins."""
        units, starts = np.frombuffer(self.units.read(), np.uint16), self._outline[0]
        texts = np.column_stack([2 * rows, 2 * rows + 1]).ravel()
        ends = np.append(starts[1:], len(units))[texts]
        limits = starts[texts] + np.where(texts % 2, OPENING_CHARACTERS, 2 * OPENING_CHARACTERS)
        return Strings(units, starts[texts], np.minimum(ends, limits)).packed()


class Evidence:
    """These are the documents of one list's window, and what has been found in them."""

    def __init__(
        self, chunks: Sequence[_Chunk], span: Span, domain: str, left_out: int = Role.UNCOUNTED
    ) -> None:
        """Documents with a role that is `left_out` have no part in a list."""
        self._with_uncounted: Callable[[], Evidence] | None = None
        self._chunks, domains = chunks, [] if domain == OVERALL else [domain]
        self._firsts = offsets(np.array([len(chunk.times) for chunk in chunks], np.int64))
        tables, places = [Documents.none()], [np.zeros(0, np.int64)]
        for chunk, first in zip(chunks, self._firsts, strict=False):
            rows = np.arange(len(chunk.times))
            tables.append(
                chunk.documents._replace(is_copy=chunk.table.copies(rows, overall=not domains))
            )
            is_there = chunk.table.within(rows, Span(undated=True), domains) & span.marks(
                chunk.times
            )
            is_left_out = chunk.table.rows["role"] & int(left_out) != 0
            places.append(first + rows[is_there & ~is_left_out])
            if is_left_out.any():
                self._with_uncounted = partial(Evidence, chunks, span, domain, 0)
        every, chosen = (
            Documents._make(map(np.concatenate, zip(*tables, strict=True))),
            np.concatenate(places),
        )
        # Their order must not depend on how the parts happen to be merged.
        self._places = chosen[np.lexsort((every.keys[chosen], every.times[chosen]))]
        self.documents = Documents._make(field[self._places] for field in every)
        numbers = np.full(len(every.keys), -1)
        numbers[self._places] = np.arange(len(self._places))
        self._hits = _joined([chunk.hits for chunk in chunks])
        shifts = np.repeat(self._firsts[:-1], [len(chunk.hits) for chunk in chunks])
        self._holders: Ints = numbers[(self._hits["text"] >> 1) + shifts]

    def mentions(self, terms: Sequence[Sequence[str]]) -> Mentions:
        """Return where the terms occur, given the names of each."""
        hashes = hashes_of([name for names in terms for name in names])
        owners = np.repeat(np.arange(len(terms)), np.array(list(map(len, terms)), np.int64))
        order = hashes.argsort()
        # Two terms may share a name, so each hit has a range of owners.
        lefts, rights = (
            hashes[order].searchsorted(self._hits["name"], side) for side in ("left", "right")
        )
        repeats = (rights - lefts) * (self._holders >= 0)
        owners = owners[order][ranges(lefts, offsets(repeats))]
        places = np.repeat(np.arange(len(repeats)), repeats)
        starts, documents = self._hits["start"][places], self._holders[places]
        # By term, document and place, which take 15, 22 and 26 bits.
        order = (owners << 48 | documents << 26 | starts).argsort()
        hits = self._hits[places[order]]
        return Mentions(
            owners[order],
            documents[order],
            hits["text"] & 1 == 0,
            hits["before"],
            hits["after"],
            hits["ends_name"],
            hits["start"],
            hits["start"] + hits["length"],
        )

    def uses(
        self, terms: Sequence[Sequence[str]], mentions: Mentions | None = None
    ) -> tuple[Ints, Ints]:
        """Return the occurrences and the documents of each term, as `search` would count them.

        Copies are left out, and names that overlap occur once. Pass the terms' `mentions` if
        they are at hand.
        """
        if self._with_uncounted:  # a search also finds the documents whose language is not counted
            return self._with_uncounted().uses(terms)
        mentions = mentions or self.mentions(terms)
        uncounted = self.documents.is_copy | self.documents.is_excerpt
        counted = mentions.where(~uncounted[mentions.documents])
        is_first = np.zeros(len(counted.terms), np.bool_)
        is_first[counted.firsts()] = True
        shifts = is_first.cumsum() << 32  # they keep each term's and each document's places apart
        covered = np.maximum.accumulate(shifts + counted.ends)
        is_apart = is_first | (shifts + counted.starts >= np.roll(covered, 1))
        occurrences, documents = (
            np.bincount(counted.terms[marks], minlength=len(terms))
            for marks in (is_apart, is_first)
        )
        return occurrences, documents

    def openings(self, documents: Ints) -> Openings:
        """Return the words with which some documents begin, given their places in order."""
        places = self._places[documents]
        order, pieces = places.argsort(), [Strings.of([])]
        chunks = self._firsts.searchsorted(places[order], "right") - 1
        for number in distinct(chunks).tolist():
            rows = places[order][chunks == number] - self._firsts[number]
            pieces.append(self._chunks[number].openings(rows))
        texts = Strings.chain(pieces).separated(ord(" "))
        units = texts.characters
        is_letter = languages.is_letter(units) | (units >= ord("0")) & (units <= ord("9"))
        is_syllable = is_letter & languages.is_syllabic(units)
        pairs = np.flatnonzero(is_syllable[:-1] & is_syllable[1:])
        edges = np.flatnonzero(np.diff(is_letter & ~is_syllable, prepend=False))
        starts, ends = edges.reshape(-1, 2)[np.diff(edges)[::2] > 1].T
        starts, ends = (
            np.append(starts, pairs),
            np.append(np.minimum(ends, starts + STEM_LETTERS), pairs + 2),
        )
        halves = texts.ends.searchsorted(starts)
        owners, in_order = order[halves // 2], np.argsort(halves % 2, kind="stable")
        in_title = (halves % 2 == 0) | ~self.documents.has_title[documents[owners]]
        words, is_pair = Strings(units, starts, ends).hashes(), is_syllable[starts]
        return Openings(
            documents, words[in_order], owners[in_order], in_title[in_order], is_pair[in_order]
        )

    def main_domain(self, documents: Ints) -> str | None:
        """Return the domain that has most of those documents."""
        domains = Counter(hit.domain for hit in self.hits(documents))
        return max(sorted(domains), key=domains.__getitem__, default=None)

    def headlines(self, documents: Ints) -> tuple[Headline, ...]:
        """Return how a list names those documents."""
        return tuple(
            Headline.of(*chunk.headings[row], int(fields["time"]), fields["language"].decode())
            for chunk, row in self._locate(documents)
            for fields in [chunk.table.rows[row]]
        )

    def hits(self, documents: Ints) -> list[Hit]:
        """Return where those documents are stored."""
        return [
            Hit(-time, digest, table.homes[home].domain, table.part_ids[part], place, is_copy)
            for (chunk, row), is_copy in zip(
                self._locate(documents), self.documents.is_copy[documents].tolist(), strict=True
            )
            for table in [chunk.table]
            for time, digest, _, home, part, place, *_ in [table.rows[row].tolist()]
        ]

    def contexts(self, mentions: Mentions, reach: int) -> Iterator[tuple[str, str, str]]:
        """Yield each mention, folded, between up to `reach` characters of its line on each side."""
        spans = zip(mentions.starts.tolist(), mentions.ends.tolist(), strict=True)
        for (chunk, _), (start, end) in zip(self._locate(mentions.documents), spans, strict=True):
            first = max(0, start - reach)
            units = np.frombuffer(chunk.units.read(2 * first, 2 * (end + reach)), np.uint16)
            text, start, end = spell(units), start - first, end - first
            # rjieba takes no half of a character beyond U+FFFF.
            text = text.encode(errors="replace").decode()
            yield text[:start].rpartition("\n")[2], text[start:end], text[end:].partition("\n")[0]

    def _locate(self, documents: Ints) -> list[tuple[_Chunk, int]]:
        places = self._places[documents]
        chunks = self._firsts.searchsorted(places, "right") - 1
        pairs = zip(chunks.tolist(), (places - self._firsts[chunks]).tolist(), strict=True)
        return [(self._chunks[chunk], row) for chunk, row in pairs]


class WindowScanner:
    """It remembers what it has found in each chunk, so a scoring scans only for what is new."""

    def __init__(self, view: View, spool: Spool, *, only_openings: bool = False) -> None:
        self._view, self._spool, self._only_openings = view, spool, only_openings
        self._chunks: dict[tuple[str, ...], _Chunk] = {}

    def scan(
        self, parts: Sequence[Part], span: Span, names: Mapping[str, Sequence[Sequence[str]]]
    ) -> dict[str, Evidence]:
        """Find the names of each domain's terms in its documents, and those of OVERALL in all.

        It forgets all but those `parts`. Raises Outdated.
        """
        read = [part for part in parts if OVERALL in names or part.domain in names]
        batches = {
            tuple(part.id for part in batch): (domain, batch)
            for (domain, _), group in _grouped(read, names.keys()).items()
            for batch in in_batches(sorted(group, key=_by_age), _CHUNK_CHARACTERS)
        }
        spared = {*batches, *(list(self._chunks)[-_SPARED_CHUNKS:] if self._only_openings else ())}
        unread = {part.id for part in parts} - {part.id for part in read}
        self._chunks = {
            ids: chunk
            for ids, chunk in self._chunks.items()
            if ids in spared or unread.issuperset(ids)
        }
        wanted = {domain: frozenset(chain(*terms)) for domain, terms in names.items()}
        by_domain: dict[str, list[_Chunk]] = defaultdict(list)
        for ids, (domain, batch) in batches.items():
            if ids not in self._chunks:
                blocks = list(read_texts(self._view.store, batch))
                if self._only_openings:
                    blocks = [(part, _opening_of(block)) for part, block in blocks]
                self._chunks[ids] = _Chunk(blocks, self._spool)
            by_domain[domain].append(self._chunks[ids])
        # Thousands of domains may have only the overall names, and then share one finder.
        finder_of = lru_cache(2)(_finder_of)
        for domain, chunks in by_domain.items():
            sought = wanted.get(domain, frozenset()) | wanted.get(OVERALL, frozenset())
            for searched, alike in _by_names(chunks).items():
                # Terms near the end of a list come and go, so they are not dropped at once.
                kept = searched & sought if len(searched) > 2 * len(sought) else searched
                new, every = sought - kept, kept | sought
                for chunk in alike:
                    if kept is not searched:
                        is_kept = locate(np.sort(hashes_of(list(kept))), chunk.hits["name"])[1]
                        chunk.hits = chunk.hits[is_kept]
                    if new:
                        chunk.search(*finder_of(new))
                    chunk.names = every
        if OVERALL in wanted:
            by_domain[OVERALL] = [chunk for chunks in by_domain.values() for chunk in chunks]
        return {domain: Evidence(by_domain[domain], span, domain) for domain in wanted}


def _grouped(
    parts: Sequence[Part], listed: Collection[str]
) -> dict[tuple[str, int | None], list[Part]]:
    """Return the parts that may share a chunk, by domain and day.

    Each chunk has a fixed cost, so a domain's sparse days go together. If the domain serves only
    the overall list, a sparse day joins those of other such domains instead.
    """
    groups: dict[tuple[str, int | None], list[Part]] = defaultdict(list)
    for (domain, day), own in map_reduce(parts, attrgetter("domain", "day")).items():
        if sum(part.characters for part in own) >= _SPARSE_CHARACTERS:
            groups[domain, day] = own
        elif OVERALL in listed and domain not in listed:
            groups[OVERALL, day] += own
        else:
            groups[domain, None] += own
    return groups


def _opening_of(block: Block) -> Block:
    texts = [block.text[a : min(b, a + OPENING_CHARACTERS)] for a, b in pairwise(block.bounds)]
    return replace(block, lengths=list(map(len, texts)), text="".join(texts))


def _by_age(part: Part) -> tuple[int, float]:
    """New parts come last, so that they change only the last chunk."""
    return part.hour, part.written_at


def _by_names(chunks: Sequence[_Chunk]) -> dict[frozenset[str], list[_Chunk]]:
    alike = defaultdict(list)
    for chunk in chunks:
        alike[chunk.names].append(chunk)
    return alike


def _finder_of(names: frozenset[str]) -> tuple[Finder, Hashes]:
    return Finder(partial(phrases_of, ordered := list(names))), hashes_of(ordered)


def _joined(hits: Sequence[np.ndarray]) -> np.ndarray:
    # numpy compares the fields of every record array that it concatenates, which is slow.
    return np.frombuffer(b"".join([array.data for array in hits]), _HIT)


def _number_of(name: str) -> int:
    return xxh3_64_intdigest(name.encode(errors="replace")) if name else 0


@lru_cache(10_000)
def _numbers_of(origin: Origin) -> tuple[int, int]:
    """Return hashes of a document's outlet and of its publisher, which joins a site's hosts."""
    publisher = origin.outlet
    if origin.host and not origin.source:
        from courlan import extract_domain  # slow to import, and most documents name their source

        publisher = extract_domain(f"https://{origin.host}") or origin.host
    return _number_of(origin.outlet), _number_of(publisher)
