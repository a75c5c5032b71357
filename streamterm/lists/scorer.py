"""Makes term lists from a store's counters and documents, for any window."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cached_property, partial
from itertools import groupby
from math import inf
from operator import attrgetter
from typing import TYPE_CHECKING, Final, Literal

import numpy as np

from streamterm.analysis.analyzer import Analyzer
from streamterm.analysis.rows import ALL_COLUMNS
from streamterm.analysis.shapes import describer_of
from streamterm.analysis.terms import Terms
from streamterm.durations import TOP_WINDOW
from streamterm.lists import rising
from streamterm.lists.blocklist import Blocklist
from streamterm.lists.calibration import Calibrator
from streamterm.lists.completion import Completer
from streamterm.lists.editing import TopLine
from streamterm.lists.evidence import Evidence, WindowScanner
from streamterm.lists.list_store import ListRequest
from streamterm.lists.shelves import Shelves
from streamterm.lists.story_ids import StoryIds, parents
from streamterm.lists.story_lines import Ranking
from streamterm.lists.top import TopRanker, hashes_of_lines
from streamterm.models.counters import Column
from streamterm.models.documents import OVERALL
from streamterm.models.parts import UNDATED, Part, Span
from streamterm.models.strings import Ints
from streamterm.models.updates import WAITING, Entry, Method, TermList
from streamterm.querying.query import Words, any_of
from streamterm.scoring import tuning
from streamterm.search.searcher import Searcher
from streamterm.windows.aliases import Aliases
from streamterm.windows.baselines import REACH, Baseline
from streamterm.windows.periods import halves_of, leaving_a_past, weeks_before
from streamterm.windows.segment_reader import SegmentReader
from streamterm.windows.view import View
from streamterm.windows.window import Window

if TYPE_CHECKING:
    from streamterm.lists.searches import Searches

BUSY_EVIDENCE: Final = 1000
"""In a window with busy days, only this many of a domain's newest documents edit its top list."""
QUIET: Final = "a quiet time: nothing rises by more than chance could give"
TOLERANCE: Final = 0.01
"""A listed term's count is not completed if at most this share of its documents can be missing."""


