"""Learns what a rising list gives by chance, from windows that are drawn from the stream's past.

Such a window has documents from all over the baseline, so nothing in it is news. It is counted into
a store in memory, and scored like any other. A calibration serves a whole week, and depends only
on the documents before that week. So it is saved, and every process has the same one.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Final, NamedTuple

from more_itertools import map_reduce
from xxhash import xxh3_64_intdigest

from streamterm.counting.building import Texts, count_texts, new_part
from streamterm.errors import Damaged, StreamtermError
from streamterm.lists.list_store import recipe_of
from streamterm.models.documents import OVERALL
from streamterm.models.parts import DAY, HOUR, Part, Span
from streamterm.scoring.chance import Calibration
from streamterm.scoring.tuning import GENERAL_DOCUMENTS
from streamterm.search.document_table import digest_of
from streamterm.store.document_blobs import StoredDocument
from streamterm.store.encoding import seal, unseal
from streamterm.store.protocol import CHANCE, Change
from streamterm.store.snapshot import read_blocks, read_ledgers, tag_of
from streamterm.store.sqlite import SqliteStore
from streamterm.windows.periods import WEEK, baseline_of, past_of
from streamterm.windows.view import View

DRAWN_CHARACTERS: Final = 1_500_000
"""The windows of one calibration have about this much text at most, however busy the stream is."""
READ_CHARACTERS: Final = 50_000_000
"""They are drawn from buckets that have about this much."""
MOST_WINDOWS: Final = 4
FEWEST_DRAWN: Final = 100
"""A short window is drawn with at least this many documents, since a handful shows no chance."""
_LINES_KEPT: Final = 60

Score = Callable[[View, Span, Span, Sequence[str]], Mapping[str, tuple[list[float], int]]]
"""Given drawn documents, their span and their past, gives each domain's scores and documents."""


class _Draw(NamedTuple):
    """This says how windows are drawn from the past."""

    past: Span
    share: float
    """The share of the past's documents that each window has."""
    windows: int
    seconds: int
    """Their length."""


