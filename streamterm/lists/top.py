"""What is characteristic of each domain."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Final

import numpy as np
import polars as pl

from streamterm.analysis.shapes import Describer
from streamterm.analysis.terms import Terms, best_places
from streamterm.lists import editing
from streamterm.lists.editing import Edited, Line
from streamterm.lists.evidence import Evidence
from streamterm.models.counters import Column
from streamterm.models.strings import Floats, Hashes, Ints, Mask, locate
from streamterm.models.updates import Entry, Method
from streamterm.scoring import blend
from streamterm.scoring.rank_sums import Postings, RankSums
from streamterm.scoring.wholeness import Candidates
from streamterm.windows.frames import ALL
from streamterm.windows.windows import WHOLE, Window

LAYOUT: Final = WHOLE
SHORTLIST: Final = 2000
"""Blend looks closely at this many candidates, or at six times a long list's length."""
COMMONEST: Final = 5
"""It picks those from so many times as many of the domain's commonest keys."""
EDITED: Final = 200
"""It looks at so many of those in the documents, or at twice a long list's length."""
_DOMAINS_AT_ONCE: Final = 50
_IS_A_DOMAIN: Final = pl.col("domain") > ALL


class Comparison:
    """Every domain that has documents in one window."""

    def __init__(
        self,
        window: Window,
        domains: Sequence[str],
        describer: Describer,
        method: Method,
        words: bool,
        search: Callable[[Mapping[str, Sequence[Sequence[str]]]], dict[str, Evidence]],
    ) -> None:
        """`search` finds each domain's needles in its documents."""
        self.window, self._describer, self._method, self._words = window, describer, method, words
        self.search, self._is_edited = search, method == "blend" and not words
        self.domains = [domain for domain in domains if window.totals(domain).documents]
        self.count = Column.WORDS if words else Column.COUNT
        self.documents = Column.WORD_DOCUMENTS if words else Column.DOCUMENTS
        self._exposure: Floats = sum((window.totals(d).exposure for d in self.domains), np.zeros(2))
        self._places = {domain: place for place, domain in enumerate(self.domains)}

    def best(
        self, domains: Sequence[str], blocked: Hashes, limit: int
    ) -> Iterator[tuple[str, Terms, Edited]]:
        """Yield each domain, its rows, and its list."""
        wanted = limit + len(blocked)
        for first in range(0, len(domains), _DOMAINS_AT_ONCE):
            some = domains[first : first + _DOMAINS_AT_ONCE]
            is_blend = self._method == "blend"
            self.shortlists = self._shortlists(some, wanted) if is_blend else {}
            chosen = {domain: self._chosen(domain, wanted) for domain in some}
            asked = {domain: hashes for domain, (hashes, _) in chosen.items()}
            if is_blend:
                self._note_everywhere(np.concatenate(list(asked.values())))
            rows = self.window.terms(asked, self._describer if is_blend else None)
            if self._is_edited:
                yield from self._edited(dict(rows), blocked, limit)
                continue
            for domain, terms in rows:
                hashes, scores = chosen[domain]
                if self._method == "blend":
                    scores = blend.product(self.blend(terms, hashes)[1])
                elif self._method == "flr":
                    scores = terms.flr(hashes)
                keep = (scores > 0) & ~np.isin(hashes, blocked)
                hashes, scores = terms.ranked(hashes[keep], scores[keep], limit)
                lines = map(Line, hashes.tolist(), terms.shown(hashes), scores.tolist())
                yield domain, terms, Edited(list(lines), {})

    def rows(self, wanted: Mapping[str, Hashes]) -> Iterator[tuple[str, Terms]]:
        """Yield each domain with all that `blend` needs to score its wanted terms."""
        self._note_everywhere(np.concatenate(list(wanted.values())))
        return self.window.terms(wanted, self._describer)

    def _edited(
        self, rows: Mapping[str, Terms], blocked: Hashes, limit: int
    ) -> Iterator[tuple[str, Terms, Edited]]:
        """Edit each domain's likeliest terms, and more of them if too few are left."""
        aliases, scored = self.window.aliases, {}
        for domain, terms in rows.items():
            candidates, factors = self.blend(terms, hashes := self.shortlists[domain])
            is_shown = ~np.isin(hashes, aliases.replaced)
            scored[domain] = candidates, blend.product(factors) * is_shown
        wanted, found = max(EDITED, 2 * (limit + len(blocked))), dict[str, Edited]()
        while todo := [domain for domain in rows if domain not in found]:
            drafts = {}
            for domain in todo:
                hashes, (candidates, scores) = self.shortlists[domain], scored[domain]
                best = rows[domain].ranked(hashes[scores > 0], scores[scores > 0], wanted)
                drafts[domain] = editing.draft(rows[domain], hashes, candidates, *best, aliases)
            for domain, evidence in self.search({d: drafts[d].needles for d in todo}).items():
                edited = editing.edit(drafts[domain], evidence, aliases, set(blocked.tolist()))
                if len(edited.lines) >= limit or len(drafts[domain].scores) < wanted:
                    found[domain] = edited._replace(lines=edited.lines[:limit])
            wanted *= 2
        return ((domain, terms, found[domain]) for domain, terms in rows.items())

    def entries(
        self, domains: Sequence[str], blocked: Hashes, limit: int
    ) -> dict[str, tuple[Hashes, list[Entry]]]:
        """Return each domain's list, with the hashes of its terms."""
        hashes, fields, is_exact = {}, {}, not self.window.sum.summarised
        for domain, terms, (lines, _) in self.best(domains, blocked, limit):
            own = hashes[domain] = np.array([line.term for line in lines], np.uint64)
            counted = zip(
                *(terms.get(c, own).tolist() for c in (self.count, self.documents)), strict=True
            )
            fields[domain] = [
                (
                    line.shown,
                    line.score,
                    *(line.uses if line.uses and is_exact else uses),
                    flr,
                    line.forms,
                )
                for line, uses, flr in zip(lines, counted, terms.flr(own).tolist(), strict=True)
            ]
        names = ("term", "score", "count", "documents", "flr", "forms")
        return {
            domain: (
                hashes[domain],
                [
                    Entry(rank=rank, rank_sum=rank_sum, **dict(zip(names, values, strict=True)))
                    for rank, (values, rank_sum) in enumerate(
                        zip(fields[domain], sums, strict=True), 1
                    )
                ],
            )
            for domain, sums in self.rank_sums(hashes).items()
        }

    def rank_sums(self, wanted: Mapping[str, Hashes]) -> dict[str, Sequence[float | None]]:
        """Return the rank sum of each domain's wanted terms.

        A term that is not one of the paper's candidates is ranked as if it had joined them.
        """
        if len(self.domains) < 2 or not wanted:
            return {domain: [None] * len(hashes) for domain, hashes in wanted.items()}
        found: dict[str, Sequence[float | None]] = {}
        occurrences = self._occurrences(np.concatenate(list(wanted.values())))
        for domain, hashes in wanted.items():
            place, scores = self._places[domain], np.zeros(len(hashes))
            is_guest = ~self._are_candidates(domain, hashes)
            scores[~is_guest] = self._rank_sums.scores(place, hashes[~is_guest])
            if len(guests := hashes[is_guest]):
                scores[is_guest] = self._rank_sums.guest_scores(place, occurrences.of(guests))
            found[domain] = scores.tolist()
        return found

    def ranks(self, domain: str, term: Hashes) -> tuple[dict[str, float], int]:
        """Return one term's rank against each other domain, and the best rank that there is."""
        is_guest = not self._are_candidates(domain, term)[0]
        best = len(self._papers_candidates[domain][0]) + is_guest
        if len(self.domains) < 2:
            return {}, best
        held = self._occurrences(term).of(term) if is_guest else None
        ranks = self._rank_sums.ranks(self._places[domain], term, held).tolist()
        others = [other for other in self.domains if other != domain]
        return dict(zip(others, ranks, strict=True)), best

    def rates(
        self, terms: Terms, hashes: Hashes, is_unspaced: Mask
    ) -> tuple[Floats, Floats, Floats]:
        """Return the terms' rates in a domain, their counts elsewhere, and the words elsewhere."""
        script = is_unspaced.astype(np.intp)
        counts, own = terms.get(self.count, hashes), terms.totals.exposure[script]
        known, everywhere = self._everywhere
        return (
            counts / own,
            everywhere[known.searchsorted(hashes)] - counts,
            self._exposure[script] - own,
        )

    def blend(self, terms: Terms, hashes: Hashes) -> tuple[Candidates, dict[str, Floats]]:
        """Return the facts about some of a domain's candidates, and the factors of their scores."""
        candidates = terms.candidates(hashes, self._describer, self._words)
        rates = self.rates(terms, hashes, candidates.shapes["is_unspaced"])
        contrasts = blend.contrast(*rates, candidates.shapes["frequency"])
        return candidates, blend.factors(candidates, contrasts, terms.totals.documents)

    def _chosen(self, domain: str, wanted: int) -> tuple[Hashes, Floats]:
        """Return candidates that include the best `wanted`, and their scores if they are known."""
        if self._method == "blend":
            return self.shortlists[domain], np.zeros(0)
        if self._method == "flr":
            return self._papers_candidates[domain][0], np.zeros(0)
        if len(self.domains) < 2:
            return np.zeros(0, np.uint64), np.zeros(0)
        hashes, scores = self._rank_sums.best(self._places[domain], wanted)
        return hashes.astype(np.uint64, copy=False), scores

    def _shortlists(self, domains: Sequence[str], wanted: int) -> dict[str, Hashes]:
        """Return each domain's likeliest candidates by counts alone, and the dictionary's."""
        size, count = max(SHORTLIST, 6 * wanted), pl.col(self.count.label)
        least = {self.window.reader.number(d): self._least(d, COMMONEST * size) for d in domains}
        is_common = count >= pl.col("domain").replace_strict(least, default=2**31 - 1)
        is_listed = (pl.col("listed") > 0) & (not self._words)
        columns = "hash", self.count.label, self.documents.label, "listed"
        rows = self.window.sums.where(is_common | is_listed, "domain", *columns)
        self._note_everywhere(rows["hash"].to_numpy())
        (known, everywhere), shortlists = self._everywhere, {}
        for domain, own in self.window.by_domain(rows.sort("hash"), domains).items():
            hashes, counts, documents, listed = (own[name].to_numpy() for name in columns)
            words = self.window.totals(domain).exposure.sum()
            elsewhere = everywhere[known.searchsorted(hashes)] - counts
            rough = blend.rough(counts, documents, words, elsewhere, self._exposure.sum() - words)
            chosen = hashes[best_places(rough, size)]
            shortlists[domain] = np.union1d(chosen, hashes[(listed > 0) & (not self._words)])
        return shortlists

    def _least(self, domain: str, keys: int) -> int:
        """Return the highest count that so many of a domain's keys reach."""
        counts, numbers = self._histograms[domain].select(self.count.label, "len").to_numpy().T
        reaching = numbers.cumsum() >= keys
        return int(counts[reaching.argmax()]) if reaching.any() else 1

    @cached_property
    def _histograms(self) -> dict[str, pl.DataFrame]:
        """For each domain, how many keys have each count above 1, the highest count first."""
        label = self.count.label
        pieces = self.window.sums.pieces(pl.col(label) > 1, "domain", label)
        rows = pl.concat([piece.group_by("domain", label).len() for piece in pieces])
        return self.window.by_domain(rows.sort(label, descending=True), self.domains)

    def _note_everywhere(self, hashes: Hashes) -> None:
        """Find the occurrences of those keys in all domains."""
        label, is_asked = self.count.label, pl.col("hash").is_in(pl.Series(hashes).implode())
        rows = self.window.sums.where(is_asked & _IS_A_DOMAIN, "hash", label)
        rows = rows.group_by("hash").agg(pl.col(label).cast(pl.Float64).sum()).sort("hash")
        self._everywhere = rows["hash"].to_numpy(), rows[label].to_numpy()

    def _occurrences(self, hashes: Hashes) -> Postings:
        is_asked = pl.col("hash").is_in(pl.Series(hashes).implode()) & (
            pl.col(self.count.label) > 0
        )
        rows = self.window.sums.where(is_asked, "domain", "hash", self.count.label)
        return Postings(*zip(*self._arrays(rows, "hash", self.count.label).values(), strict=True))

    def _are_candidates(self, domain: str, hashes: Hashes) -> Mask:
        return locate(self._papers_candidates[domain][0], hashes)[1]

    @cached_property
    def _papers_candidates(self) -> dict[str, tuple[Hashes, Ints]]:
        """Each domain's candidates as the papers define them, sorted, and their frequencies."""
        label = (Column.WORDS if self._words else Column.TERMS).label
        return self._arrays(self.window.by_term(label), "hash", label)

    def _arrays(self, rows: pl.DataFrame, key: str, value: str) -> dict[str, tuple[Hashes, Ints]]:
        split = self.window.by_domain(rows.sort(key), self.domains).items()
        return {domain: (own[key].to_numpy(), own[value].to_numpy()) for domain, own in split}

    @cached_property
    def _rank_sums(self) -> RankSums:
        hashes, counts = zip(*self._papers_candidates.values(), strict=True)
        totals = map(self.window.totals, self.domains)
        dropped = [
            max(0, (total.lemmas if self._words else total.terms) - int(kept.sum()))
            for total, kept in zip(totals, counts, strict=True)
        ]
        return RankSums(hashes, counts, self._method != "ranksum-frequency", dropped)
