"""Reads segments as Polars frames, with a row for each domain and key."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Final, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
import polars as pl

from streamterm.analysis.rows import rows_of
from streamterm.counting.parts import Texts, count_texts
from streamterm.errors import Damaged
from streamterm.models.counters import Column, Table
from streamterm.models.documents import OVERALL
from streamterm.models.parts import Part, State
from streamterm.models.strings import Hashes, Ints, Mask, Strings, locate, text_of
from streamterm.query.segments import Segment
from streamterm.query.view import View
from streamterm.store import summaries
from streamterm.store.bloom import Filter
from streamterm.store.counter_blobs import COUNTS, decode_counters
from streamterm.store.snapshot import Outdated, read_blobs, read_stored, report_loss
from streamterm.store.spool import Spool, Spooled

log = logging.getLogger(__name__)

ECHO: Final = 0
"""The domain of documents that count in several. Its rows are negative, so all add up to ALL."""
ALL: Final = 1
_ROWS_AT_ONCE: Final = 200_000


class Layout(NamedTuple):
    """What a frame holds besides `domain` and `hash`."""

    columns: Sequence[Column]
    has_keys: bool = False
    """Whether it has each row's `key`, and the hash of its `term`."""
    is_only_looked_up: bool = False
    """Whether its windows are only asked about given keys, and so need not add up the others."""
    pieces: tuple[str, ...] = ()
    """If there are any, a frame has only the totals, and the keys that hold one of these."""
    besides: tuple[Column, ...] = ()
    """Rows that count in these columns are kept whatever their keys hold."""

    def wants(self, keys: Strings) -> Mask:
        """Mark the keys that `pieces` lets in. Those of the totals are the shortest."""
        return keys.holding(self.pieces) | (keys.ends - keys.starts <= 1)

    def kept(self, is_wanted: Mask, counts: Ints) -> Ints:
        """Return the places of the rows to keep, given what `wants` says of their keys."""
        return np.flatnonzero(is_wanted | counts[list(self.besides)].any(axis=0))

    def empty(self) -> pl.DataFrame:
        """Return a frame with no rows."""
        labels = {"term": pl.UInt64(), "key": pl.String()} if self.has_keys else {}
        counts = {column.label: pl.Int32() for column in self.columns}
        return pl.DataFrame(schema={"domain": pl.Int32(), "hash": pl.UInt64(), **labels, **counts})


class Summary:
    """A busy day's keys and filters. The keys' text stays on disk until it is needed."""

    def __init__(self, reader: "Reader", part: Part) -> None:
        self._reader, self._part = reader, part
        blob = reader.read(part, summaries.KEYS)
        _, self.hashes, self.terms, self.on_merit = summaries.decode_keys(blob)
        self._blob = reader.spool.put(blob)

    def keys(self) -> Strings:
        """Return the text of its keys."""
        return summaries.decode_keys(self._blob.read()).strings

    def lacks(self, hashes: Hashes) -> Mask:
        """Mark the keys that it did not keep. The counts of the others are exact."""
        return ~locate(self._sorted, hashes)[1]

    def dropped(self, domain: str, hashes: Hashes) -> Ints:
        """Return, for each key, at most how many of the domain's documents it leaves out."""
        bounds: Ints = np.zeros(len(hashes), np.int64)
        if domain in self._filters:
            bounds = self._filters[OVERALL].at_most(hashes) if OVERALL in self._filters else bounds
            places = np.flatnonzero(bounds)
            places = places[self.lacks(hashes[places])]
            bounds, found = np.zeros_like(bounds), bounds[places]
            bounds[places] = np.minimum(found, self._filters[domain].at_most(hashes[places]))
        return bounds

    @cached_property
    def _sorted(self) -> Hashes:
        return np.sort(self.hashes)

    @cached_property
    def _filters(self) -> dict[str, Filter]:
        with self._reader.blaming(self._part):
            return summaries.decode_tail(self._reader.read(self._part, summaries.TAIL))


@dataclass
class Source:
    """A segment's bytes. A window holds them, so that it can take the segment away again."""

    blob: Spooled | None
    summary: Summary | None


