"""Counts texts of one language. A batch is analysed as one long text, so numpy does the loops."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import Final, NamedTuple, TypeVar

import numpy as np

from streamterm.analysis import candidates, languages
from streamterm.analysis.clean import as_phrase
from streamterm.analysis.tokenizer import Tokenizer
from streamterm.analysis.tokens import Spans, Tag, Tokens, Trait, union
from streamterm.models.counters import (
    COUNTED,
    DETAIL,
    TOTAL,
    UNSPACED_TOTAL,
    Column,
    Table,
    add_tables,
    language_total,
)
from streamterm.models.strings import Ints, Mask, Strings, distinct, group, offsets

CHARACTERS_AT_ONCE: Final = 100_000
"""Enough to spread the cost of a numpy call, and few enough to stay in the processor's cache."""
MOST_KEYS: Final = 1_000_000
"""Counting a text stops once it has more keys than this. 8 MB of news has up to 650,000."""
WORTH_SHARING: Final = 2000
"""A text of fewer characters is analysed again sooner than its counts could be added."""
_ONCE_PER_DOCUMENT: Final = (Column.DOCUMENTS, Column.HEADLINES, Column.WORD_DOCUMENTS)
_GROUP_SALT: Final = np.uint64(0x9E3779B97F4A7C15)
_ALL: Final = slice(None)

T = TypeVar("T")


class Text(NamedTuple):
    """A cleaned document."""

    title: str
    body: str
    is_copy: bool = False
    """A copy counts only in COPIES."""
    language: str | None = ""
    """Its code, which may be empty for Chinese and English, or None if it is not to be counted."""


class _Occurrences(NamedTuple):
    """Things to count: the key of each, and the token at which it was found."""

    keys: Strings
    positions: Ints
    columns: dict[Column, Ints | Mask | slice]
    """The places of those that count in each column."""


