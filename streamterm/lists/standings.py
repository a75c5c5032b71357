"""A term's counts and scores in each domain, and why a top list leaves it out.

Only the keys that share a word with the term are added up, which is a small part of a window.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Final, NamedTuple

import numpy as np
import polars as pl

from streamterm.analysis import languages
from streamterm.analysis.matching import fold
from streamterm.analysis.terms import Terms
from streamterm.lists import editing
from streamterm.lists.scorer import Scorer
from streamterm.lists.top import LAYOUT
from streamterm.models.counters import COUNTED, Column, words_of
from streamterm.models.explanations import Neighbour, Reason, Standing, WordProductivity
from streamterm.models.parts import Span
from streamterm.models.strings import Hashes, Ints, code_points, hashes_of
from streamterm.models.updates import Entry, TermList
from streamterm.scoring import blend
from streamterm.scoring.tuning import FEWEST_DOCUMENTS
from streamterm.scoring.wholeness import Candidates, absorption, is_bound

NEIGHBOURS: Final = 3
LEAST_CONTRAST: Final = 2.0
"""A term is common unless a domain uses it this many times as often as the others do."""
_LEAST_FACTOR: Final = blend.contrast_of(np.array(LEAST_CONTRAST))
_LEAST_SHARE: Final = 0.1
"""A longer term with less than this share of the term's occurrences hardly changes its score."""


class _Scored(NamedTuple):
    """The term in one domain, among the terms that hold it or that it holds."""

    domain: str
    terms: Terms
    hashes: Hashes
    candidates: Candidates | None = None
    """None if the window's sums lack the term: only copies have it, or it was pruned."""
    factors: Mapping[str, float] = {}

    @property
    def score(self) -> float:
        """The blend is the product of the factors, or 0 if there are none."""
        return float(np.prod(list(self.factors.values()))) if self.factors else 0


