import numpy as np
import pytest
from scipy import stats

from speechgrid_coordinator.statistics.inference import wilson
from speechgrid_coordinator.statistics.tally import Tally, paired, unit_sums
from tests.report.synthetic import spoken


def tally(words, *draws):
    return Tally(unit_sums(words, {"hit": hits}, draw) for draw, hits in enumerate(draws))


def interval(tally):
    share = tally.share("hit", "hit")
    return share["hit_low"], share["hit_high"]


@pytest.mark.parametrize(
    ("speakers", "recordings", "for_interval", "for_test"),
    [
        (12, 1, "speakers", "speakers"),
        (6, 5, "speakers", "recordings"),
        (1, 5, "recordings", "words"),
        (1, 1, "words", "words"),
    ],
)
def test_the_unit_is_the_coarsest_of_which_there_are_enough(speakers, recordings, for_interval, for_test):
    words = spoken(speakers, recordings)
    found = tally(words, np.ones(len(words)))
    assert (found.interval_unit, found.test_unit) == (for_interval, for_test)


def test_a_perfect_score_still_has_an_interval():
    assert interval(tally(spoken(), np.ones(120))) == pytest.approx(wilson(1, 120))


def test_the_margin_is_students_over_equal_speakers():
    hits = np.random.default_rng(0).random(120) < np.repeat([0.3, 0.5, 0.6, 0.7, 0.9, 1], 20)
    expected = stats.ttest_1samp(hits.reshape(6, 20).mean(axis=1), 0).confidence_interval()
    mean = tally(spoken(), hits).mean("hit", "speakers")
    assert (mean.value - mean.margin, mean.value + mean.margin) == pytest.approx(tuple(expected), abs=1e-4)


def test_intervals_cover_the_truth_when_speakers_differ():
    random, words, covered = np.random.default_rng(0), spoken(6, 10, 5), 0
    for _ in range(300):
        low, high = interval(tally(words, random.random(300) < np.repeat(random.beta(8, 2, 6), 50)))
        covered += low <= 0.8 <= high
    assert 0.9 < covered / 300 < 0.99


def test_repeating_a_draw_adds_no_certainty():
    words, random = spoken(1, 30), np.random.default_rng(0)
    first, second = random.random(120) < 0.8, random.random(120) < 0.7
    assert interval(tally(words, *[first] * 10)) == pytest.approx(interval(tally(words, first)))
    once = paired(tally(words, first), tally(words, second), "hit")
    assert paired(tally(words, *[first] * 10), tally(words, *[second] * 10), "hit") == pytest.approx(once)


def test_draws_that_disagree_widen_the_interval_and_weaken_the_test():
    words, place = spoken(1, 30), np.arange(120) % 4
    steady, unsteady = tally(words, *[place < 2] * 3), tally(words, place < 0, place < 2, place < 4)
    assert steady.value("hit") == pytest.approx(unsteady.value("hit"))
    assert np.ptp(interval(unsteady)) > 2 * np.ptp(interval(steady))
    rival = tally(words, *[place < 1] * 3)
    assert paired(steady, rival, "hit")["p"] < 0.001 < 0.05 < paired(unsteady, rival, "hit")["p"]


def test_draws_that_only_scatter_add_no_variance():
    words, random = spoken(1, 50), np.random.default_rng(0)
    hits = random.random(200) < 0.8
    shuffled = tally(words, *(random.permutation(hits) for _ in range(3)))
    assert shuffled.mean("hit", "recordings").draw_variance == 0
    one_more_error = np.where(np.arange(200) == hits.argmax(), False, hits)
    assert tally(words, hits, one_more_error).mean("hit", "recordings").draw_variance == pytest.approx(0)


def test_targets_weigh_the_same_however_many_words_they_have():
    few, many = spoken(1, 5), spoken(2, 50).query("speaker == 's1'")
    both = Tally(
        [unit_sums(few, {"hit": np.ones(20)}, 0, "s0"), unit_sums(many, {"hit": np.zeros(200)}, 0, "s1")]
    )
    assert (both.value("hit"), both.tested, both.targets) == (0.5, 220, 2)


def test_one_speakers_gain_is_not_significant_among_many():
    words = spoken(12, 5)
    test = paired(tally(words, np.ones(240)), tally(words, (words["speaker"] != "s0").to_numpy()), "hit")
    assert (test["difference"], test["p"]) == pytest.approx((1 / 12, 1))
