"""Texts to counters. A batch is analysed as one long text, so that numpy does the loops."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from streamterm.counts import CHINESE_TOTAL, DETAIL, TOTAL, Column, Ints, Mask, Numbering, Table
from streamterm.settings import Analysis, Tagger
from streamterm.text import candidates, chinese
from streamterm.text.candidates import Spans
from streamterm.text.clean import normalize
from streamterm.text.dictionary import Dictionary
from streamterm.text.tokens import Tokenizer, Tokens
from streamterm.text.words import HAN, Tag, Trait


class Text(NamedTuple):
    """A cleaned document."""

    title: str
    body: str
    is_copy: bool = False
    """A copy counts only in COPIES."""


class _Hits(NamedTuple):
    """Things to count: the row of each, and the token at which it was found."""

    rows: Ints
    positions: Ints

    def where(self, keep: Mask) -> "_Hits":
        return _Hits(self.rows[keep], self.positions[keep])


class Analyzer:
    def __init__(
        self, analysis: Analysis = "word", tagger: Tagger = "rjieba", dictionary: Sequence[str] = ()
    ) -> None:
        simplified = (chinese.simplify(normalize(phrase)) for phrase in dictionary)
        words = [phrase for phrase in simplified if re.fullmatch(f"[{HAN}]+", phrase)]
        self._tokenizer = Tokenizer(chinese.segmenter(analysis, tagger, words))
        self._dictionary = Dictionary(self.keys(dictionary))

    def tokenize(self, phrases: Sequence[str]) -> tuple[Tokens, Spans]:
        """The tokens of normalised phrases, and the span of each phrase."""
        tokens = self._tokenizer.tokenize("".join([phrase + "\n" for phrase in phrases]))
        ends = np.cumsum([len(phrase) + 1 for phrase in phrases], dtype=np.int64)
        bounds = tokens.offsets.searchsorted(np.concatenate([[0], ends]))
        return tokens, Spans(bounds[:-1], bounds[1:] - 1)

    def keys(self, phrases: Sequence[str]) -> list[str]:
        """The key under which every spelling of each phrase is counted."""
        tokens, spans = self.tokenize([" ".join(normalize(phrase).split()) for phrase in phrases])
        return tokens.keys(*spans)

    def count(self, groups: Sequence[Sequence[Text]]) -> list[Table]:
        """The sums of each group. A lone group's phrases are in the order that they first occur."""
        texts = [text for group in groups for text in group]
        if not texts:
            return []
        tokens, spans = self.tokenize([half for text in texts for half in text[:2]])
        half_of = np.repeat(np.arange(2 * len(texts)), spans.ends - spans.starts + 1)
        document_of, in_title = half_of >> 1, half_of & 1 == 0
        rows = Numbering()
        rows.numbers([TOTAL, CHINESE_TOTAL])
        hits = self._find(tokens, rows, in_title, spans.starts[0::2])
        for column in (Column.DOCUMENTS, Column.HEADLINES, Column.WORD_DOCUMENTS):
            hits[column] = _once_per_document(hits[column], document_of, spans.starts[0::2])

        in_copy = np.array([text.is_copy for text in texts])[document_of]
        copies = hits[Column.DOCUMENTS].where(in_copy[hits[Column.DOCUMENTS].positions])
        hits = {column: found.where(~in_copy[found.positions]) for column, found in hits.items()}
        group_of = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        return _sum({**hits, Column.COPIES: copies}, group_of[document_of], list(rows))

    def _find(
        self, tokens: Tokens, rows: Numbering, in_title: Mask, document_starts: Ints
    ) -> dict[Column, _Hits]:
        terms = candidates.grammar_terms(tokens)
        quoted, listed = candidates.quoted(tokens), self._dictionary.find(tokens)
        compounds = candidates.compounds(tokens, terms)
        phrases = candidates.union(terms, compounds, quoted, listed, candidates.loose(tokens))
        found = _Hits(rows.numbers(tokens.keys(*phrases)), phrases.starts)
        codes = phrases.codes()

        def among(spans: Spans) -> _Hits:
            return _Hits(found.rows[codes.searchsorted(spans.codes())], spans.starts)

        def hits(keys: list[str], positions: Ints) -> _Hits:
            return _Hits(rows.numbers(keys), positions)

        def total(key: str, positions: Ints) -> _Hits:
            return _Hits(np.full(len(positions), rows[key], np.int32), positions)

        words = np.flatnonzero(tokens.has(Trait.CONTENT))
        is_word = ~tokens.tagged(Tag.BREAK + Tag.OPEN + Tag.CLOSE)
        every_word = total(TOTAL, np.flatnonzero(is_word))
        chinese_words = total(CHINESE_TOTAL, np.flatnonzero(is_word & ~tokens.has(Trait.LATIN)))
        term_keys, bigram_keys, bigram_positions = _flr_keys(tokens, terms)
        lemmas = hits([tokens.words[i].lemma for i in words.tolist()], words)
        return {
            Column.COUNT: _joined(found, every_word, chinese_words),
            Column.DOCUMENTS: _joined(found, total(TOTAL, document_starts)),
            Column.HEADLINES: found.where(in_title[found.positions]),
            Column.FREE: found.where(candidates.stand_free(tokens, phrases)),
            Column.QUOTED: among(quoted),
            Column.LISTED: among(listed),
            Column.WORDS: lemmas,
            Column.WORD_DOCUMENTS: lemmas,
            Column.TERMS: hits(term_keys, terms.starts),
            Column.BIGRAMS: hits(bigram_keys, bigram_positions),
            Column.SPELLINGS: hits(*_spelling_keys(tokens, phrases)),
        }