class TextCounter:
    """Counts the texts of one language, or those of Chinese and English if its code is empty."""

    def __init__(self, tokenizer: Tokenizer, code: str, dictionary: Sequence[str]) -> None:
        self._tokenizer, self._code = tokenizer, code
        self._dictionary = candidates.Dictionary(self.keys(dictionary))

    def tokenize(self, phrases: Sequence[str]) -> tuple[Tokens, Spans]:
        """Return the tokens of normalised phrases, and the span of each phrase."""
        tokens = self._tokenizer.tokenize("".join([phrase + "\n" for phrase in phrases]))
        ends = np.cumsum([len(phrase) + 1 for phrase in phrases], dtype=np.int64)
        bounds = tokens.offsets.searchsorted(np.concatenate([[0], ends]))
        return tokens, Spans(bounds[:-1], bounds[1:] - 1)

    def keys(self, phrases: Sequence[str]) -> list[str]:
        """Return the key of each phrase, as it is typed."""
        if not phrases:
            return []
        tokens, spans = self.tokenize(list(map(as_phrase, phrases)))
        return tokens.keys(*spans).tolist()

    def count(self, groups: Sequence[Sequence[Text]]) -> Iterator[Table]:
        """Yield the sums of each group. A long text that several have is analysed once."""
        uses = Counter(
            text for texts in groups for text in {t for t in texts if len(t.body) >= WORTH_SHARING}
        )
        long = {
            text: self._count_long(text) for text in uses if len(text.body) > CHARACTERS_AT_ONCE
        }
        shared = [text for text, times in uses.items() if times > 1 and text not in long]
        apart = long | dict(zip(shared, self._count_all([[t] for t in shared]), strict=True))
        pieces = [
            list(_filled([t for t in texts if t not in apart], _size, 5 * CHARACTERS_AT_ONCE))
            for texts in groups
        ]
        tables = self._count_all(list(chain.from_iterable(pieces)))
        for texts, runs in zip(groups, pieces, strict=True):
            yield add_tables([*islice(tables, len(runs)), *(apart[t] for t in texts if t in apart)])

    def _count_long(self, text: Text) -> Table:
        """Count one text piece by piece, so that memory follows its keys and not its length."""
        pieces = _pieces(text.body)
        tables = self._count_all([[text._replace(body=piece, title="")] for piece in pieces])
        (total,) = self._count([[text._replace(body="")]])
        for batch in _filled(map(_trimmed, tables), lambda t: len(t.keys.characters), MOST_KEYS):
            total = _narrowed(add_tables([total, *batch]))
            if len(total.keys) > MOST_KEYS:
                break
        once = [*_ONCE_PER_DOCUMENT, Column.COPIES]
        total.counts[once] = total.counts[once].clip(max=1)
        return total

    def _count_all(self, groups: Sequence[Sequence[Text]]) -> Iterator[Table]:
        for batch in _filled(groups, lambda texts: sum(map(_size, texts)), CHARACTERS_AT_ONCE):
            yield from self._count(batch)

    def _count(self, groups: Sequence[Sequence[Text]]) -> list[Table]:
        """Return the sums of each group, with phrases in the order that they first occur."""
        texts = [text for group in groups for text in group]
        tokens, spans = self.tokenize([half for text in texts for half in text[:2]])
        half_of = np.repeat(np.arange(2 * len(texts)), spans.ends - spans.starts + 1)
        totals = _Occurrences(
            Strings.of(
                [TOTAL, language_total(self._code) if self._code else UNSPACED_TOTAL] * len(texts)
            ),
            spans.starts,
            {Column.DOCUMENTS: slice(0, None, 2)},
        )
        keys, positions, columns = _joined([totals, *self._find(tokens, half_of & 1 == 0)])
        documents = half_of[positions] >> 1
        group_of = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        table, rows, row_groups = _rows(keys, group_of[documents])

        is_copy = np.array([text.is_copy for text in texts])
        counts = np.zeros((COUNTED, len(table)), np.int32)
        for column, places in columns.items():
            hit_rows, hit_documents = rows[places], documents[places]
            if column in _ONCE_PER_DOCUMENT:
                pairs = distinct(hit_documents << 32 | hit_rows)
                hit_rows, hit_documents = pairs & 0xFFFFFFFF, pairs >> 32
            if is_copy.any():
                in_copy = is_copy[hit_documents]
                if column == Column.DOCUMENTS:
                    counts[Column.COPIES] = np.bincount(hit_rows[in_copy], minlength=len(table))
                hit_rows = hit_rows[~in_copy]
            counts[column] = np.bincount(hit_rows, minlength=len(table))

        of_totals = rows[: 2 * len(texts)].reshape(-1, 2).T
        words, unspaced = _words(tokens, half_of >> 1)
        for total, size in zip(of_totals, (words, words if self._code else unspaced), strict=True):
            np.add.at(counts[Column.COUNT], total, size * ~is_copy)
        np.add.at(counts[Column.COPIES], of_totals[1], int(bool(self._code)))
        for column in (Column.WORDS, Column.TERMS):
            sums = np.bincount(row_groups, counts[column], len(groups))
            counts[column, of_totals[0]] = sums[group_of]
        counted = np.flatnonzero(counts.any(axis=0))
        bounds = row_groups[counted].searchsorted(np.arange(len(groups) + 1)).tolist()
        table, counts = table[counted], counts.take(counted, axis=1)
        return [Table(table[start:end], counts[:, start:end]) for start, end in pairwise(bounds)]

    def _find(self, tokens: Tokens, in_title: Mask) -> list[_Occurrences]:
        terms = candidates.grammar_terms(tokens)
        quoted = union(candidates.quoted(tokens), candidates.tags(tokens))
        listed = self._dictionary.find(tokens)
        compounds = candidates.compounds(tokens, terms)
        phrases = union(
            terms, compounds, quoted, listed, candidates.loose(tokens, self._tokenizer.languages)
        )
        codes = phrases.codes()
        # Every content word is a phrase too, and most are their own lemma.
        traits = tokens.traits[phrases.starts] & (Trait.CONTENT | Trait.INFLECTED)
        is_word = phrases.ends - phrases.starts == 1
        lemmas = is_word & (traits == Trait.CONTENT)
        inflected = phrases.starts[is_word & (traits == Trait.CONTENT | Trait.INFLECTED)]
        of_phrases: dict[Column, Ints | Mask | slice] = {
            Column.COUNT: _ALL,
            Column.DOCUMENTS: _ALL,
            Column.HEADLINES: in_title[phrases.starts],
            Column.FREE: candidates.stand_free(tokens, phrases),
            Column.QUOTED: codes.searchsorted(quoted.codes()),
            Column.LISTED: codes.searchsorted(listed.codes()),
            Column.WORDS: lemmas,
            Column.WORD_DOCUMENTS: lemmas,
        }
        return [
            _Occurrences(tokens.keys(*phrases), phrases.starts, of_phrases),
            _Occurrences(
                tokens.lemmas[tokens.words[inflected]].packed(),
                inflected,
                {Column.WORDS: _ALL, Column.WORD_DOCUMENTS: _ALL},
            ),
            _flr_hits(tokens, terms),
            _spelling_hits(tokens, phrases, self._code),
        ]