class Reader:
    """Fetches and decodes segments for the windows of one process."""

    def __init__(self, view: View) -> None:
        self.view, self.store, self.spool = view, view.store, Spool()
        self.damaged: set[Part] = set()
        """The parts and summaries whose counters fail their checksum, for a scorer to rebuild."""
        self.domains = [summaries.ECHO, OVERALL]
        """By their numbers in a frame."""
        self._numbers = {name: number for number, name in enumerate(self.domains)}
        self._sources: WeakValueDictionary[Segment, Source] = WeakValueDictionary()
        self._summaries: WeakValueDictionary[str, Summary] = WeakValueDictionary()
        self._fetched: list[Source] = []

    def number(self, domain: str) -> int:
        """Return a domain's number in frames."""
        if domain not in self._numbers:
            self._numbers[domain] = len(self.domains)
            self.domains.append(domain)
        return self._numbers[domain]

    def read(self, part: Part, name: str) -> bytes:
        """Return one blob. Raises Outdated."""
        ((_, (blob,)),) = read_blobs(self.store, [part], name)
        return blob

    def summary(self, part: Part) -> Summary:
        """Return a summary, which is read once for as long as anything holds it."""
        if (found := self._summaries.get(part.id)) is None:
            with self.blaming(part):
                found = self._summaries[part.id] = Summary(self, part)
        return found

    @contextmanager
    def blaming(self, summary: Part) -> Iterator[None]:
        """If the summary turns out to be damaged, have the query begin again without it."""
        try:
            yield
        except Damaged:
            self._note_damage(summary)
            raise Outdated from None

    def fetch(self, segments: Iterable[Segment]) -> dict[Segment, Source]:
        """Copy segments from the store. What came before an Outdated is kept for the next try."""
        found, missing = {}, defaultdict(list)
        for segment in segments:
            if source := self._sources.get(segment):
                found[segment] = source
            else:
                missing[segment.blob].append(segment)
        for name, some in missing.items():
            if name is None:
                blobs = (self._from_documents(segment) for segment in some)
            else:
                blobs = (b for _, (b,) in read_blobs(self.store, [s.part for s in some], name))
            for segment, blob in zip(some, blobs, strict=True):
                is_summary = segment.part.state == State.SUMMARY
                summary = self.summary(segment.part) if is_summary else None
                source = Source(self.spool.put(blob) if blob else None, summary)
                found[segment] = self._sources[segment] = source
                self._fetched.append(source)
        self._fetched = []
        return found

    def frames(
        self,
        signs: Mapping[Segment, int],
        sources: Mapping[Segment, Source],
        layout: Layout,
        *,
        terms: pl.Series | None = None,
        domains: Collection[str] = (),
    ) -> Iterator[pl.DataFrame]:
        """Yield the segments' rows, each times its sign: all, or only those of some `terms`.

        Summaries may then leave out all but some `domains`.
        """
        tables: list[tuple[Table, int, int]] = []
        rows, strings_of = 0, lru_cache(1)(Summary.keys)
        keys_of = lru_cache(1)(lambda summary: series_of(strings_of(summary)))

        @lru_cache(1)
        def wanted_of(summary: Summary) -> Mask:
            if terms is None:
                return layout.wants(strings_of(summary))
            return pl.Series(summary.terms).is_in(terms.implode()).to_numpy()

        for segment in sorted(signs, key=lambda segment: segment.part.hour):
            source, sign = sources[segment], signs[segment]
            if (summary := source.summary) and source.blob:
                with self.blaming(segment.part):
                    decoded = list(summaries.decode_rows(source.blob.read(), domains))
                each: list[tuple[Ints, Ints, Ints]] = [
                    (np.full(len(places), self.number(domain), np.int32), places, counts)
                    for domain, places, counts in decoded
                ]
                if each and (layout.pieces or terms is not None):
                    each = [_few_rows(each, wanted_of(summary), layout)]
                for numbers, places, counts in each:
                    times = np.where(numbers == ECHO, np.int32(-sign), np.int32(sign))
                    hashes, owners = summary.hashes[places], summary.terms[places]
                    frame, kept = _frame(layout, numbers, hashes, owners, counts, times, None)
                    yield (
                        frame.insert_column(3, keys_of(summary).gather(places[kept]))
                        if layout.has_keys
                        else frame
                    )
                continue
            for name, table in self._tables(segment, source).items():
                own = (self.number(segment.part.domain), sign) if name == COUNTS else (ECHO, -sign)
                tables.append((table, *own))
                rows += len(table.keys)
            if rows >= _ROWS_AT_ONCE:
                yield _frame_of_tables(tables, layout, terms)
                tables, rows = [], 0
        if tables:
            yield _frame_of_tables(tables, layout, terms)

    def _tables(self, segment: Segment, source: Source) -> dict[str, Table]:
        try:
            return decode_counters(source.blob.read()) if source.blob else {}
        except Damaged:
            self._note_damage(segment.part)
            blob = self._from_documents(segment)
            source.blob = self.spool.put(blob) if blob else None
            return self._tables(segment, source)

    def _from_documents(self, segment: Segment) -> bytes | None:
        try:
            if segment.part.state == State.MIGRATED:
                raise Damaged
            stored = read_stored(self.store, segment.part)
        except Damaged:
            report_loss(segment.part)
            return None
        wanted = [one for one in stored if segment.span is None or segment.span.has(one.time)]
        return count_texts(self.view.rules, [Texts.of(wanted)])[0] if wanted else None

    def _note_damage(self, part: Part) -> None:
        if part not in self.damaged and part.state != State.MIGRATED:
            log.warning(
                "The bucket (%s) has damaged counters. They are made again from its documents.",
                part.bucket,
            )
            self.damaged.add(part)


