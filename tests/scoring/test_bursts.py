"""What a term's past predicts, and when it rises above that."""

import math

import numpy as np
from pytest import approx

from streamterm.scoring import bursts
from streamterm.scoring.bursts import Past, Sample
from streamterm.scoring.tuning import GENERAL_DOCUMENTS, HEADLINE_WEIGHT


def sample(holding, of):
    return Sample(np.array([holding]), of)


def usual(baseline, latest=None, weeks=(), general=0):
    return bursts.usual_share(Past(baseline, latest or baseline, weeks), general)[0]


def test_the_usual_share_is_the_baselines_and_with_no_past_that_of_general_language():
    assert usual(sample(100, of=1000)) == approx(100 / (1000 + GENERAL_DOCUMENTS))
    assert usual(sample(0, of=0), general=0.25) == approx(0.25)


def test_a_story_that_has_died_down_is_hardly_expected():
    assert usual(sample(300, of=1000), latest=sample(0, of=200)) == approx(1 / 200)


def test_too_few_recent_documents_do_not_lower_what_is_expected():
    baseline = sample(300, of=1000)
    assert usual(baseline, latest=sample(0, of=GENERAL_DOCUMENTS - 1)) == usual(baseline)


def test_two_earlier_weeks_make_a_habit_but_one_does_not():
    baseline, quiet = sample(10, of=1000), sample(0, of=100)
    assert usual(baseline, weeks=[sample(50, of=100), quiet, sample(30, of=100)]) == approx(0.3)
    assert usual(baseline, weeks=[sample(50, of=100), quiet, quiet]) == usual(baseline)


def test_the_general_share_is_the_chance_of_at_least_one_use():
    shares = bursts.general_share(np.array([0, 1e-3, 1]), np.array(1000.0))
    assert shares == approx([0, 1 - 1 / math.e, 1])


def test_a_term_bursts_only_above_twice_what_is_expected():
    found = bursts.burst(Sample(np.array([20, 21, 1, 5]), 80), np.array([1 / 8, 1 / 8, 0, 0]))
    assert found == approx([0, math.log(21 / 11), 0, math.log(5)])


def test_a_clear_rise_is_large_unlikely_and_in_several_documents():
    holding, expected = np.array([30, 1300, 5, 2]), np.array([5, 1000, 2, 0.0])
    assert bursts.is_clear(holding, expected).tolist() == [True, False, False, False]


def test_the_rough_score_weighs_headlines():
    text, headline = bursts.rough(Sample(np.array([4, 4]), 50), np.ones(2), np.array([0, 1.0]))
    assert (text, headline) == approx((4, 4 * HEADLINE_WEIGHT))
