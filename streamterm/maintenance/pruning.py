"""Summarises a busy day: keeps the keys that could reach a list, and a bound for all the others.

A key is kept in every domain or in none, since a term's contrast depends on its few uses
elsewhere. A summary is always made from the day's full counts, never from an older summary, so
nothing is lost twice.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Final

import numpy as np
import polars as pl

from streamterm.analysis.terms import best_places
from streamterm.lists.scorer import READER_BYTES, Scorer
from streamterm.models.counters import TOTAL, UNSPACED_TOTAL, Column
from streamterm.models.documents import OVERALL
from streamterm.models.parts import DAY, Part, Span, State
from streamterm.models.strings import Floats, Hashes, Ints, hashes_of
from streamterm.scoring import blend, bursts, tuning
from streamterm.scoring.bursts import Sample
from streamterm.store import summaries
from streamterm.store.bloom import Filter
from streamterm.store.protocol import Blobs, new_token
from streamterm.store.snapshot import tag_of
from streamterm.windows import baselines
from streamterm.windows.frames import Layout, Source
from streamterm.windows.segments import Segment, sum_of_parts
from streamterm.windows.sums import sharded_sums, shards_for, summed
from streamterm.windows.tails import Tails
from streamterm.windows.windows import Window, overall

CHARACTERISTIC: Final = 4000
"""Each domain keeps so many keys for its top list."""
WORDS: Final = 8000
"""It keeps so many of its commonest words, whose counts say how well a phrase holds together."""
RISING: Final = 4000
"""It keeps so many of the keys that are well above the days before."""
QUIET_DOCUMENTS: Final = 500
"""The quietest domains keep all their keys, as long as they have no more documents together."""
FULL_SHARE_DOMAINS: Final = 25
"""With more domains than this, each keeps fewer keys, though never under a tenth as many."""
BASELINE_DAYS: Final = 3
DOMAIN_FILTER: Final = 2_000_000, 3
"""A filter's most entries, past which its floor rises, and its bits for each."""
OVERALL_FILTER: Final = 4_000_000, 8
"""A domain's filter can be rough, since an answer must pass this one too."""

_WORDS_A_DOCUMENT: Final = 300
"""A rough score needs only the order of magnitude."""
_TO_CHOOSE: Final = Layout(
    [
        *baselines.REACH,
        Column.COUNT,
        Column.WORDS,
        Column.HEADLINES,
        Column.LISTED,
        Column.LN,
        Column.RN,
    ]
)
_TO_KEEP: Final = Layout(list(Column), has_keys=True)


