"""Texts to counters. A batch is analysed as one long text, so that numpy does the loops."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from streamterm.counts import DETAIL, TOTAL, Column, Ints, Numbering, Table
from streamterm.settings import Analysis, Tagger
from streamterm.text import candidates, chinese
from streamterm.text.candidates import Spans
from streamterm.text.clean import normalize
from streamterm.text.tokens import Tokenizer, Tokens
from streamterm.text.words import HAN, Tag, Trait


class Text(NamedTuple):
    """A normalised document, and the number of the table that it counts in."""

    title: str
    body: str
    table: int


class _Hits(NamedTuple):
    """Things to count: the row of each, and the document that it is in."""

    rows: Ints
    documents: Ints


class Analyzer:
    def __init__(
        self, analysis: Analysis = "word", tagger: Tagger = "rjieba", dictionary: Sequence[str] = ()
    ) -> None:
        simplified = (chinese.simplify(normalize(phrase)) for phrase in dictionary)
        words = [phrase for phrase in simplified if re.fullmatch(f"[{HAN}]+", phrase)]
        self._tokenizer = Tokenizer(chinese.segmenter(analysis, tagger, words))

    def key(self, phrase: str) -> str:
        """The key under which every spelling of the phrase is counted."""
        return self._tokenizer.tokenize(normalize(phrase).strip()).folded.rstrip()

    def count(self, texts: Sequence[Text]) -> list[Table]:
        """The sums of each table. Tables are numbered from zero, without gaps."""
        if not texts:
            return []
        joined = [f"{text.title}\n{text.body}\n" for text in texts]
        tokens = self._tokenizer.tokenize("".join(joined))
        ends = np.searchsorted(tokens.offsets, np.cumsum([len(text) for text in joined]))
        document_of = np.repeat(np.arange(len(texts)), np.diff(ends, prepend=0))
        rows = Numbering()
        rows.numbers([TOTAL])
        hits = _find(tokens, document_of, rows)
        return _sum(hits, np.array([text.table for text in texts]), list(rows))


def _find(tokens: Tokens, document_of: Ints, rows: Numbering) -> dict[Column, _Hits]:
    terms = candidates.grammar_terms(tokens)
    phrases = candidates.phrases(tokens, terms)
    words = np.flatnonzero(tokens.has(Trait.CONTENT))

    def hits(keys: list[str], positions: Ints) -> _Hits:
        return _Hits(rows.numbers(keys), document_of[positions])

    counted = np.flatnonzero(~tokens.tagged(Tag.BREAK))
    occurrences = hits(tokens.keys(*phrases), phrases.starts)
    every_document = np.arange(document_of[-1] + 1)
    term_keys, bigram_keys, bigram_positions = _flr_keys(tokens, terms)
    return {
        Column.COUNT: _with_total(occurrences, document_of[counted]),
        Column.DOCUMENTS: _with_total(_once_per_document(occurrences), every_document),
        Column.WORDS: hits([tokens.words[i].lemma for i in words.tolist()], words),
        Column.TERMS: hits(term_keys, terms.starts),
        Column.BIGRAMS: hits(bigram_keys, bigram_positions),
        Column.SPELLINGS: hits(*_spelling_keys(tokens, phrases)),
    }


def _with_total(hits: _Hits, documents: Ints) -> _Hits:
    rows = np.concatenate([hits.rows, np.zeros(len(documents), np.int32)])
    return _Hits(rows, np.concatenate([hits.documents, documents]))


def _once_per_document(hits: _Hits) -> _Hits:
    pairs = np.unique(hits.documents << 32 | hits.rows)
    return _Hits(pairs & 0xFFFFFFFF, pairs >> 32)


def _flr_keys(tokens: Tokens, terms: Spans) -> tuple[list[str], list[str], Ints]:
    """The keys of terms on their own, and the keys and positions of the bigrams inside them."""
    change = np.zeros(len(tokens.tags) + 1, np.int8)
    change[terms.starts] += 1
    change[terms.ends] -= 1
    is_unit = (change.cumsum()[:-1] > 0) & ~tokens.tagged(Tag.PARTICLE + Tag.AND)
    positions = np.flatnonzero(is_unit)
    units = tokens.keys(positions, positions + 1)
    firsts, ends = np.searchsorted(positions, terms.starts), np.searchsorted(positions, terms.ends)

    keys = tokens.keys(*terms)
    for term in np.flatnonzero(ends - firsts > 1).tolist():
        if (spaced := " ".join(units[firsts[term] : ends[term]])) != keys[term]:
            keys[term] += DETAIL + spaced

    has_left = np.ones(len(units), np.bool_)
    has_left[firsts] = False
    rights = np.flatnonzero(has_left)
    return keys, [f"{units[i - 1]} {units[i]}" for i in rights.tolist()], positions[rights]


def _spelling_keys(tokens: Tokens, phrases: Spans) -> tuple[list[str], Ints]:
    latin = phrases.count(tokens.has(Trait.LATIN))
    mixed = (latin > 0) & (latin < phrases.ends - phrases.starts)
    spans = phrases.where(mixed | (phrases.count(tokens.has(Trait.RESPELLED)) > 0))
    pairs = zip(tokens.keys(*spans), tokens.spellings(*spans), strict=True)
    return [key + DETAIL + spelling for key, spelling in pairs], spans.starts


def _sum(hits: dict[Column, _Hits], table_of: Ints, keys: list[str]) -> list[Table]:
    """Add up the hits by table, row and column."""
    codes = [
        table_of[h.documents] << 36 | h.rows.astype(np.int64) << 4 | c for c, h in hits.items()
    ]
    cells, sums = np.unique(np.concatenate(codes), return_counts=True)
    starts_row = np.diff(cells >> 4, prepend=-1) != 0
    rows = cells[starts_row] >> 4
    counts = np.zeros((len(Column), len(rows)), np.int64)
    counts[cells & 0xF, starts_row.cumsum() - 1] = sums
    row_keys = np.array(keys, dtype=object)[rows & 0xFFFFFFFF].tolist()
    bounds = np.searchsorted(rows >> 32, np.arange(table_of.max() + 2)).tolist()
    return [Table(row_keys[start:end], counts[:, start:end]) for start, end in pairwise(bounds)]
