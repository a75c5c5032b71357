"""A window: the sums of the counters of a span of time, kept up to date as both change."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Final

import numpy as np
import polars as pl

from streamterm.analysis.shapes import WORDS_KEPT, Describer
from streamterm.analysis.terms import Terms, Totals
from streamterm.models.counters import TOTAL, UNSPACED_TOTAL, Column, words_of
from streamterm.models.documents import OVERALL
from streamterm.models.strings import Hashes, Ints, Mask, hashes_of
from streamterm.windows.aliases import Aliases
from streamterm.windows.frames import ALL, Batch, Layout, Reader, Source
from streamterm.windows.segments import Segment, Sum
from streamterm.windows.sums import ROWS_AT_ONCE, Sums, shards_for, summed

_TOTALS: Final = hashes_of([TOTAL, UNSPACED_TOTAL])
_TOTAL_COLUMNS: Final = {
    True: {0: "documents", 1: "count", 3: "words", 4: "terms", 5: "copies"},
    False: {2: "count"},
}
"""Which field of Totals each column of TOTAL gives, and of the other."""
_TERMS_AT_ONCE: Final = 100_000
_SIEVE: Final = (1 << 22) - 1
_CHARACTERS_HELD: Final = 5_000_000
"""A lean window holds the rows of so much text, about 200 MB, and reads the rest again."""

WHOLE: Final = Layout(list(Column), has_keys=True)
"""It has all that is counted."""
_NEIGHBOURS: Final = Layout([Column.LN, Column.RN])
_COUNTED: Final = Layout([c for c in Column if c not in _NEIGHBOURS.columns], has_keys=True)


class Window:
    """It adds the segments that have come, and takes away those that have gone."""

    def __init__(
        self, reader: Reader, layout: Layout, memory_bytes: int, aliases: Aliases | None = None
    ) -> None:
        self.reader, self._layout, self.aliases = reader, layout, aliases or Aliases()
        self.sums = Sums(layout.empty(), memory_bytes, lazy=layout.is_only_looked_up)
        self.sum = Sum()
        self._sources: dict[Segment, Source] = {}
        self._totals: Counter[tuple[int, int]] = Counter()

    def follow(self, wanted: Sum) -> "Window":
        """Become that sum."""
        change = wanted.segments.copy()
        change.subtract(self.sum.segments)
        signs = {segment: sign for segment, sign in change.items() if sign}
        sources = self.reader.fetch(wanted.segments)
        if sum(segment.cost for segment in signs) > sum(s.cost for s in wanted.segments):
            self._clear()
            signs = wanted.segments
        try:
            frames = self.reader.frames(signs, self._sources | sources, self._layout)
            shards = shards_for(sum(segment.cost for segment in wanted.segments))
            self.sums.add(map(self.aliases.added_to, map(self._without_totals, frames)), shards)
        except BaseException:
            self._clear()  # it is neither the old sum nor the new
            raise
        self.sum, self._sources = wanted, sources
        return self

    def totals(self, domain: str) -> Totals:
        """Return the size of a domain, or of all as one."""
        number = self.reader.number(domain)
        return Totals(*(self._totals[number, place] for place in range(len(Totals._fields))))

    def frequent(
        self, columns: Sequence[Column], least: int, domains: Sequence[str]
    ) -> dict[str, pl.DataFrame]:
        """Return each domain's keys whose counts in those columns add up to at least so much."""
        labels, numbers = [c.label for c in columns], list(map(self.reader.number, domains))
        count, wanted = pl.sum_horizontal(labels), ["domain", "hash", *labels]
        found = [self.sums.where((count >= least) & pl.col("domain").is_in(numbers), *wanted)]
        if OVERALL in domains:
            pieces = self.sums.pieces(pl.any_horizontal(pl.col(labels) != 0), *wanted)
            found += [overall(rows).filter(count >= least) for rows in pieces]
        return self.by_domain(pl.concat(found), domains)

    def by_term(self, label: str) -> pl.DataFrame:
        """Return one column's sums for each domain and term, however the term was segmented."""
        if self._layout.is_by_term:
            return self.sums.where(pl.col(label) > 0, "domain", "hash", label)
        rows = self.sums.where(pl.col(label) > 0, "domain", "term", label)
        return summed([rows.rename({"term": "hash"})])

    def look_up(self, columns: Sequence[Column], wanted: Mapping[str, Hashes]) -> dict[str, Ints]:
        """Return the counts of each domain's wanted keys, added up over those columns."""
        asked, labels = self._frame_of(wanted, "hash"), [column.label for column in columns]
        found = summed([self._rows(asked, "hash", "domain", "hash", *labels)])
        rows = asked.join(found, ["domain", "hash"], "left", maintain_order="left")
        counts = rows.select(pl.sum_horizontal(labels).cast(pl.Int64)).to_series().to_numpy()
        bounds = np.cumsum([len(hashes) for hashes in wanted.values()])
        return dict(zip(wanted, np.split(counts, bounds), strict=False))

    def terms(
        self, wanted: Mapping[str, Hashes], describer: Describer | None = None
    ) -> Iterator[tuple[str, Terms]]:
        """Yield all that is counted of each domain's wanted terms, and of their words.

        Without a describer, those are only the words that FLR sees in them.
        """
        some: dict[str, Hashes] = {}
        for number, (domain, hashes) in enumerate(wanted.items(), 1):
            some[domain] = hashes
            if number == len(wanted) or sum(map(len, some.values())) >= _TERMS_AT_ONCE:
                yield from self._terms(some, describer)
                some = {}

    def by_domain(self, rows: pl.DataFrame, domains: Sequence[str]) -> dict[str, pl.DataFrame]:
        """Split rows by their domain."""
        found, none = rows.partition_by("domain", as_dict=True), rows.clear()
        return {domain: found.get((self.reader.number(domain),), none) for domain in domains}

    def _terms(
        self, wanted: Mapping[str, Hashes], describer: Describer | None
    ) -> Iterator[tuple[str, Terms]]:
        own = self._rows_of_terms(self._frame_of(wanted, "term"))
        # All domains at once, since there may be thousands.
        segmented = own.filter(pl.col("terms") > 0 if "terms" in own.columns else False)
        split = list(map(words_of, segmented["key"].to_list()))
        words = hashes_of([word for some in split for word in some])
        domains = segmented["domain"].to_numpy().repeat(list(map(len, split)))
        if describer:
            whole = own.filter(pl.col("hash") == pl.col("term"))
            described = describer.describe(whole["key"].to_list())["words"]
            words = np.append(words, described)
            domains = np.append(domains, whole["domain"].to_numpy().repeat(WORDS_KEPT))
        asked = pl.DataFrame({"domain": domains, "hash": words}).unique()
        every = self._with_words(own, asked).sort("hash")
        for domain, rows in self.by_domain(every, list(wanted)).items():
            counts = np.zeros((len(Column), len(rows)), np.int32)
            columns = [Column[label.upper()] for label in rows.columns[4:]]
            counts[columns] = rows[:, 4:].to_numpy(order="fortran").T
            hashes, terms = rows["hash"].to_numpy(), rows["term"].to_numpy()
            yield domain, Terms(hashes, terms, rows["key"].to_list(), counts, self.totals(domain))

    def _rows_of_terms(self, terms: pl.DataFrame) -> pl.DataFrame:
        return self._rows(terms, "term")

    def _with_words(self, rows: pl.DataFrame, words: pl.DataFrame) -> pl.DataFrame:
        """Return the rows of some terms, and with them at least the COUNT, LN and RN of words."""
        return pl.concat([rows, self._rows(words, "hash")]).unique(["domain", "hash"])

    def _frame_of(self, wanted: Mapping[str, Hashes], name: str) -> pl.DataFrame:
        numbers = np.array(list(map(self.reader.number, wanted)), np.int32)
        hashes = np.concatenate([np.zeros(0, np.uint64), *wanted.values()])
        return pl.DataFrame(
            {"domain": numbers.repeat(list(map(len, wanted.values()))), name: hashes}
        )

    def _rows(self, asked: pl.DataFrame, by: str, *columns: str) -> pl.DataFrame:
        """Return the rows whose domain and `by` are those of a row of `asked`."""
        rows = self.sums.where(pl.col(by).is_in(asked[by].implode()), *columns)
        if len(for_all := asked.filter(pl.col("domain") == ALL)):
            rows = pl.concat([rows, overall(rows.filter(pl.col(by).is_in(for_all[by].implode())))])
        return rows.join(asked, ["domain", by], "semi")

    def _without_totals(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Totals are added up in Python, since they outgrow the 32 bits that other counts have."""
        hashes = rows["hash"].to_numpy()
        is_total = (hashes == _TOTALS[0]) | (hashes == _TOTALS[1])
        for row in rows[np.flatnonzero(is_total)].iter_rows(named=True):
            for domain in (row["domain"], ALL):
                for place, name in _TOTAL_COLUMNS[row["hash"] == _TOTALS[0]].items():
                    self._totals[domain, place] += row.get(name, 0)
        return rows.filter(~is_total)

    def _clear(self) -> None:
        self.sums.clear()
        self.sum, self._sources, self._totals = Sum(), {}, Counter()


class LeanWindow(Window):
    """It answers as a WHOLE window does, but sums only the counts that choose candidates.

    It reads the rest from the segments, for the few terms that are asked about. So it is far
    quicker to fill, and slower to ask again and again. It takes no summaries, and has no
    overall sums.
    """

    def __init__(self, reader: Reader, memory_bytes: int, aliases: Aliases, words: bool) -> None:
        """With `words`, the candidates are lemmatised words."""
        of_phrases = [Column.DOCUMENTS, Column.COUNT, Column.TERMS, Column.LISTED]
        of_words = [Column.WORDS, Column.WORD_DOCUMENTS] * words
        layout = Layout(of_phrases + of_words, is_by_term=True)
        super().__init__(reader, layout, memory_bytes, aliases)
        self._held: dict[frozenset[Segment], list[Batch]] = {}
        self._neighbours = Sums(_NEIGHBOURS.empty(), memory_bytes, lazy=True)
        """LN and RN in the domains that were last asked about."""

    def _rows_of_terms(self, terms: pl.DataFrame) -> pl.DataFrame:
        """Which words the terms have is not known yet, so all neighbours are kept on the way."""
        found, some, sieve = _COUNTED.empty(), list[Batch](), self._sieve_for(terms)

        def neighbours() -> Iterator[pl.DataFrame]:
            nonlocal found, some
            for batch in self._batches(set(terms["domain"].unique())):
                places = batch.terms + batch.domains.astype(np.uint16) & _SIEVE
                is_counted = (batch.counts[Column.LN] | batch.counts[Column.RN]) == 0
                some.append(batch.where(sieve.take(places.view(np.int64)) & is_counted))
                if sum(len(one.keys) for one in some) > ROWS_AT_ONCE:
                    found, some = self._added(found, some, terms), []
                yield batch.frame(_NEIGHBOURS)

        self._neighbours.clear()
        self._neighbours.add(neighbours(), shards_for(sum(s.cost for s in self.sum.segments)))
        return self._added(found, some, terms) if some else found

    def _sieve_for(self, terms: pl.DataFrame) -> Mask:
        """A sieve by the low bits lets through those terms and aliases, and few other rows."""
        numbers = terms["domain"].to_numpy().astype(np.uint16)
        sieve = np.zeros(_SIEVE + 1, np.bool_)
        sieve[terms["term"].to_numpy() + numbers & _SIEVE] = True
        sieve[np.add.outer(self.aliases.replaced, np.unique(numbers)) & _SIEVE] = True
        return sieve

    def _added(self, found: pl.DataFrame, some: list[Batch], terms: pl.DataFrame) -> pl.DataFrame:
        """Return the sums of what was found and of those terms' rows in some more batches."""
        rows = self.aliases.added_to(Batch.chain(some).frame(_COUNTED, is_summed=True))
        return summed([found, rows.join(terms, ["domain", "term"], "semi")])

    def _with_words(self, rows: pl.DataFrame, words: pl.DataFrame) -> pl.DataFrame:
        keys, is_asked = ["domain", "hash"], pl.col("hash").is_in(words["hash"].implode())
        counts = self._rows(words, "hash", *keys, "count").join(rows, keys, "anti")
        neighbours = summed([self._neighbours.where(is_asked)]).join(words, keys, "semi")
        self._neighbours.clear()
        every = pl.concat([rows, counts, neighbours], how="diagonal").fill_null(0)
        return summed([every])

    def _batches(self, numbers: set[int]) -> Iterator[Batch]:
        """Yield some domains' rows. They are held by day, which the next window may share."""
        days: dict[int, set[Segment]] = defaultdict(set)
        domains = {self.reader.domains[number] for number in numbers}
        for segment in self.sum.segments:
            if segment.part.domain in domains:
                days[segment.part.day].add(segment)
        wanted, characters = list(map(frozenset, days.values())), 0
        self._held = {day: self._held[day] for day in wanted if day in self._held}
        for day in wanted:
            batches = self.reader.batches(dict.fromkeys(day, 1), self._sources, WHOLE)
            characters += sum(segment.cost for segment in day)
            if characters > _CHARACTERS_HELD:
                yield from self._held.pop(day, batches)
            else:
                yield from self._held.get(day) or self._held.setdefault(day, list(batches))


def overall(rows: pl.DataFrame) -> pl.DataFrame:
    """Return the sums of rows over all domains."""
    return summed([rows.with_columns(domain=pl.lit(ALL, pl.Int32))])
