"""Outlets as evidence for a story."""

import numpy as np
import pytest

from streamterm.scoring.outlets import (
    Outlets,
    OutletUses,
    evidence,
    is_house_word,
    is_one_outlets,
    tickers,
)


def outlets_of(*sizes):
    return Outlets.of(np.repeat(np.arange(1, len(sizes) + 1, dtype=np.uint64) << 32, sizes))


def coverage_of(*terms):
    """Each term is given as the outlet of each document that holds it."""
    owners = np.repeat(np.arange(len(terms)), [len(term) for term in terms])
    return OutletUses.of(owners, np.concatenate(terms))


@pytest.mark.parametrize(
    ("sizes", "are_many"), [((10, 10, 10), True), ((10, 10), False), ((90, 2, 2, 2, 2, 2), False)]
)
def test_outlets_are_many_if_there_are_several_and_none_has_nearly_all(sizes, are_many):
    assert outlets_of(*sizes).are_many == are_many


def test_documents_that_name_no_outlet_are_apart_but_do_not_make_many():
    unnamed = Outlets.of(np.zeros(5, np.uint64))
    assert (unnamed.sizes.tolist(), unnamed.are_many) == ([1] * 5, False)


def test_among_many_outlets_breadth_counts_and_one_outlet_alone_does_not():
    coverage = coverage_of([0, 1, 2, 3], [0, 0, 1, 1], [0, 0, 0, 0])
    wide, narrow, alone = evidence(coverage, outlets_of(20, 20, 20, 20), np.zeros(4), 3)
    assert wide > narrow > alone == 0


def test_among_few_outlets_each_document_counts():
    coverage = coverage_of([0, 1], [0, 0, 0])
    assert evidence(coverage, outlets_of(20, 20), np.full(2, 0.5), 2).tolist() == [2, 3]


def test_an_outlet_is_a_ticker_as_far_as_it_repeats_a_term_within_an_hour():
    terms, outlets = np.array([0, 0, 0, 1, 0, 0, 1]), np.array([0, 0, 0, 0, 1, 1, 1])
    minutes = np.array([1, 2, 3, 4, 1, 70, 70])
    once, paper = tickers(terms, outlets, 60 * minutes)
    hourly = np.concatenate([60 * minutes + 7200 * n for n in range(50)])
    always, _ = tickers(np.tile(terms, 50), np.tile(outlets, 50), hourly)
    assert paper == 0 < once < always / 3
    assert always == pytest.approx(0.5, abs=0.05)


def test_a_house_word_needs_more_uses_than_chance_would_give_one_outlet():
    outlets, coverage = outlets_of(50, 50, 50, 50), coverage_of([0] * 20, [0] * 2, [0, 1, 2] * 7)
    assert is_one_outlets(coverage, outlets, 3).tolist() == [True, True, False]
    assert is_house_word(coverage, outlets, 3).tolist() == [True, False, False]
