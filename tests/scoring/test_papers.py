"""From text to published score, both methods equal their papers."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamterm.scoring.rank_sums import RankSums
from tests.memory import Memory
from tests.scoring import papers

NOUNS = st.sampled_from(["harbor", "cargo", "tanker", "canal", "pilot"])
PHRASES = st.lists(st.lists(NOUNS, min_size=1, max_size=3).map(tuple), min_size=1, max_size=12)
DOMAINS = st.lists(PHRASES, min_size=2, max_size=4)
FREQUENCIES = st.dictionaries(st.integers(0, 60), st.integers(1, 6), min_size=1, max_size=50)


def counted(domains):
    memory = Memory()
    for number, phrases in enumerate(domains):
        memory.add(", ".join(map(" ".join, phrases)), domain=str(number))
    return memory


def scores(entries):
    return {tuple(term.split()): entry.score for term, entry in entries.items()}


@given(DOMAINS, st.booleans(), st.booleans())
def test_rank_sums(domains, tf_idf, words):
    method = "ranksum" if tf_idf else "ranksum-frequency"
    frequencies = [
        Counter((word,) for phrase in phrases for word in phrase) if words else Counter(phrases)
        for phrases in domains
    ]
    found = counted(domains).top("0", method=method, words=words)
    assert scores(found) == pytest.approx(papers.rank_sums(0, frequencies, tf_idf))


@given(st.lists(FREQUENCIES, min_size=2, max_size=7), st.booleans(), st.integers(1, 8))
def test_the_best_rank_sums_are_found_without_scoring_all(domains, tf_idf, wanted):
    terms = [np.array(sorted(domain)) for domain in domains]
    counts = [np.array([domain[term] for term in sorted(domain)]) for domain in domains]
    ranker = RankSums(terms, counts, tf_idf)
    literal = papers.rank_sums(1, domains, tf_idf)
    found = dict(zip(*ranker.best(1, wanted), strict=True))
    least = sorted(literal.values(), reverse=True)[:wanted][-1]
    assert {term for term, score in literal.items() if score >= least} <= found.keys()
    assert found == pytest.approx({term: literal[term] for term in found})
    against_first = papers.ranks(domains[1], domains[0], domains, tf_idf)
    assert ranker.ranks(1, terms[1][:1])[0] == against_first[terms[1][0]]


@given(DOMAINS)
def test_flr_and_both_scores_on_every_entry(domains):
    memory = counted(domains)
    flr = papers.flr(domains[0])
    assert scores(memory.top("0", method="flr")) == pytest.approx(flr)
    rank_sums = papers.rank_sums(0, list(map(Counter, domains)), tf_idf=True)
    for term, entry in memory.top("0").items():
        words = tuple(term.split())
        assert entry.flr == pytest.approx(flr.get(words, 0))
        expected = rank_sums.get(words) or papers.guest_rank_sum(words, domains)
        assert entry.rank_sum == pytest.approx(expected)
        assert 0 < entry.rank_sum <= 1


def test_a_looser_candidate_is_ranked_as_if_it_had_joined_the_paper_s():
    memory = counted([[("harbor", "pilot"), ("harbor", "canal"), ("cargo",)], [("cargo",)]])
    (standing,) = memory.explain("harbor", "0").domains
    assert (standing.ranks, standing.candidates) == ({"1": 4}, 4)
    assert (standing.rank_sum, standing.flr) == (1, 0)


@given(st.lists(st.text("山水林田湖", min_size=2, max_size=4), min_size=1, max_size=10))
def test_flr_by_characters(strings):
    found = Memory(analysis="character").add("的".join(strings)).top(method="flr")
    expected = papers.flr(list(map(tuple, strings)))
    assert {tuple(term): entry.score for term, entry in found.items()} == pytest.approx(expected)


def test_the_worked_example_of_the_flr_paper():
    text = (
        "word trigram, word trigram, word trigram, class trigram, character trigram, "
        "trigram statistics, trigram statistics, trigram acquisition, trigram"
    )
    memory = Memory().add(text)
    assert memory.top(method="flr")["trigram"].score == pytest.approx(4.90, abs=0.005)
    (word,) = memory.explain("trigram").domains[0].words
    assert (word.ln, word.rn, word.left[0].word) == (5, 3, "word")


@pytest.mark.parametrize("tagger", ["rjieba", "jieba"])
def test_particles_count_neither_in_bigrams_nor_in_length(tagger):
    memory = Memory(tagger=tagger).add("港口的货轮。港口。")
    assert memory.counts("terms") == {"港口的货轮": 1, "港口": 1}
    assert memory.counts("bigrams") == {"港口 货轮": 1}
    assert memory.top(method="flr")["港口的货轮"].score == pytest.approx(4 ** (1 / 4))


def test_rank_sums_need_two_domains():
    memory = Memory().add("harbor pilot")
    assert memory.top()["harbor pilot"].rank_sum is None
    assert memory.top_lists(method="ranksum")[0].note == "rank sums need two domains"
