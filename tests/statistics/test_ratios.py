import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.coverage import POPULATIONS, simulate
from speechgrid_coordinator.statistics.ratios import holm, ratio, student, wilson

speakers = st.lists(st.tuples(st.integers(0, 50), st.integers(1, 500)), min_size=2, max_size=12)


def test_one_degree_of_freedom():
    assert student(1) == pytest.approx(12.706, abs=1e-3)
    assert ratio([1, 3], [1, 1]).interval == pytest.approx((2 - 12.706, 2 + 12.706), abs=1e-3)


@pytest.mark.parametrize("count", [2, 3, 30])
def test_speakers_of_one_size_give_students_interval_and_paired_test(count):
    first, second = np.random.default_rng(0).normal(size=(2, count))
    expected = stats.ttest_rel(first, second)
    gap = ratio(7 * first, [7] * count) - ratio(7 * second, [7] * count)
    assert (*gap.interval, gap.p) == pytest.approx((*expected.confidence_interval(), expected.pvalue))


def test_other_speakers_give_welchs_test():
    random = np.random.default_rng(0)
    first, second = random.normal(0, 3, 5), random.normal(1, 1, 20)
    gap = ratio(first, np.ones(5), units=range(5)) - ratio(second, np.ones(20), units=range(5, 25))
    assert gap.p == pytest.approx(stats.ttest_ind(first, second, equal_var=False).pvalue)


def test_the_degrees_of_freedom_are_bell_and_mccaffreys():
    sizes = np.array([40, 10, 20, 5, 25]) / 100
    residuals = np.diag(sizes / (1 - sizes)) @ (np.eye(5) - sizes)
    eigenvalues = np.linalg.eigvalsh(residuals @ residuals.T)
    assert ratio(np.arange(5), sizes).unit_freedom == pytest.approx(
        eigenvalues.sum() ** 2 / (eigenvalues**2).sum()
    )


@pytest.mark.parametrize("lopsided", [False, True])
@pytest.mark.parametrize("count", [2, 6, 40])
def test_intervals_cover_the_truth_and_equal_systems_are_not_called_different(count, lopsided):
    """benchmarks/coverage.py has enough trials to judge each population by itself."""
    rates = [simulate(population, count, lopsided, trials=100) for population in POPULATIONS.values()]
    covered, paired, groups = np.mean(rates, axis=0)
    assert covered >= 0.93
    assert max(paired, groups) <= 0.06


def test_a_real_difference_is_found_with_six_speakers():
    random, words = np.random.default_rng(0), np.full(6, 500)
    found = 0
    for accuracy in random.beta(16, 4, (100, 6)):
        better, worse = (
            ratio(random.binomial(words, accuracy - loss), words, "proportion") for loss in (0, 0.06)
        )
        found += (better - worse).p < 0.05
    assert found > 90


@given(speakers, st.sampled_from(["mean", "rate", "proportion"]))
def test_an_interval_holds_its_value_and_a_count_is_never_certain(counts, kind):
    errors, words = np.array(counts).T
    estimate = ratio(np.minimum(errors, words) if kind == "proportion" else errors, words, kind)
    low, high = estimate.interval
    assert low <= estimate.value <= high or estimate.value == pytest.approx(high)
    assert kind == "mean" or 0 <= low < high
    assert (estimate - estimate).p == 1


def test_speakers_who_agree_by_chance_prove_nothing():
    assert (ratio([50] * 3, [50] * 3, "proportion") - ratio([49] * 3, [50] * 3, "proportion")).p > 0.2


def test_one_unit_has_no_interval_and_no_test():
    alone = ratio([3], [10], "rate")
    assert alone.value == 0.3
    assert np.isnan([*alone.interval, (alone - alone).p]).all()


def test_repeating_a_draw_adds_no_certainty_and_draws_that_disagree_take_some_away():
    hits, words = np.random.default_rng(0).binomial(50, 0.6, 20), np.full(20, 50)
    once, steady = ratio(hits, words, "proportion"), ratio([hits] * 3, [words] * 3, "proportion")
    unsteady = ratio([hits - 8, hits, hits + 8], [words] * 3, "proportion")
    assert steady.interval == pytest.approx(once.interval)
    assert np.ptp(unsteady.interval) > 3 * np.ptp(once.interval)
    rival = ratio(hits - 4, words, "proportion")
    assert (steady - rival).p < 0.001 < 0.05 < (unsteady - rival).p


def test_many_seeds_of_few_speakers_are_no_surer_than_those_speakers():
    random = np.random.default_rng(0)
    scores, tested = random.normal(size=6), random.permuted(np.tile([1, 1, 0, 0, 0, 0], (300, 1)), axis=1)
    assert np.ptp(ratio(tested * scores, tested).interval) > 0.95 * np.ptp(ratio(scores, np.ones(6)).interval)


@pytest.mark.parametrize(("hits", "trials"), [(0, 10), (3, 10), (299, 300), (300, 300)])
def test_wilson_is_scipys(hits, trials):
    expected = stats.binomtest(hits, trials).proportion_ci(method="wilson")
    assert wilson(hits, trials) == pytest.approx(tuple(expected))


def test_holm_on_a_worked_example_and_with_a_missing_test():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([np.nan, 0.02, 0.9]) == pytest.approx([np.nan, 0.06, 1], nan_ok=True)