class Calibrator:
    """Gives each list's calibration, and makes one only if none is saved."""

    def __init__(self, view: View, score: Score) -> None:
        self._view, self._score = view, score
        self._known: dict[str, tuple[str, dict[str, Calibration]]] = {}

    def calibrations(self, span: Span, domains: Sequence[str]) -> dict[str, Calibration]:
        """Return the calibrations of those domains' lists for a window. Raises Outdated."""
        if not (domains and (draw := self._draw_for(span))):
            return dict.fromkeys(domains, Calibration())
        view, parts = self._view, self._view.snapshot.within(draw.past)
        name = f"{draw.past.end:.0f} {draw.seconds} {draw.share:.3g}"
        used = view.snapshot.within(past_of(Span(draw.past.end, draw.past.end + draw.seconds)))
        used = [part for part in used if part.first < draw.past.end]
        signature = f"{recipe_of(view)} {tag_of(used)} {sum(p.is_summarised for p in used)}"
        if self._known.get(name, [None])[0] != signature:
            last = dict(list(self._known.items())[-MOST_WINDOWS:])
            self._known = last | {name: (signature, self._saved(name, signature))}
        known = self._known[name][1]
        unknown = {OVERALL, *(part.domain for part in parts)} - known.keys()
        if missing := [domain for domain in domains if domain in unknown]:
            known |= self._made(draw, parts, missing)
            with suppress(StreamtermError):  # a reader may have no right to write
                if draw.seconds == DAY and draw.past.end % DAY == 0:  # so that queries fill nothing
                    view.store.put_notes(CHANCE, {name: seal([signature, known])})
        return {domain: known.get(domain, Calibration()) for domain in domains}

    def _saved(self, name: str, signature: str) -> dict[str, Calibration]:
        with suppress(Damaged, KeyError):
            saved_as, saved = unseal(self._view.store.notes(CHANCE, [name])[name])
            if saved_as == signature:
                return {domain: Calibration(*fields) for domain, fields in saved.items()}
        return {}

    def _draw_for(self, span: Span) -> _Draw | None:
        """Return how to draw for a window, in a way that changes seldom as that moves."""
        snapshot, length = self._view.snapshot, span.end - span.start
        baseline = _by_domain(snapshot.within(baseline_of(span)))
        for step in (WEEK, DAY, 6 * HOUR, HOUR):  # a young stream needs its latest documents
            end = span.start // step * step
            past = baseline_of(Span(end, end + length))
            parts = [part for part in snapshot.within(past) if part.stored]
            held = _by_domain(parts)
            # A domain that began in the midst of a week must not wait for the next.
            has_young = any(n - 2 * held[d] >= GENERAL_DOCUMENTS for d, n in baseline.items())
            if 2 * held.total() > baseline.total() and not (step == WEEK and has_young):
                break
        if not (stored := held.total()):
            return None
        recent = sum(part.stored * _share_within(part, span) for part in snapshot.within(span))
        if length < DAY - HOUR:  # so that a day's short windows share a few calibrations
            recent, length = max(recent, FEWEST_DRAWN), 2 ** round(math.log2(max(length, 1)))
        affordable = DRAWN_CHARACTERS / sum(part.characters + part.stored for part in parts)
        # A usual day's share is changed only fourfold, so that a weekend draws as its week does.
        usual = DAY / (past.end - past.start)
        wanted = usual * 4 ** round(math.log(max(recent, 1) / stored / usual, 4))
        share = min(wanted, usual * 2 ** round(math.log2(affordable / usual)), 1 / 4)
        windows = int(min(MOST_WINDOWS, max(affordable / share, 1)))
        return _Draw(past, share, windows, DAY if abs(length - DAY) <= HOUR else round(length))

    def _made(
        self, draw: _Draw, parts: Sequence[Part], domains: Sequence[str]
    ) -> dict[str, Calibration]:
        scores, documents = {domain: list[float]() for domain in domains}, Counter[str]()
        buckets = map_reduce(self._drawn(draw, parts), lambda pair: (pair[0], pair[1].domain))
        stored = [[document for _, document in bucket] for bucket in buckets.values()]
        counters = count_texts(self._view.rules, list(map(Texts.of, stored)))
        with closing(SqliteStore(Path(":memory:"), "drawn", create=True)) as store:
            added = [new_part(*pair, 0, 0) for pair in zip(stored, counters, strict=True)]
            store.commit(Change(store.head().epoch, added))
            view = View(store, self._view.settings)
            for start in {_start_of(window, draw) for window, _ in buckets}:
                span = Span(start, start + draw.seconds)
                for domain, (more, size) in self._score(view, span, draw.past, domains).items():
                    scores[domain] += more
                    documents[domain] += size
        best = {domain: sorted(scores[domain], reverse=True)[:_LINES_KEPT] for domain in domains}
        return {domain: Calibration(best[domain], documents[domain]) for domain in domains}

    def _drawn(self, draw: _Draw, parts: Sequence[Part]) -> Iterator[tuple[int, StoredDocument]]:
        """Yield each drawn document after its window's number, with a time in that window.

        Hashes choose them, so neither the order of arrival nor merging changes which they are.
        """
        read = min(1, READ_CHARACTERS / sum(part.characters + 1 for part in parts))
        parts = [p for p in parts if p.stored and lot_of(p.domain, p.hour) < read]
        store = self._view.store
        ledgers = dict(read_ledgers(store, parts))
        for part, block in read_blocks(store, parts):
            for place, entry in enumerate(ledgers[part]):
                window = int(digest_of(block, place) / 2**64 * read / draw.share)
                if window < draw.windows:
                    time = _start_of(window, draw) + block.times[place] % draw.seconds
                    yield window, replace(block.stored(place, part.domain, entry), time=time)


def _by_domain(parts: Sequence[Part]) -> Counter[str]:
    """Return the number of documents that some parts store, in each domain."""
    return Counter(map_reduce(parts, attrgetter("domain"), attrgetter("stored"), sum))


def _start_of(window: int, draw: _Draw) -> int:
    return (window + 1) * (draw.seconds // DAY + 1) * DAY


def _share_within(part: Part, span: Span) -> float:
    seconds = min(part.last + 1, span.end) - max(part.first, span.start)
    return seconds / (part.last + 1 - part.first)


def lot_of(domain: str, hour: int) -> float:
    """Return a number from 0 to 1 by which a bucket is drawn or not, whatever its parts are."""
    return xxh3_64_intdigest(f"{domain} {hour}".encode(errors="replace")) / 2**64
