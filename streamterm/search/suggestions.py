"""Suggests what to ask instead of a phrase that no document holds."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from string import ascii_lowercase
from typing import Final, NamedTuple

from streamterm.models.parts import Span
from streamterm.search.folding import LETTER, fold_texts, kind_of, spell
from streamterm.search.matches import Locator, best_hits, read_articles
from streamterm.search.query import Group, Words, parse
from streamterm.search.searcher import Searcher

SUGGESTIONS: Final = 3
_LONGEST: Final = 40
"""A longer phrase gets no near spellings, since each character adds dozens to look for."""
_DOCUMENTS_READ: Final = 30
_ALL_TIME: Final = Span(undated=True)


class AllWords(NamedTuple):
    """This is the query for all of a phrase's words, and the number of its documents."""

    query: str
    documents: int

    @property
    def sentence(self) -> str:
        """Return what a user is told who found nothing with the phrase."""
        hold = "1 holds" if self.documents == 1 else f"{self.documents:,} hold"
        return f"No document holds it as a phrase, but {hold} all its words: {self.query}"


def with_all_words(
    searcher: Searcher, typed: str, span: Span, domains: Sequence[str]
) -> AllWords | None:
    """Return the query for all of a phrase's words, if it has several and that finds anything."""
    query = parse(typed)
    if not (isinstance(query, Words) and query == Words(query.text)):
        return None
    words = list(
        dict.fromkeys(filter(re.compile(r"\w").search, query.text.replace('"', " ").split()))
    )
    joined = " AND ".join(
        w if re.fullmatch(r"(?!(AND|OR|NOT)$)[\w'-]+", w) else f'"{w}"' for w in words
    )
    if len(words) < 2:
        return None
    documents, copies = searcher.count([Group("AND", tuple(map(Words, words)))], span, domains)
    return AllWords(joined, total) if (total := int(documents[0] + copies[0])) else None


def near_spellings(searcher: Searcher, phrase: str) -> tuple[str, ...]:
    """Return what the whole store has that is one slip away, as written there, commonest first."""
    folded = spell(fold_texts([phrase]).units).strip()
    if not 3 <= len(folded) <= _LONGEST:
        return ()
    guesses = {*_slips(folded), *_other_characters(searcher, folded)} - {folded}
    queries, sizes = list(map(Words, sorted(guesses))), Counter[int]()
    found = list(searcher.search(queries, _ALL_TIME))
    for hits in found:
        sizes.update(hits.queries.tolist())
    newest, written = best_hits(found, 1), []
    for number in sorted(sizes, key=lambda n: (-sizes[n], n))[:SUGGESTIONS]:
        articles = read_articles(searcher.view, newest[number])
        places = Locator([queries[number]]).first_places(articles, [0])
        written += [text[start:end] for text, start, end in places]
    return tuple(dict.fromkeys(written))


def _slips(folded: str) -> Iterator[str]:
    """Yield the text with one letter dropped, added, changed or swapped with the next."""
    for place in range(len(folded) + 1):
        before, after = folded[:place], folded[place:]
        yield before + after[1:2] + after[:1] + after[2:]
        if LETTER in map(kind_of, before[-1:] + after[:1]):
            yield before + after[1:]
            for letter in f"{ascii_lowercase} ":
                yield from (before + letter + after, before + letter + after[1:])


def _other_characters(searcher: Searcher, folded: str) -> Iterator[str]:
    """Yield what documents have in place of one Chinese character. There are too many to try."""
    places = [
        n for n, character in enumerate(folded) if character.isalpha() and character > "\u3000"
    ]
    halves = [(folded[:place], folded[place + 1 :]) for place in places]
    queries = [Group("AND", tuple(Words(half) for half in pair if half.strip())) for pair in halves]
    for number, hits in best_hits(searcher.search(queries, _ALL_TIME), _DOCUMENTS_READ).items():
        articles = read_articles(searcher.view, hits)
        text = spell(fold_texts([half for article in articles for half in article.halves]).units)
        yield from re.findall(r"\w".join(map(re.escape, halves[number])), text)
