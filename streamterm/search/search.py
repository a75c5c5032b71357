"""Finds the documents that hold a phrase, and the sentences in which they use it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import accumulate, groupby
from typing import Final, NamedTuple

from streamterm.analysis.clean import normalize
from streamterm.analysis.languages import SENTENCE_END
from streamterm.analysis.matching import Haystack, Needles, Phrase, fold
from streamterm.models.documents import is_from
from streamterm.models.explanations import Example, Match
from streamterm.models.parts import UNDATED, Part, Span, State, moment
from streamterm.search.texts import headline, read_texts
from streamterm.store.document_blobs import Block, Role
from streamterm.store.protocol import Store
from streamterm.store.snapshot import Outdated, Snapshot
from streamterm.windows.view import View

LONGEST_SENTENCE: Final = 600
"""Of a longer one, so many characters around the phrase are shown."""
_CHARACTERS_AT_ONCE: Final = 100_000
"""Most parts are small, so several are searched as one text."""
_FIRST_CHARACTERS: Final = 200_000
_MOST_CHARACTERS: Final = 8_000_000


class Found(NamedTuple):
    """A document that holds a phrase."""

    phrase: Phrase
    part: Part
    block: Block
    place: int
    text: str
    """The document's text or else its title, normalised."""
    span: tuple[int, int]
    """Where the phrase first is in that."""

    @property
    def time(self) -> int:
        """When the document counts, or UNDATED."""
        return self.block.times[self.place]

    @property
    def role(self) -> int:
        """Whether the document is a copy, and the like."""
        return self.block.roles[self.place]

    def order(self) -> tuple[object, ...]:
        """Return a key that sorts documents by time, and does not depend on merging."""
        block, place = self.block, self.place
        labels = block.ids[place] or "", block.urls[place] or "", block.sources[place] or ""
        return self.time, *labels, block.titles[place], self.text, -self.role, self.part.domain

    def sentence(self) -> str:
        """Return the sentence that has the phrase."""
        text, (start, end) = self.text, self.span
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

    def example(self) -> Example:
        """Return the document as `explain` and the exports show it."""
        fields = dict(headline(self.block, self.place))
        return Example(**fields, domain=self.part.domain, sentence=self.sentence())

    def match(self) -> Match:
        """Return the document as `search` shows it."""
        block, place = self.block, self.place
        return Match(
            id=block.ids[place],
            domain=self.part.domain,
            time=None if self.time == UNDATED else moment(self.time),
            source=block.sources[place],
            url=block.urls[place],
            title=block.titles[place],
            sentence=self.sentence(),
            is_copy=bool(self.role & Role.COPY),
        )


class Finder:
    """Looks for many phrases at once."""

    def __init__(self, phrases: Sequence[Phrase]) -> None:
        self._owners = [phrase for phrase in phrases for _ in phrase.anchors]
        self._needles = Needles([anchor for phrase in phrases for anchor in phrase.anchors])

    def within(self, part: Part, block: Block) -> Iterator[Found]:
        """Yield each of a part's documents with each phrase that it holds."""
        return self.among([(part, block)])

    def among(self, blocks: Sequence[tuple[Part, Block]]) -> Iterator[Found]:
        """Yield what `within` does for several parts, which are searched as one text."""
        every = [text for _, block in blocks for text in block.texts()]
        firsts = list(accumulate((len(block.titles) for _, block in blocks), initial=0))
        anchors, places = self._needles.find(Haystack.of(every))
        suspects: dict[int, dict[Phrase, set[int]]] = defaultdict(dict)
        for anchor, place in zip(anchors.tolist(), places.tolist(), strict=True):
            suspects[place >> 1].setdefault(self._owners[anchor], set()).add(place & 1)
        prepared = lru_cache(2)(lambda text: (normal := normalize(text), fold(normal)))
        for document, by_phrase in sorted(suspects.items()):
            number = bisect_right(firsts, document) - 1
            (part, block), place = blocks[number], document - firsts[number]
            for phrase, halves in by_phrase.items():
                for half in sorted(halves, reverse=True):
                    text, folded = prepared(every[2 * document + half])
                    if span := next(phrase.find(text, folded), None):
                        yield Found(phrase, part, block, place, text, span)
                        break


def find(store: Store, parts: Sequence[Part], phrases: Sequence[Phrase]) -> Iterator[Found]:
    """Yield each of the parts' documents with each phrase that it holds. Raises Outdated."""
    finder, blocks, size = Finder(phrases), [], 0
    for part, block in read_texts(store, parts):
        blocks.append((part, block))
        if (size := size + len(block.text)) >= _CHARACTERS_AT_ONCE:
            yield from finder.among(blocks)
            blocks, size = [], 0
    yield from finder.among(blocks)


def in_order(
    view: View,
    span: Span,
    domains: Sequence[str],
    phrases: Callable[[], Sequence[Phrase]],
    *,
    newest_first: bool = True,
) -> Iterator[Found]:
    """Yield what is found in a span and in those domains, or any, by time. The undated are last.

    It reads a few hours at a time, and asks anew for the phrases that are still wanted. If parts
    are merged meanwhile, it goes on with those that took their place.
    """

    def rank(part: Part) -> tuple[bool, int]:
        return part.hour == UNDATED, -part.hour if newest_first else part.hour

    store = view.store
    parts, enough = sorted(view.snapshot.within(span, domains), key=rank), _FIRST_CHARACTERS
    while parts and (wanted := phrases()):
        end = size = 0
        while end < len(parts) and (size < enough or parts[end].hour == parts[end - 1].hour):
            end, size = end + 1, size + parts[end].characters
        try:
            found = [one for one in find(store, parts[:end], wanted) if span.has(one.time)]
        except Outdated:
            later = (
                part
                for part in Snapshot.of(store).within(span, domains)
                if rank(part) >= rank(parts[0])
            )
            parts = sorted(later, key=rank)
            continue
        found.sort(key=Found.order, reverse=newest_first)
        yield from sorted(found, key=lambda one: one.time == UNDATED)
        parts, enough = parts[end:], min(2 * enough, _MOST_CHARACTERS)


def once_each(found: Iterable[Found]) -> Iterator[Found]:
    """Of a document that is stored under several domains, yield only the first."""
    for _, alike in groupby(found, lambda one: one.order()[:-2]):
        first, *others = alike
        yield first
        yield from (one for one in others if one.block.domains[one.place] is None)


def search(
    view: View, text: str, span: Span, domains: Sequence[str], source: str | None
) -> Iterator[Match]:
    """Yield the documents that hold a phrase, newest first, perhaps only those of one source."""
    phrase = Phrase(text, view.analyzer)
    for one in once_each(in_order(view, span, domains, lambda: [phrase])):
        block, place = one.block, one.place
        is_wanted = source is None or is_from(block.sources[place], block.urls[place], [source])
        if is_wanted and one.part.state != State.MIGRATED:
            yield one.match()


def examples(view: View, terms: Sequence[str], span: Span, domain: str) -> dict[str, Example]:
    """Return for each term the newest sentence that uses it."""
    found: dict[str, Example] = {}
    # A list of words has lemmas, whose other forms will do if the lemma itself never occurs.
    for inflected in (False, True):
        wanted = {Phrase(t, view.analyzer, inflected=inflected): t for t in terms if t not in found}
        for one in in_order(view, span, [domain], partial(list, wanted)):
            if one.phrase in wanted and not one.role & Role.COPY:
                found[wanted.pop(one.phrase)] = one.example()
    return found
