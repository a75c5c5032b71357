"""Reads the documents that a search has found, with the sentences that hold its phrases."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Final, NamedTuple

import numpy as np
from more_itertools import chunked, map_reduce

from streamterm.analysis.clean import normalize
from streamterm.analysis.languages import SENTENCE_END, language, lemmatised_code
from streamterm.analysis.languages.interface import spaced_word
from streamterm.errors import Damaged
from streamterm.models.explanations import Example, Match
from streamterm.models.parts import DOCUMENTS, HOUR, UNDATED, Span
from streamterm.models.strings import Ints
from streamterm.models.updates import Headline
from streamterm.search.document_table import digest_of, language_of
from streamterm.search.finding import Finder
from streamterm.search.folding import fold_texts
from streamterm.search.plans import prepared
from streamterm.search.query import Query, Words, leaves
from streamterm.search.searcher import Hits, Searcher
from streamterm.store.document_blobs import Block, decode_documents
from streamterm.store.snapshot import Outdated, read_texts
from streamterm.windows.view import View

LONGEST_SENTENCE: Final = 600
"""Of a longer sentence, this many characters around the phrase are shown."""
_PARTS_AT_ONCE: Final = 32
_FIRST_BATCH, _LARGEST_BATCH = 24, 400
_UNDATED_AGE: Final = 2**62


class Hit(NamedTuple):
    """This says where a matching document is. Hits sort newest first, and the undated last."""

    age: int
    digest: int
    domain: str
    part_id: bytes
    place: int
    is_copy: bool

    @property
    def time(self) -> int:
        """Return when the document counts, or UNDATED."""
        return UNDATED if self.age == _UNDATED_AGE else -self.age


class Article(NamedTuple):
    """This is the document of a hit."""

    hit: Hit
    headline: Headline
    id: str | None
    title: str
    halves: tuple[str, str]


def hits_at(hits: Hits, places: np.ndarray) -> Iterator[Hit]:
    """Yield some of the hits, in that order. Few are made at a time, since few may be wanted."""
    table = hits.table
    for some in np.split(places, range(_LARGEST_BATCH, len(places), _LARGEST_BATCH)):
        rows = table.rows[hits.rows[some]]
        ages = np.where(rows["time"] == UNDATED, _UNDATED_AGE, -rows["time"])
        domains = (table.homes[home].domain for home in rows["home"].tolist())
        columns = table.part_ids[rows["part"]], rows["place"], hits.is_copy[some]
        lists = ages.tolist(), rows["digest"].tolist(), domains, *(c.tolist() for c in columns)
        yield from map(Hit, *lists)


def newest_first(found: Iterable[Hits], outlet: str | None = None) -> Iterator[Hit]:
    """Yield one query's hits in order, or those of one outlet. It searches only when it must."""
    waiting: list[tuple[Hit, int, Iterator[Hit]]] = []

    def until(time: float) -> Iterator[Hit]:
        while waiting and (-waiting[0][0].age > time or time == -np.inf):
            hit, number, rest = heapq.heappop(waiting)
            yield hit
            if following := next(rest, None):
                heapq.heappush(waiting, (following, number, rest))

    for number, hits in enumerate(found):
        times = hits.column("time")
        order = np.lexsort((hits.column("digest"), -times, times == UNDATED))
        if outlet is not None:
            is_its = np.array([name == outlet for name in hits.table.outlets])
            order = order[is_its[hits.column("origin")[order]]]
        if first := next(rest := hits_at(hits, order), None):
            heapq.heappush(waiting, (first, number, rest))
        yield from until(hits.horizon)
    yield from until(-np.inf)


def matches(
    searcher: Searcher,
    query: Query,
    span: Span,
    domains: Sequence[str],
    outlet: str | None = None,
    offset: int = 0,
) -> Iterator[Match]:
    """Yield the documents that match, newest first, after the first `offset`.

    If parts are merged meanwhile, it goes on with those that took their place.
    """
    last: Hit | None = None
    while True:
        hits = newest_first(searcher.search([query], span, domains), outlet)
        rest = (hit for hit in hits if hit[:3] > last[:3]) if last else islice(hits, offset, None)
        try:
            size, locator = _FIRST_BATCH, Locator([query])
            while batch := list(islice(rest, size)):
                articles = read_articles(searcher.view, batch)
                yield from map(
                    match_of, articles, locator.first_places(articles, [0] * len(articles))
                )
                last, size = batch[-1], min(2 * size, _LARGEST_BATCH)
            return
        except Outdated:
            searcher.view.refresh()


