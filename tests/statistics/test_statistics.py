import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from speechgrid_coordinator.statistics.detection import auc, auc_by_word, eer, histograms
from speechgrid_coordinator.statistics.inference import (
    holm,
    sign_flip_p,
    t_quantile,
    widened_percentiles,
    wilson,
)

scores = st.lists(st.integers(-5, 5), min_size=1, max_size=30)


def counted(wanted, others):
    return histograms(np.array(wanted + others), np.arange(len(wanted + others)) < len(wanted))


@pytest.mark.parametrize(("freedom", "error"), [(1, 0.12), (2, 0.01), (4, 1e-3), (7.5, 1e-4), (500, 1e-9)])
def test_t_quantile_is_scipys(freedom, error):
    assert t_quantile(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=error)


@pytest.mark.parametrize(("hits", "trials"), [(0, 10), (3, 10), (299, 300), (300, 300)])
def test_wilson_is_scipys(hits, trials):
    expected = stats.binomtest(hits, trials).proportion_ci(method="wilson")
    assert wilson(hits / trials, trials) == pytest.approx(tuple(expected))


@given(st.integers(0, 300), st.integers(1, 300))
def test_single_words_give_mcnemars_exact_test(wins, losses):
    differences = np.array([1] * wins + [-1] * losses + [0] * 20) / 700
    expected = stats.binomtest(wins, wins + losses).pvalue
    assert sign_flip_p(differences, differences.sum()) == pytest.approx(expected, rel=1e-6)


@given(st.lists(st.integers(-6, 6), min_size=2, max_size=9))
def test_sign_flips_are_scipys_permutation_test(counts):
    expected = stats.permutation_test([counts], np.sum, permutation_type="samples", n_resamples=np.inf)
    assert sign_flip_p(np.array(counts) / 7, sum(counts) / 7) == pytest.approx(expected.pvalue)


def test_many_unlike_differences_are_close_to_the_permutation_test():
    differences = np.random.default_rng(1).normal(0.3, 1, 60)
    expected = stats.permutation_test([differences], np.sum, permutation_type="samples", rng=0).pvalue
    assert 0.001 < expected < 0.2
    assert sign_flip_p(differences, differences.sum()) == pytest.approx(expected, abs=0.01)


def test_holm_on_a_worked_example():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_a_missing_test_still_counts_in_holms_correction():
    assert holm(np.array([np.nan, 0.02, 0.9])) == pytest.approx([np.nan, 0.06, 1], nan_ok=True)


def test_the_bootstrap_of_five_units_covers_the_truth_as_often_as_it_says():
    random, covered = np.random.default_rng(0), 0
    for sample in random.normal(size=(600, 5)):
        low, high = widened_percentiles(sample.mean(), random.choice(sample, (500, 5)).mean(axis=1), 5)
        covered += low <= 0 <= high
    assert 0.92 < covered / 600 < 0.98


@given(scores, scores)
def test_auc_is_mann_whitneys(wanted, others):
    expected = stats.mannwhitneyu(wanted, others).statistic / (len(wanted) * len(others))
    assert auc(*counted(wanted, others)) == pytest.approx(expected)
    by_word = auc_by_word(np.array(wanted + others), np.arange(len(wanted + others)) < len(wanted))
    assert by_word.mean() == pytest.approx(expected)


@given(scores, scores)
def test_eer_is_where_the_error_curves_cross(wanted, others):
    thresholds = np.arange(-5.5, 6)
    misses = np.array([np.mean(np.array(wanted) < threshold) for threshold in thresholds])
    alarms = np.array([np.mean(np.array(others) > threshold) for threshold in thresholds])
    assert eer(*counted(wanted, others)) == pytest.approx(np.interp(0, misses - alarms, misses))


@pytest.mark.parametrize(("wanted", "others", "rate"), [([3, 4], [1, 2], 0), ([1], [1], 0.5), ([1], [2], 1)])
def test_eer_at_the_extremes(wanted, others, rate):
    assert eer(*counted(wanted, others)) == rate
