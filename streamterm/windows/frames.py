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

from streamterm.analysis.rows import joined_keys, rows_of
from streamterm.counting.building import Texts, count_texts
from streamterm.errors import Damaged
from streamterm.models.counters import Column, Table
from streamterm.models.documents import OVERALL
from streamterm.models.parts import Part, State
from streamterm.models.strings import Hashes, Ints, Mask, Strings, locate, text_of
from streamterm.store import summaries
from streamterm.store.bloom import Filter
from streamterm.store.counter_blobs import (
    COUNTS,
    Packed,
    decode_counters,
    join_tables,
    open_counters,
)
from streamterm.store.snapshot import Outdated, read_blobs, read_stored, report_loss
from streamterm.windows.segments import Segment
from streamterm.windows.spool import Spool, Spooled
from streamterm.windows.sums import summed
from streamterm.windows.view import View

log = logging.getLogger(__name__)

ECHO: Final = 0
"""The domain of documents that count in several. Its rows are negative, so all add up to ALL."""
ALL: Final = 1
_ROWS_AT_ONCE: Final = 100_000
"""A batch has about so many, or fewer if keys are long, so that it fits the processor's cache."""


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
    is_by_term: bool = False
    """Whether a row that segments a term has that term's hash, and so is summed with it."""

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


class Batch(NamedTuple):
    """The rows of some tables, not summed. Each field has an entry for each row."""

    domains: Ints
    signs: Ints
    hashes: Hashes
    terms: Hashes
    counts: Ints
    """Indexed by column, then by row."""
    keys: Strings

    @classmethod
    def chain(cls, batches: Sequence["Batch"]) -> "Batch":
        """Put batches end to end."""
        *arrays, keys = zip(*batches, strict=True)
        return cls._make([*(np.concatenate(some, axis=-1) for some in arrays), Strings.chain(keys)])

    def where(self, is_wanted: Mask) -> "Batch":
        """Return some of the rows."""
        (*arrays, keys), kept = self, np.flatnonzero(is_wanted)
        return Batch._make([*(np.take(a, kept, axis=-1) for a in arrays), keys[kept].packed()])

    def frame(self, layout: Layout, *, is_summed: bool = False) -> pl.DataFrame:
        """Return the rows that count in a layout's columns. Summing them leaves fewer keys."""
        frame, kept = _frame(layout, self.domains, self.hashes, self.terms, self.counts, self.signs)
        if layout.has_keys:
            frame.insert_column(3, pl.Series("key", kept))
        frame = summed([frame]) if is_summed else frame
        if layout.has_keys:
            frame.replace_column(3, series_of(self.keys[frame["key"].to_numpy()]))
        return frame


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
        strings_of = lru_cache(1)(Summary.keys)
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
                    frame, kept = _frame(layout, numbers, hashes, owners, counts, times)
                    yield (
                        frame.insert_column(3, keys_of(summary).gather(places[kept]))
                        if layout.has_keys
                        else frame
                    )
        of_parts = {
            segment: sign for segment, sign in signs.items() if not sources[segment].summary
        }
        for batch in self.batches(of_parts, sources, layout):
            if terms is not None:
                batch = batch.where(pl.Series(batch.terms).is_in(terms.implode()).to_numpy())
            yield batch.frame(layout)

    def batches(
        self, signs: Mapping[Segment, int], sources: Mapping[Segment, Source], layout: Layout
    ) -> Iterator[Batch]:
        """Yield the rows of segments that are no summaries, a bounded number at a time."""
        opened: dict[Segment, dict[str, Packed]] = {}
        rows = 0
        for number, segment in enumerate(sorted(signs, key=lambda one: one.part.hour), 1):
            opened[segment] = self._tables(segment, sources[segment])
            rows += sum(max(t.numbers.shape[1], len(t.text) // 3) for t in opened[segment].values())
            if rows >= _ROWS_AT_ONCE or (rows and number == len(signs)):
                try:
                    yield from self._batches(opened, signs, layout)
                except Damaged:  # only reading the blobs one by one shows which it is
                    opened = {one: self._tables(one, sources[one], alone=True) for one in opened}
                    yield from self._batches(opened, signs, layout)
                opened, rows = {}, 0

    def _batches(
        self,
        opened: Mapping[Segment, dict[str, Packed]],
        signs: Mapping[Segment, int],
        layout: Layout,
    ) -> Iterator[Batch]:
        if not (tables := [table for own in opened.values() for table in own.values()]):
            return
        each = [
            (self.number(one.part.domain), signs[one]) if name == COUNTS else (ECHO, -signs[one])
            for one, own in opened.items()
            for name in own
        ]
        labels = np.repeat(np.array(each, np.int32).T, [t.numbers.shape[1] for t in tables], axis=1)
        keys, counts = join_tables(tables)
        # One part may have millions of rows. Its keys are in the order of their characters.
        for first in range(0, len(keys), 2 * _ROWS_AT_ONCE):
            some = slice(first, first + 2 * _ROWS_AT_ONCE)
            starts, ends = keys.starts[some], keys.ends[some]
            start = starts.min()
            own_keys = Strings(keys.characters[start : ends.max()], starts - start, ends - start)
            yield _batch_of(Table(own_keys, counts[:, some]), labels[:, some], layout)

    def _tables(self, segment: Segment, source: Source, alone: bool = False) -> dict[str, Packed]:
        try:
            if source.blob and alone:
                decode_counters(source.blob.read())
            return open_counters(source.blob.read()) if source.blob else {}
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


def _batch_of(table: Table, labels: Ints, layout: Layout) -> Batch:
    """`labels` has the number of each row's domain, and then each row's sign."""
    keys, counts = table
    if layout.pieces:
        kept = layout.kept(layout.wants(keys), counts)
        keys, counts, labels = keys[kept].separated(ord(" ")), counts[:, kept], labels[:, kept]
    if layout.has_keys or max(layout.columns) >= Column.LN:
        keys, hashes, terms, counts, origins = rows_of(Table(keys, counts))
        labels = labels.take(origins, axis=1)
    else:
        hashes = terms = keys.hashes()
        if layout.is_by_term:
            segmented = np.flatnonzero(counts[Column.TERMS])
            hashes[segmented] = joined_keys(keys[segmented]).hashes()
    return Batch(labels[0], labels[1], hashes, terms, counts, keys)


def _frame(
    layout: Layout,
    domains: Ints,
    hashes: Hashes,
    owners: Hashes,
    counts: Ints,
    signs: Ints,
) -> tuple[pl.DataFrame, Ints]:
    """Return the rows that are wanted, without their keys, and the places that they had."""
    kept = np.flatnonzero(counts[list(layout.columns)].any(axis=0))
    signs = signs.take(kept)
    columns = {"domain": domains.take(kept), "hash": hashes.take(kept)}
    if layout.has_keys:
        columns["term"] = owners.take(kept)
    for column in layout.columns:
        columns[column.label] = counts[column].take(kept).astype(np.int32) * signs
    if {Column.COPIES, Column.DOCUMENTS} <= {*layout.columns}:
        # Overall, a story that another domain had first is one more copy.
        echoes = -columns[Column.DOCUMENTS.label]
        columns["copies"] = np.where(columns["domain"] == ECHO, echoes, columns["copies"])
    return pl.DataFrame(columns), kept