def best_hits(found: Iterable[Hits], most: int, queries: int | None = None) -> dict[int, list[Hit]]:
    """Return each query's newest hits, with copies last. It stops once all `queries` have them."""
    best: dict[int, list[Hit]] = defaultdict(list)
    for hits in found:
        times = hits.column("time")
        by_time = hits.column("digest"), -times, times == UNDATED
        order = np.lexsort((*by_time, hits.is_copy, hits.queries))
        owners = hits.queries[order]
        is_early = np.arange(len(order)) - owners.searchsorted(owners) < most
        for query, hit in zip(
            owners[is_early].tolist(), hits_at(hits, order[is_early]), strict=True
        ):
            best[query] = sorted([*best[query], hit], key=lambda one: (one.is_copy, one))[:most]
        lasts = (own[-1] for own in best.values() if len(own) == most)
        if sum(not last.is_copy and -last.age > hits.horizon for last in lasts) == queries:
            break
    return best


def examples(
    searcher: Searcher, terms: Sequence[str], span: Span, domain: str
) -> dict[str, Example]:
    """Return for each term the newest sentence that uses it."""
    found: dict[str, Example] = {}
    # A list of words has lemmas, whose other forms will do if the lemma itself never occurs.
    for inflected in (False, True):
        queries = [Words(term, inflected=inflected) for term in terms if term not in found]
        best = best_hits(searcher.search(queries, span, [domain], excerpts=True), 1, len(queries))
        chosen = [(number, hit) for number, (hit,) in best.items()]
        found |= {queries[n].text: one for n, one in examples_of(searcher.view, queries, chosen)}
    return found


def examples_of(
    view: View, queries: Sequence[Query], chosen: Sequence[tuple[int, Hit]]
) -> Iterator[tuple[int, Example]]:
    """Yield an example for each hit, which is given after the place of its query."""
    locator = Locator(queries)
    for batch in chunked(chosen, _LARGEST_BATCH):
        articles = {one.hit: one for one in read_articles(view, [hit for _, hit in batch])}
        numbers = [number for number, hit in batch if hit in articles]
        own = [articles[hit] for _, hit in batch if hit in articles]
        for number, one, sentence in zip(
            numbers, own, locator.sentences(own, numbers), strict=True
        ):
            yield number, Example(**dict(one.headline), domain=one.hit.domain, sentence=sentence)