def series_of(keys: Strings) -> pl.Series:
    """Return keys as a column, without making a Python string of each."""
    if not len(keys):
        return pl.Series("key", [], pl.String)
    text = text_of(keys.separated(ord("\n")).characters[:-1])
    return pl.Series("key", [text]).str.split("\n").explode()


def _few_rows(
    domains: Sequence[tuple[Ints, Ints, Ints]], is_wanted: Mask, layout: Layout
) -> tuple[Ints, Ints, Ints]:
    """Join the wanted rows of a summary's domains, since a frame for each would cost far more."""
    kept = [layout.kept(is_wanted[places], counts) for _, places, counts in domains]
    numbers, places, counts = (
        np.concatenate([field[..., own] for field, own in zip(fields, kept, strict=True)], axis=-1)
        for fields in zip(*domains, strict=True)
    )
    return numbers, places, counts


def _frame_of_tables(
    tables: Sequence[tuple[Table, int, int]], layout: Layout, terms: pl.Series | None
) -> pl.DataFrame:
    """Each table comes with its domain's number and its sign."""
    keys = Strings.chain([table.keys for table, _, _ in tables])
    counts: Ints = np.concatenate([table.counts for table, _, _ in tables], axis=1)
    sizes = [len(table.keys) for table, _, _ in tables]
    numbers, signs = np.repeat(np.array([t[1:] for t in tables], np.int32).T, sizes, axis=1)
    if layout.pieces:
        kept = layout.kept(layout.wants(keys), counts)
        keys, counts = keys[kept].separated(ord(" ")), counts[:, kept]
        numbers, signs = numbers[kept], signs[kept]
    counts = counts.astype(np.int32)
    if layout.has_keys or max(layout.columns) >= Column.LN:
        keys, hashes, owners, counts, origins = rows_of(Table(keys, counts))
        numbers, signs = numbers[origins], signs[origins]
    else:
        hashes = owners = keys.hashes()
    frame, kept = _frame(layout, numbers, hashes, owners, counts, signs, terms)
    return frame.insert_column(3, series_of(keys[kept])) if layout.has_keys else frame


def _frame(
    layout: Layout,
    domains: Ints,
    hashes: Hashes,
    owners: Hashes,
    counts: Ints,
    signs: Ints,
    terms: pl.Series | None,
) -> tuple[pl.DataFrame, Ints]:
    """Return the rows that are wanted, without their keys, and the places that they had."""
    is_wanted = np.zeros(len(hashes), np.bool_)
    for column in layout.columns:
        is_wanted |= counts[column] != 0
    if terms is not None:
        is_wanted &= pl.Series(owners).is_in(terms.implode()).to_numpy()
    kept = np.flatnonzero(is_wanted)
    signs = signs.take(kept)
    columns = {"domain": domains.take(kept), "hash": hashes.take(kept)}
    if layout.has_keys:
        columns["term"] = owners.take(kept)
    columns |= {column.label: counts[column].take(kept) * signs for column in layout.columns}
    if {Column.COPIES, Column.DOCUMENTS} <= {*layout.columns}:
        # Overall, a story that another domain had first is one more copy.
        echoes = -columns[Column.DOCUMENTS.label]
        columns["copies"] = np.where(columns["domain"] == ECHO, echoes, columns["copies"])
    return pl.DataFrame(columns), kept