def _narrowed(table: Table) -> Table:
    """Return a table of one text in half the memory. No count of its own can overflow that."""
    return Table(table.keys, table.counts.astype(np.int32, copy=False))


def _trimmed(table: Table) -> Table:
    return Table(table.keys.trimmed(), table.counts)


def _size(text: Text) -> int:
    return len(text.title) + len(text.body)


def _filled(items: Iterable[T], size_of: Callable[[T], int], enough: int) -> Iterator[list[T]]:
    """Cut the items into runs, each of which ends once its sizes add up to `enough`."""
    run, size = [], 0
    for item in items:
        run.append(item)
        if (size := size + size_of(item)) >= enough:
            yield run
            run, size = [], 0
    if run:
        yield run


def _pieces(body: str) -> Iterator[str]:
    """Cut a long text at line breaks, which no term crosses, or else at the best place there is."""
    start = 0
    while (end := start + CHARACTERS_AT_ONCE) < len(body):
        breaks = (body.rfind(mark, start, end) + 1 for mark in languages.PAUSES)
        end = next(filter(None, breaks), end)
        yield body[start:end]
        start = end
    yield body[start:]


def _flr_hits(tokens: Tokens, terms: Spans) -> _Occurrences:
    """The terms on their own and the bigrams inside them, as spans of their words spaced out."""
    positions = np.flatnonzero(candidates.covered(tokens, terms))
    is_link = tokens.tagged(Tag.PARTICLE + Tag.AND)[positions]
    words = tokens.keys(positions, positions + 1).separated(
        np.where(is_link, ord(DETAIL), ord(" "))
    )
    bounds = offsets(terms.ends - terms.starts)
    has_left = ~is_link
    has_left[bounds[:-1]] = False
    rights = np.flatnonzero(has_left)
    lefts = rights - 1 - is_link[rights - 1]
    firsts, lasts = np.append(bounds[:-1], lefts), np.append(bounds[1:] - 1, rights)
    return _Occurrences(
        Strings(words.characters, words.starts[firsts], words.ends[lasts]),
        positions[firsts],
        {Column.TERMS: slice(len(terms.starts)), Column.BIGRAMS: slice(len(terms.starts), None)},
    )


def _spelling_hits(tokens: Tokens, phrases: Spans, code: str) -> _Occurrences:
    if code:
        codes = Strings.of([code])[np.zeros(len(phrases.starts), np.int64)]
        details = tokens.spellings(*phrases).followed_by(DETAIL, codes)
        keys = tokens.keys(*phrases).followed_by(DETAIL, details)
        return _Occurrences(keys, phrases.starts, {Column.SPELLINGS: _ALL})
    spaced = phrases.holding(tokens.has(Trait.SPACED))
    mixed = (spaced > 0) & (spaced < phrases.ends - phrases.starts)
    spans = phrases.where(mixed | (phrases.holding(tokens.has(Trait.RESPELLED)) > 0))
    keys = tokens.keys(*spans).followed_by(DETAIL, tokens.spellings(*spans))
    return _Occurrences(keys, spans.starts, {Column.SPELLINGS: _ALL})


def _joined(kinds: list[_Occurrences]) -> _Occurrences:
    places: defaultdict[Column, list[Ints]] = defaultdict(list)
    for hits, (start, end) in zip(
        kinds, pairwise(offsets(np.array([len(hits.keys) for hits in kinds]))), strict=True
    ):
        indexes = np.arange(start, end)
        for column, chosen in hits.columns.items():
            places[column].append(indexes[chosen])
    return _Occurrences(
        Strings.chain([hits.keys for hits in kinds]),
        np.concatenate([hits.positions for hits in kinds]),
        {column: np.concatenate(arrays) for column, arrays in places.items()},
    )


def _rows(keys: Strings, groups: Ints) -> tuple[Strings, Ints, Ints]:
    """A row for each key in each group: their keys, the row of each hit, and their groups."""
    firsts, hashed = group(keys.hashes() + groups.astype(np.uint64) * _GROUP_SALT)
    firsts = np.sort(groups[firsts] << 32 | firsts) & 0xFFFFFFFF
    rows = np.empty(len(firsts), np.int64)
    rows[hashed[firsts]] = np.arange(len(firsts))
    return keys[firsts], rows[hashed], groups[firsts]


def _words(tokens: Tokens, document_of: Ints) -> list[Ints]:
    """Each document's words, and its Chinese ones."""
    is_word = ~tokens.tagged(Tag.BREAK + Tag.OPEN + Tag.CLOSE)
    return [
        np.bincount(document_of[marked], minlength=document_of[-1] + 1)
        for marked in (is_word, is_word & ~tokens.has(Trait.SPACED))
    ]