class Standings:
    """One term in the domains of a window. Its counts are exact, also on busy days."""

    def __init__(
        self, scorer: Scorer, term: str, names: Sequence[str], span: Span, *, ranks: bool
    ) -> None:
        """`names` are the term and its aliases. With `ranks`, every candidate is read too."""
        self._scorer, self._has_ranks = scorer, ranks
        view = scorer.view
        # An acronym has a key of its own, but people type it in any case.
        typed = [term, term.upper(), term.lower()]
        keys = view.analyzer.keys([*typed, *names])
        layout = LAYOUT._replace(pieces=_pieces_of(keys), besides=(Column.TERMS,) * ranks)
        self._window = scorer.passing_window(layout, span)
        self._comparison = scorer.comparison(span, view.settings.method, window=self._window)
        is_counted = pl.col("count") + pl.col("copies") > 0
        rows = self._window.sums.where(pl.col("key").is_in(keys) & is_counted)
        self.key = next((key for key in keys[:3] if key in rows["key"]), keys[0])
        self._own, self._term = rows.filter(key=self.key), hashes_of([self.key])
        self.spelling = typed[keys.index(self.key)]
        """The term as it was typed, or in the case in which it is counted."""
        self._names = {self.key, *(keys[3:] if names[1:] else ())}
        self.spellings = Counter[str]()
        """These are known after `within`."""

    def counts(self, domains: Sequence[str], holders: Sequence[str]) -> dict[str, Ints]:
        """Return the counts of those domains that have any, the commonest first.

        Only the documents of `holders` are searched for what busy days' summaries left out.
        """
        (term,), found = self._term.tolist(), {}
        for domain, own in self._window.by_domain(self._own, domains).items():
            counts = own[:, 4 : 4 + COUNTED].to_numpy().sum(axis=0, dtype=np.int64)
            if domain in holders and self._window.sum.summarised:
                wanted = self._window.sum, domain, {term: self.spelling}
                counts += self._scorer.tails.dropped(*wanted, exact=True)[term].all
            if counts[Column.COUNT] or counts[Column.COPIES]:
                found[domain] = counts
        return dict(sorted(found.items(), key=lambda pair: -pair[1][Column.COUNT]))

    def within(
        self, counts: Mapping[str, Ints], lists: Callable[[list[str]], list[TermList]]
    ) -> list[Standing]:
        """Return the term's standing in each domain of `counts`. `lists` gives their top lists."""
        if not counts:
            return []
        scored = list(self._scored(list(counts)))
        by_blend = self._scorer.view.settings.method == "blend"
        # A list that is not published is costly, so none is asked for that cannot have the term.
        hopeful = [
            one.domain for one in scored if one.score or len(self._names) > 1 or not by_blend
        ]
        tops = {top.domain: top for top in lists(hopeful)} if hopeful else {}
        return [self._standing(one, counts[one.domain], tops.get(one.domain)) for one in scored]

    def entry_in(self, found: TermList, names: Callable[[Entry], Sequence[str]]) -> Entry | None:
        """Return a list's first entry that has the term or an alias among its `names`."""
        # Making keys is slow, and a key starts as its spellings do.
        initials = tuple(fold(key[:1]) for key in self._names)
        pairs = [(e, n) for e in found.terms for n in names(e) if fold(n).startswith(initials)]
        keys = self._scorer.view.analyzer.keys([name for _, name in pairs]) if pairs else []
        return next(
            (e for (e, _), key in zip(pairs, keys, strict=True) if key in self._names), None
        )

    def _scored(self, domains: list[str]) -> Iterator[_Scored]:
        key, count = pl.col("key"), pl.col("count")
        is_relative = key.str.contains(self.key, literal=True) | key.is_in(_substrings(self.key))
        is_term = (pl.col("hash") == pl.col("term")) & (count > 0)
        columns = "domain", "hash", "key", "count", "documents"
        rows = self._window.sums.where(is_term & is_relative, *columns)
        own = count.filter(key == self.key).sum().over("domain")
        # A list looks only at likely terms. Here a rare one counts only if it may hide this one.
        is_likely = (pl.col("documents") >= FEWEST_DOCUMENTS) & (count >= _LEAST_SHARE * own)
        rows = rows.filter(own > 0, is_likely | (2 * count >= own))
        wanted = {
            domain: np.union1d(some["hash"].to_numpy(), self._term)
            for domain, some in self._window.by_domain(rows, domains).items()
        }
        for domain, terms in self._comparison.rows(wanted):
            hashes = wanted[domain]
            if not terms.get(Column.COUNT, self._term):
                yield _Scored(domain, terms, hashes)
                continue
            self.spellings.update(terms.spellings(self._term)[0])
            candidates, factors = self._comparison.blend(terms, hashes)
            (place,) = hashes.searchsorted(self._term)
            parts = {name: float(values[place]) for name, values in factors.items()}
            yield _Scored(domain, terms, hashes, candidates, parts)

    def _standing(self, scored: _Scored, counts: Ints, top: TermList | None) -> Standing:
        domain, terms, term = scored.domain, scored.terms, self._term
        entry = self.entry_in(top, lambda entry: [entry.term]) if top else None
        # A line with other forms has the best of their scores, which may not be this term's.
        is_own_score = entry and (not entry.forms or entry.score < scored.score)
        if entry and is_own_score and top and top.method == "blend" and scored.score:
            # The list may have weighed the term against other longer ones than these.
            wholeness = scored.factors["wholeness"] * entry.score / scored.score
            scored = scored._replace(factors={**scored.factors, "wholeness": wholeness})
        reason, why = (None, None) if entry else self._reason(scored, counts, top)
        rank_sum, ranks, candidates = entry.rank_sum if entry else None, dict[str, float](), 0
        if self._has_ranks:
            (rank_sum,) = self._comparison.rank_sums({domain: term})[domain]
            ranks, candidates = self._comparison.ranks(domain, term)
        alone, times = terms.on_their_own
        on_its_own, flr = int(times[alone == term].sum()), float(terms.flr(term)[0])
        words = terms.flr_words(term) or self._words()
        (lr,) = terms.lr(hashes_of(words), np.array([len(words)]))
        return Standing(
            domain=domain,
            count=counts[Column.COUNT],
            documents=counts[Column.DOCUMENTS],
            copies=counts[Column.COPIES],
            rank=entry.rank if entry else None,
            reason=reason,
            why=why,
            blend=scored.score,
            factors=scored.factors,
            rank_sum=rank_sum,
            ranks=ranks,
            candidates=candidates,
            flr=flr,
            on_its_own=on_its_own,
            lr=flr / on_its_own if on_its_own else lr,
            words=tuple(self._productivity(domain, terms, words)),
        )

    def _reason(self, scored: _Scored, counts: Ints, top: TermList | None) -> tuple[Reason, str]:
        where, limit = f"In {scored.domain},", self._scorer.view.settings.limit
        if self._term[0] in self._scorer.blocked():
            return "blocked", "It is on the blocklist."
        if top and (lead := self.entry_in(top, lambda entry: entry.forms)):
            return "other form", f"{where} it is listed as {lead.term}."
        if top and (fault := self._fault(scored, top)):
            return fault[0], f"{where} {fault[1][0].lower()}{fault[1][1:]}"
        if container := self._container(scored):
            return "piece", f"{where} it occurs mostly as a piece of {container}."
        if (documents := counts[Column.DOCUMENTS]) < FEWEST_DOCUMENTS or not scored.factors:
            figures = f"{documents:,} of {scored.terms.totals.documents:,} documents"
            return "too rare", f"{where} it is too rare: {figures} hold it."
        script = self._scorer.describer.describe([self.key])["shape"]["is_unspaced"]
        rates = self._comparison.rates(scored.terms, self._term, script)
        rate, count_elsewhere, words_elsewhere = rates
        is_common = rate < LEAST_CONTRAST * count_elsewhere / words_elsewhere.clip(1)
        if is_common or scored.factors["contrast"] < _LEAST_FACTOR:
            return (
                "common",
                f"{where} it is little commoner than elsewhere, or in general language.",
            )
        return "outranked", f"{where} it is not among the best {limit} terms."

    def _fault(self, scored: _Scored, top: TermList) -> tuple[Reason, str] | None:
        """If the term scores enough to be listed, ask the documents why it was struck out."""
        is_full = len(top.terms) >= self._scorer.view.settings.limit
        least = top.terms[-1].score if is_full else 0
        # A longer term that the list did not look at can have halved the score here.
        if top.method != "blend" or scored.candidates is None or 2 * scored.score <= least:
            return None
        aliases, best = self._scorer.aliases, (self._term, np.array([scored.score]))
        draft = editing.draft(scored.terms, scored.hashes, scored.candidates, *best, aliases)
        (evidence,) = self._comparison.search({scored.domain: draft.needles}).values()
        fault = editing.edit(draft, evidence, aliases, set()).reasons.get(int(self._term[0]))
        return None if fault and fault[0] == "other form" else fault  # only the list knows those

    def _container(self, scored: _Scored) -> str | None:
        """Return the longer term that hides the term, if one does."""
        if scored.candidates is None:
            return None
        (place,) = scored.hashes.searchsorted(self._term)
        nearness, containers = absorption(scored.candidates)
        if nearness[place] >= 1:
            return scored.terms.shown(scored.hashes[containers[[place]]])[0]
        return "longer terms" if is_bound(scored.candidates)[place] else None

    def _words(self) -> list[str]:
        tokens, _ = self._scorer.view.analyzer.tokenize([self.key])
        return [key.rstrip() for key in tokens.folded.tolist()[:-1]]

    def _productivity(
        self, domain: str, terms: Terms, words: list[str]
    ) -> Iterator[WordProductivity]:
        """Yield each word's LN and RN, with the neighbours that most of them come from."""
        is_own = pl.col("domain") == self._window.reader.number(domain)
        is_bigram = (pl.col("bigrams") > 0) & pl.col("key").str.contains_any(words)
        rows = self._window.sums.where(is_own & is_bigram, "key", "bigrams")
        pairs = [(words_of(key), count) for key, count in rows.iter_rows()]

        def commonest(word: str, side: int) -> tuple[Neighbour, ...]:
            found = Counter[str]()
            for pair, count in pairs:
                if pair[1 - side] == word:
                    found[pair[side]] += count
            best = sorted(found.items(), key=lambda one: (-one[1], one[0]))[:NEIGHBOURS]
            return tuple(Neighbour(word=other, count=count) for other, count in best)

        for word in words:
            ln, rn = (terms.get(column, hashes_of([word]))[0] for column in (Column.LN, Column.RN))
            yield WordProductivity(
                word=word, ln=ln, rn=rn, left=commonest(word, 0), right=commonest(word, 1)
            )


def _pieces_of(keys: Sequence[str]) -> tuple[str, ...]:
    """Return the keys' spaced words and their other characters: all that a segmenter may make."""
    text = " ".join(keys)
    marked = zip(text, languages.is_unspaced(code_points(text)), strict=True)
    spaced = (f" {character} " if is_unspaced else character for character, is_unspaced in marked)
    return tuple(sorted({*"".join(spaced).split()})) or ("\n",)


def _substrings(key: str) -> list[str]:
    return [key[start:end] for end in range(len(key) + 1) for start in range(end)]