def _joined(*all_hits: _Hits) -> _Hits:
    return _Hits(*map(np.concatenate, zip(*all_hits, strict=True)))


def _once_per_document(hits: _Hits, document_of: Ints, document_starts: Ints) -> _Hits:
    pairs = candidates.distinct(document_of[hits.positions] << 32 | hits.rows)
    return _Hits(pairs & 0xFFFFFFFF, document_starts[pairs >> 32])


def _flr_keys(tokens: Tokens, terms: Spans) -> tuple[list[str], list[str], Ints]:
    """The keys of terms on their own, and the keys and positions of the bigrams inside them."""
    is_unit = candidates.covered(tokens, terms) & ~tokens.tagged(Tag.PARTICLE + Tag.AND)
    positions = np.flatnonzero(is_unit)
    units = tokens.keys(positions, positions + 1)
    firsts, ends = positions.searchsorted(terms.starts), positions.searchsorted(terms.ends)

    keys = tokens.keys(*terms)
    for term in np.flatnonzero(ends - firsts > 1).tolist():
        if (spaced := " ".join(units[firsts[term] : ends[term]])) != keys[term]:
            keys[term] += DETAIL + spaced

    has_left = np.ones(len(units), np.bool_)
    has_left[firsts] = False
    rights = np.flatnonzero(has_left)
    return keys, [f"{units[i - 1]} {units[i]}" for i in rights.tolist()], positions[rights]


def _spelling_keys(tokens: Tokens, phrases: Spans) -> tuple[list[str], Ints]:
    latin = phrases.holding(tokens.has(Trait.LATIN))
    mixed = (latin > 0) & (latin < phrases.ends - phrases.starts)
    spans = phrases.where(mixed | (phrases.holding(tokens.has(Trait.RESPELLED)) > 0))
    pairs = zip(tokens.keys(*spans), tokens.spellings(*spans), strict=True)
    return [key + DETAIL + spelling for key, spelling in pairs], spans.starts


def _sum(hits: dict[Column, _Hits], group_of: Ints, keys: list[str]) -> list[Table]:
    """Add up the hits by group, row and column, each packed into one number for one sort."""
    codes = [
        group_of[found.positions] << 36 | found.rows.astype(np.int64) << 4 | column
        for column, found in hits.items()
    ]
    cells, sums = np.unique(np.concatenate(codes), return_counts=True)
    starts_row = np.diff(cells >> 4, prepend=-1) != 0
    rows = cells[starts_row] >> 4
    counts = np.zeros((len(Column), len(rows)), np.uint32)
    counts[cells & 0xF, starts_row.cumsum() - 1] = sums
    row_keys = np.array(keys, dtype=object)[rows & 0xFFFFFFFF].tolist()
    bounds = np.searchsorted(rows >> 32, np.arange(group_of[-1] + 2)).tolist()
    return [Table(row_keys[start:end], counts[:, start:end]) for start, end in pairwise(bounds)]