def summarise(
    scorer: Scorer, parts: Sequence[Part], progress: Callable[[], None]
) -> tuple[Part, Blobs]:
    """Return the summary of one day's parts. It reads them to choose keys, then to keep them."""
    reader, day = scorer.reader, parts[0].day
    hours: dict[int, dict[Segment, Source]] = defaultdict(dict)
    for part in parts:
        progress()
        hours[part.hour] |= reader.fetch(sum_of_parts([part]).segments)

    def frames(
        sources: Mapping[Segment, Source], layout: Layout, terms: pl.Series | None = None
    ) -> Iterator[pl.DataFrame]:
        for frame in reader.frames(dict.fromkeys(sources, 1), sources, layout, terms=terms):
            progress()
            yield frame

    every = {segment: source for some in hours.values() for segment, source in some.items()}
    number, shards = sharded_sums(frames(every, _TO_CHOOSE), shards_for(sum(s.cost for s in every)))
    choice = _Choice(scorer, parts, number)
    for shard in shards:
        progress()
        choice.add(shard)
    kept, on_merit = pl.concat(choice.kept), pl.concat(choice.on_merit)

    tables, blobs = _Tables(reader.domains), {summaries.TAIL: summaries.encode_tail(choice.filters)}
    for hour, sources in hours.items():
        blobs[str(hour % 24)] = tables.add(
            pl.concat(
                sharded_sums(
                    frames(sources, _TO_KEEP, kept), shards_for(sum(s.cost for s in sources) // 3)
                )[1]
            )
        )
    blobs |= {summaries.WHOLE_DAY: tables.whole_day(), summaries.KEYS: tables.keys(on_merit)}
    summary = parts[0]._replace(
        id=new_token(),
        domain=OVERALL,
        hour=24 * day,
        state=State.SUMMARY,
        blobs=tuple(blobs),
        stored=0,
        documents=0,
        shared=0,
        characters=2 * tables.rows,  # which is about the text that has as many rows
        tag=tag_of(parts),
    )
    return summary, blobs


class _Choice:
    """Chooses keys shard by shard. Shards are alike, so each gets an equal share of every quota."""

    def __init__(self, scorer: Scorer, parts: Sequence[Part], shards: int) -> None:
        self._shards, reader, day = shards, scorer.reader, parts[0].day
        self._documents: dict[str, int] = defaultdict(int)
        for part in parts:
            self._documents[part.domain] += part.documents
        sizes = sorted(self._documents.items(), key=lambda pair: (pair[1], pair[0]))
        totals = accumulate(size for _, size in sizes)
        self._quiet = {
            d for (d, _), total in zip(sizes, totals, strict=True) if total <= QUIET_DOCUMENTS
        }
        self._share = min(1, max(0.1, FULL_SHARE_DOMAINS / len(sizes))) / shards
        self._documents[OVERALL] = sum(self._documents.values())
        before = scorer.sum_for(Span((day - BASELINE_DAYS) * DAY, day * DAY))
        self._baseline = Window(reader, baselines.LAYOUT, READER_BYTES).follow(before)
        self._reach: dict[str, int] = Counter()
        for part in parts:
            self._reach[part.domain] += part.stored
            self._reach[OVERALL] += part.stored
        self._bounds = Tails(reader)
        # What the day before chose is kept too, so that a term's quiet days seldom go missing.
        earlier = [reader.summary(part) for part in before.summarised if part.day == day - 1]
        self._inherited = pl.Series(
            np.concatenate(
                [hashes_of([TOTAL, UNSPACED_TOTAL]), *(s.hashes[s.on_merit] for s in earlier)]
            )
        )
        self.kept: list[pl.Series] = []
        self.on_merit: list[pl.Series] = []
        self.filters: dict[str, Filter] = {}

    def add(self, shard: pl.DataFrame) -> None:
        """Choose among one shard's keys, and enter the others in the filters."""
        in_all = overall(shard)
        everywhere = in_all.select("hash", everywhere="count")
        rows = pl.concat([shard, in_all]).join(everywhere, on="hash", how="left").fill_null(0)
        rows = rows.with_columns(reach=pl.col("documents") + pl.col("copies"))
        by_domain = self._baseline.by_domain(rows, list(self._documents))
        chosen = [
            self._for_top(domain, own) for domain, own in by_domain.items() if domain != OVERALL
        ]
        self.on_merit.append(
            pl.Series(np.concatenate([*chosen, *self._for_rising(by_domain)])).unique()
        )
        whole = (by_domain[domain]["hash"] for domain in self._quiet)
        inherited = shard["hash"].filter(shard["hash"].is_in(self._inherited.implode()))
        self.kept.append(pl.concat([self.on_merit[-1], inherited, *whole]).unique())
        is_dropped = (pl.col("reach") > 0) & ~pl.col("hash").is_in(self.kept[-1].implode())
        for domain, own in self._baseline.by_domain(
            rows.filter(is_dropped), list(by_domain)
        ).items():
            if len(own):
                hashes, documents = own["hash"].to_numpy(), own["reach"].to_numpy()
                if domain not in self.filters:
                    size = OVERALL_FILTER if domain == OVERALL else DOMAIN_FILTER
                    self.filters[domain] = Filter.sized_for(documents, self._shards, *size)
                self.filters[domain].add(hashes, documents)

    def _for_top(self, domain: str, rows: pl.DataFrame) -> Hashes:
        hashes, counts, documents, everywhere = (
            rows[name].to_numpy() for name in ("hash", "count", "documents", "everywhere")
        )
        words, elsewhere = (
            _WORDS_A_DOCUMENT * max(n, 1)
            for n in (self._documents[domain], self._documents[OVERALL] - self._documents[domain])
        )
        rough = blend.rough(counts, documents, words, (everywhere - counts).clip(0), elsewhere)
        as_words = rows.select(pl.max_horizontal("words", "ln", "rn")).to_series().to_numpy()
        listed = hashes[rows["listed"].to_numpy() > 0]
        return np.concatenate(
            [self._best(hashes, rough, CHARACTERISTIC), self._best(hashes, as_words, WORDS), listed]
        )

    def _for_rising(self, by_domain: Mapping[str, pl.DataFrame]) -> Iterator[Hashes]:
        # A window may straddle two days, so a key in a headline is kept one document sooner.
        is_frequent = pl.col("reach") + (pl.col("headlines") > 0) >= tuning.FEWEST_DOCUMENTS
        frequent = {domain: rows.filter(is_frequent) for domain, rows in by_domain.items()}
        wanted = {domain: rows["hash"].to_numpy() for domain, rows in frequent.items()}
        for domain, held in self._baseline.look_up(baselines.REACH, wanted).items():
            hashes, rows = wanted[domain], frequent[domain]
            held = held + self._bounds.most_dropped(self._baseline.sum, domain, hashes)
            usual = held / max(self._baseline.totals(domain).reach, self._reach[domain], 1)
            seen = Sample(rows["reach"].to_numpy() + 1, self._reach[domain])
            in_headlines = rows["headlines"].to_numpy() / rows["documents"].to_numpy().clip(1)
            scores = bursts.rough(seen, bursts.burst(seen, usual), in_headlines)
            yield self._best(hashes, scores, RISING * (3 if domain == OVERALL else 1))

    def _best(self, hashes: Hashes, scores: Ints | Floats, quota: int) -> Hashes:
        wanted = round(quota * self._share) + 1
        near = best_places(scores, wanted)
        near = near[np.lexsort((hashes[near], -scores[near]))[:wanted]]
        return hashes[near[scores[near] > 0]]


class _Tables:
    """Encodes a summary's hours as they come, numbers their keys, and sums them."""

    def __init__(self, domains: Sequence[str]) -> None:
        self._domains = domains
        self._keys = _TO_KEEP.empty().select("hash", "term", "key")
        self._day = [_TO_KEEP.empty().drop("term", "key")]
        self.rows = 0

    def add(self, hour: pl.DataFrame) -> bytes:
        """Return the blob of one hour's rows."""
        new = hour.join(self._keys, on="hash", how="anti").unique("hash")
        # Keys of a kind have the same columns, and alike keys compress well side by side.
        new = new.sort(pl.col("words") > 0, pl.col("documents") > 0, "key")
        self._keys = pl.concat([self._keys, new.select(self._keys.columns)])
        self._day = [summed([*self._day, hour := hour.drop("term", "key")])]
        return self._encode(hour)

    def whole_day(self) -> bytes:
        """Return the blob of the sums of all hours."""
        self.rows = len(self._day[0])
        return self._encode(self._day[0])

    def keys(self, on_merit: pl.Series) -> bytes:
        """Return the blob of the keys."""
        places = self._keys.select(term="hash").with_row_index("place")
        terms = self._keys.join(places, on="term", how="left", maintain_order="left")["place"]
        merits = self._keys["hash"].is_in(on_merit.implode())
        return summaries.encode_keys(
            self._keys["key"].to_list(), terms.to_numpy().astype(np.int64), merits.to_numpy()
        )

    def _encode(self, rows: pl.DataFrame) -> bytes:
        rows = rows.join(self._keys.select("hash").with_row_index("place"), on="hash").sort("place")
        labels = [column.label for column in Column]
        return summaries.encode_rows(
            {
                self._domains[number]: (
                    own["place"].to_numpy(),
                    np.abs(own.select(labels).to_numpy().T),
                )
                for (number,), own in rows.partition_by("domain", as_dict=True).items()
            }
        )