def read_articles(view: View, hits: Sequence[Hit]) -> list[Article]:
    """Return the hits' documents in order, without any that is damaged. Raises Outdated."""
    by_part: dict[str, list[Hit]] = defaultdict(list)
    for hit in hits:
        by_part[f"{hit.part_id.decode()}:{DOCUMENTS}"].append(hit)
    articles: dict[Hit, Article] = {}
    for keys in chunked(by_part, _PARTS_AT_ONCE):
        for key, blob in view.store.read(keys).items():
            with suppress(Damaged):  # it is named below
                block = decode_documents(blob)
                articles |= {hit: _article(hit, block, hit.place) for hit in by_part[key]}
    # The index has the part that a document was in. If that was merged, its bucket has it.
    moved = {hit[:3]: hit for hit in hits if hit not in articles}
    times, buckets = (
        {h.time for h in moved.values()},
        {(h.domain, h.time // HOUR) for h in moved.values()},
    )
    parts = [part for name in buckets for part in view.snapshot.buckets.get(name, ())]
    for part, block in read_texts(view.store, parts):
        for place, time in enumerate(block.times):
            age = _UNDATED_AGE if time == UNDATED else -time
            if time in times and (lost := moved.get((age, digest_of(block, place), part.domain))):
                articles[lost] = _article(lost, block, place)
    return [articles[hit] for hit in hits if hit in articles]


class Locator:
    """Finds where in a document the phrases of its query are."""

    def __init__(self, queries: Sequence[Query]) -> None:
        wanted = [
            (number, leaf)
            for number, query in enumerate(queries)
            for leaf in leaves(query, wanted_only=True)
            if isinstance(leaf, Words)
        ]
        self._finder = Finder(partial(prepared, [words for _, words in wanted]))
        self._owners = np.array([number for number, _ in wanted], np.int64)
        self._in_title = np.array([words.in_title for _, words in wanted], np.bool_)

    def first_places(
        self, articles: Sequence[Article], queries: Sequence[int]
    ) -> list[tuple[str, int, int]]:
        """Return each article's first line with a phrase, and its place there, or else its text."""
        places: dict[int, tuple[str, int, int]] = {}
        codes = [lemmatised_code(article.headline.language) for article in articles]
        for code, own in map_reduce(range(len(articles)), codes.__getitem__).items():
            texts = [half for number in own for half in articles[number].halves[::-1]]
            found = self._first_places(texts, np.take(queries, own), code)
            places |= {own[number]: place for number, place in found.items()}
        return [
            places.get(n) or (normalize(article.halves[1] or article.halves[0]), 0, 0)
            for n, article in enumerate(articles)
        ]

    def _first_places(
        self, texts: Sequence[str], queries: Ints, code: str
    ) -> dict[int, tuple[str, int, int]]:
        """Return the places in those that have one, given each article's text and its title."""
        finder = self._finder.of(code)
        lines, halves = (texts, np.arange(len(texts))) if code else finder.sieve.lines(texts)
        lines = list(map(normalize, lines))
        searched = list(map(language(code).lemmatised, lines))
        folded = fold_texts(searched, with_origins=True)
        found, origins = finder.find(folded), folded.origins
        assert origins is not None
        halves = halves[found.texts]
        is_own = self._owners[found.phrases] == queries[halves // 2]
        order = np.flatnonzero(is_own & ((halves % 2 == 1) | ~self._in_title[found.phrases]))
        order = order[np.lexsort((-found.ends[order], found.starts[order]))]
        holders, firsts = np.unique(halves[order] // 2, return_index=True)
        _, numbers, starts, ends = (field[order[firsts]] for field in found)
        spans = numbers.tolist(), origins[starts].tolist(), (origins[ends - 1] + 1).tolist()
        return {
            holder: (lines[n], *_as_written((start, end), searched[n], lines[n]))
            for holder, n, start, end in zip(holders.tolist(), *spans, strict=True)
        }

    def sentences(self, articles: Sequence[Article], queries: Sequence[int]) -> list[str]:
        """Return each article's first sentence with a phrase, or else its opening one."""
        return [_sentence(*place) for place in self.first_places(articles, queries)]


def _as_written(span: tuple[int, int], searched: str, written: str) -> tuple[int, int]:
    """Return where a span of a lemmatised text is in the text itself, which has as many words."""
    if searched == written:
        return span
    old, new = (np.cumsum([0, *map(len, spaced_word().split(t))]) for t in (searched, written))
    start, end = np.interp(span, old, new).astype(int).tolist()
    return start, end


def _sentence(text: str, start: int, end: int) -> str:
    first = text.rfind("\n", 0, start) + 1
    last = text.find("\n", end) % (len(text) + 1)
    for gap in SENTENCE_END.finditer(text, max(first, start - LONGEST_SENTENCE), last):
        if gap.end() >= end:
            last = gap.end()
            break
        first = gap.end() if gap.end() <= start else first
    if last - first <= LONGEST_SENTENCE:
        return text[first:last].strip()
    left = max(first, min(start - LONGEST_SENTENCE // 2, last - LONGEST_SENTENCE))
    right = left + LONGEST_SENTENCE
    return "…" * (left > first) + text[left:right].strip() + "…" * (right < last)


def _article(hit: Hit, block: Block, place: int) -> Article:
    headline = Headline.of(
        block.heading(place),
        block.urls[place],
        block.sources[place],
        hit.time,
        language_of(block, place),
    )
    return Article(hit, headline, block.ids[place], block.titles[place], block.halves(place))


def match_of(article: Article, place: tuple[str, int, int]) -> Match:
    """Return an article as a line of `search`, given the place of its phrase."""
    text, start, end = place
    hit, headline = article.hit, article.headline
    return Match(
        id=article.id,
        domain=hit.domain,
        time=headline.time,
        source=headline.source,
        url=headline.url,
        title=article.title,
        language=headline.language,
        sentence=_sentence(text, start, end),
        match=text[start:end],
        is_copy=hit.is_copy,
    )