class Scorer:
    """It keeps its windows, and reads only what has changed. It is not thread-safe.

    Methods raise Outdated if the store has changed under the view, which `View.answer` mends.
    """

    def __init__(self, searcher: Searcher, story_ids: StoryIds | None = None) -> None:
        self.searcher, self.view = searcher, searcher.view
        self.reader, self.completer = SegmentReader(self.view), Completer(searcher)
        self.story_ids = story_ids or StoryIds(self.view.store)
        self._windows: dict[Hashable, Window] = {}
        self._for_top = WindowScanner(self.view, self.reader.spool)
        self._for_rising = WindowScanner(self.view, self.reader.spool)
        self._shelves = Shelves(self.view, self.reader.spool)
        self._calibrator = Calibrator(self.view, self._chance_scores)
        self._ranker: tuple[object, TopRanker] | None = None
        self._made_for: tuple[Analyzer, object, object] | None = None

    @cached_property
    def searches(self) -> "Searches":
        """What scores the searches of this store."""
        from streamterm.lists.searches import Searches  # its scorers are a kind of this one

        return Searches(self)

    def lists(
        self, request: ListRequest, domains: Sequence[str], span: Span, limit: int
    ) -> list[TermList]:
        """Return the lists that a request asks for, given its span."""
        if request.kind == "rising":
            return self.rising(domains, span, limit, everything=request.everything)
        method = request.method or self.view.settings.method
        return self.top(domains, span, method, limit, request.words, request.unreviewed)

    def top(
        self,
        domains: Sequence[str],
        span: Span,
        method: Method,
        limit: int,
        words: bool = False,
        unreviewed: bool = False,
    ) -> list[TermList]:
        """Return each domain's top list, perhaps without what the glossary has accepted."""
        ranker, entries = self.ranker(span, method, words), {}
        window, present = ranker.window, set(ranker.contrasts.domains)
        can_rank = len(present) > 1 or not method.startswith("ranksum")
        ranked = [domain for domain in domains if domain in present and can_rank]
        unlisted = self.unlisted_in_top()
        if unreviewed:
            unlisted = Blocklist(
                [*unlisted.phrases, *self.view.phrase_lists.accepted], self.view.analyzer
            )
        for batch in ranker.rank(ranked, limit, unlisted):
            names = {domain: [line.names for line in lines] for domain, (_, lines) in batch.items()}
            evidence = {} if words or window.held.summarised else ranker.scan(names)
            for domain, (terms, lines) in batch.items():
                uses = self._uses(ranker, domain, terms, lines, span, evidence.get(domain))
                entries[domain] = _top_entries(ranker, domain, terms, lines, *uses)
        if_empty = "no terms in these documents" if can_rank else "rank sums need two domains"
        return [
            self._list(domain, method, span, [window], entries.get(domain, []), if_empty)
            for domain in domains
        ]

    def unlisted_in_top(self) -> Blocklist:
        """Return the terms that a top list leaves out."""
        return self.blocklist

    def rising(
        self, domains: Sequence[str], span: Span, limit: int, *, everything: bool = False
    ) -> list[TermList]:
        """Return each domain's rising list. OVERALL is all domains as one.

        It ends where chance could give its lines, unless `everything` is asked for.
        """
        self._follow_settings()
        asked, span = span, leaving_a_past(self.view.snapshot, span)
        read = [] if OVERALL in domains else domains
        recent = self._window("recent", rising.COLUMNS).move_to(span, read)
        present = [domain for domain in domains if recent.totals(domain).documents]
        # This comes first, as it moves the past. A domain that is silent today will soon need one.
        calibrations = self._calibrator.calibrations(span, domains if present else [])
        baseline = self._baseline(span, read)
        rankings = self._rankings(recent, baseline, self._for_rising, span, present)
        # Ids are given a whole tier at a time, so that a short list has those of a long one.
        depth = tuning.TERMS_GROUPED if self.blocklist.phrases else limit
        depth += -depth % tuning.FIRST_TIER
        most = inf if everything else tuning.LISTED_CHANCE
        lines = {d: ranking.lines(calibrations[d], most, depth) for d, ranking in rankings.items()}
        for domain, best in lines.items():
            blocked = self.blocklist.among((line.namesakes, line.entry.language) for line in best)
            lines[domain] = [line for line in best if blocked.isdisjoint(line.namesakes)]
        stories = {domain: [line.story for line in lines[domain]] for domain in lines}
        ids = self.story_ids.assign(
            asked, {d: (rankings[d].evidence.documents, stories[d]) for d in lines}, self._shelves
        )
        lists = []
        for domain in domains:
            entries = []
            for place, parent in enumerate(parents(stories.get(domain, []))):
                part_of = None if parent is None else ids[domain][parent]
                labels = {"rank": place + 1, "story": ids[domain][place], "part_of": part_of}
                entries.append(lines[domain][place].entry.model_copy(update=labels))
            if_empty = "nothing is rising" if everything else QUIET
            if domain not in rankings:
                if_empty = (
                    f"{WAITING}: waiting for {tuning.GENERAL_DOCUMENTS} documents from earlier "
                    f"hours to compare with, and it has {baseline.documents(domain)}"
                )
            kept = self.blocklist.without_blocked(entries)[:limit]
            term_list = self._list(domain, "rising", span, [recent, *baseline[:2]], kept, if_empty)
            lists.append(term_list if kept else self._noting_undated(term_list))
        return lists

    def _baseline(self, span: Span, domains: Sequence[str]) -> Baseline:
        spans = [*halves_of(span, tuning.LATEST_WINDOWS), *weeks_before(span)]
        past = [self._window(n, REACH).move_to(earlier, domains) for n, earlier in enumerate(spans)]
        return Baseline(past[0], past[1], past[2:])

    def _rankings(
        self,
        recent: Window,
        baseline: Baseline,
        scanner: WindowScanner,
        span: Span,
        domains: Sequence[str],
    ) -> dict[str, Ranking]:
        """Rank the stories of those domains that have enough of a past."""
        able = [d for d in domains if baseline.documents(d) >= tuning.GENERAL_DOCUMENTS]
        rises = rising.rises(recent, baseline, able, self._describer)
        parts = recent.reader.view.snapshot.within(span, [] if OVERALL in domains else domains)
        evidence = scanner.scan(parts, span, {domain: rises[domain].names for domain in rises})
        return {domain: Ranking(rises[domain], evidence[domain], recent) for domain in rises}

    def _chance_scores(
        self, drawn: View, span: Span, past: Span, domains: Sequence[str]
    ) -> dict[str, tuple[list[float], int]]:
        """Return each domain's scores and documents, in a window that was drawn from the past."""
        read, reader = [] if OVERALL in domains else domains, SegmentReader(drawn)
        recent = Window(reader, rising.COLUMNS, self._aliases).move_to(span, read)
        after_it = Span(past.end, past.end + span.end - span.start)
        baseline = self._baseline(after_it, read)._replace(is_drawn_from=True)
        present = [domain for domain in domains if recent.totals(domain).documents]
        rankings = self._rankings(
            recent, baseline, WindowScanner(drawn, reader.spool), span, present
        )
        return {d: (ranking.scores, recent.totals(d).reach) for d, ranking in rankings.items()}

    def _noting_undated(self, empty: TermList) -> TermList:
        """Add to an empty rising list's note how many documents it cannot use."""
        parts = self.view.snapshot.days.get(UNDATED, ())
        undated = sum(part.documents for part in parts if empty.domain in (part.domain, OVERALL))
        have = "1 document has" if undated == 1 else f"{undated:,} documents have"
        note = f"{empty.note}; {have} no time, and what is undated cannot rise"
        return empty.model_copy(update={"note": note}) if undated else empty

    def ranker(self, span: Span, method: Method, words: bool = False) -> TopRanker:
        """Return the ranker of a span and the undated documents. The last one is kept."""
        self._follow_settings()
        is_latest = "latest" in self._windows and span == self.view.span(TOP_WINDOW)
        span, snapshot = span._replace(undated=True), self.view.snapshot
        question = span, method, words, snapshot.revision, len(self.reader.damaged)
        if self._ranker is None or self._ranker[0] != question:
            self._ranker = None  # its memory is needed for the next
            window = self._window("latest" if is_latest else "top", ALL_COLUMNS).move_to(span)
            parts = snapshot.within(span)
            parts = _newest(parts) if window.held.summarised else parts
            scan = partial(self._for_top.scan, parts, span)
            self._ranker = question, TopRanker(window, self._describer, method, words, scan)
        return self._ranker[1]

    def keep_latest(self) -> TopRanker:
        """Bring up to date a window of the latest top lists, which other questions do not move."""
        self._follow_settings()
        if "latest" not in self._windows:
            self._window("latest", ALL_COLUMNS)
            self._ranker = None
        return self.ranker(self.view.span(TOP_WINDOW), self.view.settings.method)

    def _follow_settings(self) -> None:
        """Make again what depends on the store's analysis or on the user's phrase lists."""
        analyzer, (blocklist, aliases, _, accepted) = self.view.analyzer, self.view.phrase_lists
        codes = self.view.snapshot.counted_languages if aliases else ()
        old_analyzer, old_blocklist, old_aliases = self._made_for or (None, None, None)
        if analyzer is not old_analyzer:
            self._describer = describer_of(analyzer)
        if (analyzer, (blocklist, accepted)) != (old_analyzer, old_blocklist):
            self.blocklist = Blocklist(blocklist, analyzer, accepted)
        if (analyzer, (aliases, codes)) != (old_analyzer, old_aliases):
            self._aliases = Aliases(aliases, analyzer, codes)
            self._windows, self._ranker = {}, None
        self._made_for = analyzer, (blocklist, accepted), (aliases, codes)

    def _window(self, purpose: Hashable, columns: Sequence[Column]) -> Window:
        """Return the window that was last used for a purpose, since it is likely to be near."""
        if purpose not in self._windows:
            has_keys = Column.COUNT in columns
            self._windows[purpose] = Window(self.reader, columns, self._aliases, has_keys=has_keys)
        return self._windows[purpose]

    def _uses(
        self,
        ranker: TopRanker,
        domain: str,
        terms: Terms,
        lines: Sequence[TopLine],
        span: Span,
        evidence: Evidence | None,
    ) -> tuple[Ints, Ints]:
        """Return the occurrences and documents of a top list's lines, with all their forms."""
        hashes, window, contrasts = hashes_of_lines(lines), ranker.window, ranker.contrasts
        counted = [terms.get(column, hashes) for column in (contrasts.count, contrasts.documents)]
        if contrasts.count == Column.WORDS:  # a lemma stands for forms that a search does not find
            return counted[0], counted[1]
        if evidence:
            counts, documents = evidence.uses([line.names for line in lines])
        else:
            queries = [any_of(map(Words, line.names)) for line in lines]
            documents, _ = self.searcher.count(queries, span._replace(undated=True), [domain])
            short = np.flatnonzero(window.most_dropped(domain, hashes) > TOLERANCE * documents)
            spelled = {lines[place].term: lines[place].names[0] for place in short.tolist()}
            counts = counted[0].copy()
            counts[short] += self.completer.occurrences(window, domain, spelled)
        # The tagger may end a word where a search does not, as in U.S.A with no last dot.
        counts, documents = np.where(documents, (np.maximum(counts, documents), documents), counted)
        return window.held.at_least((counts, documents), counted)

    def _list(
        self,
        domain: str,
        method: Method | Literal["rising"],
        span: Span,
        windows: Sequence[Window],
        entries: Sequence[Entry],
        if_empty: str,
    ) -> TermList:
        """Return a list of the first window. The others are those that it was compared with."""
        start, end = self.view.covered(span).moments()
        documents = windows[0].totals(domain).documents
        caveat = next(filter(None, (window.held.caveat() for window in windows)), None)
        return TermList(
            domain=domain,
            kind="rising" if method == "rising" else "top",
            method=method,
            start=start,
            end=end,
            documents=documents,
            terms=tuple(entries),
            note=caveat if entries else if_empty if documents else "no documents in this window",
            approximate=bool(caveat),
        )


def _top_entries(
    ranker: TopRanker,
    domain: str,
    terms: Terms,
    lines: Sequence[TopLine],
    counts: Ints,
    documents: Ints,
) -> list[Entry]:
    hashes = hashes_of_lines(lines)
    rank_sums, flrs = ranker.contrasts.rank_sums(domain, hashes), terms.flr(hashes).tolist()
    return [
        Entry(
            rank=place + 1,
            term=line.names[0],
            score=line.score,
            count=int(counts[place]),
            documents=int(documents[place]),
            rank_sum=rank_sums[place],
            flr=flrs[place],
            forms=line.names[1:],
            language=line.language,
        )
        for place, line in enumerate(lines)
    ]


def _newest(parts: Sequence[Part]) -> list[Part]:
    """Return each domain's newest whole hours, up to a bound on their documents."""
    kept: list[Part] = []
    documents = Counter[str]()
    ordered = sorted(parts, key=attrgetter("hour", "domain"), reverse=True)
    for (_, domain), bucket in groupby(ordered, attrgetter("hour", "domain")):
        for part in bucket if documents[domain] < BUSY_EVIDENCE else ():
            kept.append(part)
            documents[domain] += part.stored
    return kept
