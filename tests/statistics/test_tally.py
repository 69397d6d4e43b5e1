from itertools import product

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from speechgrid_coordinator.statistics.detection import Detection
from speechgrid_coordinator.statistics.tally import tallies
from tests.report.synthetic import spoken


def lazy(words):
    constants = {"system": 0, "group": "", "draw": 0, "target": ""}
    return dd.from_pandas(pd.DataFrame(constants | dict(words)).reset_index(drop=True), npartitions=2)


def detected(words):
    words = lazy(words)
    detection = Detection(words, "yes", "no")
    return [
        detection.estimates(key, tally) for key, tally in tallies(words, detection.values, "wanted").items()
    ]


def test_targets_weigh_the_same_however_many_words_they_have():
    words = pd.concat([spoken(1, 5), spoken(2, 50).query("speaker == 's1'")], ignore_index=True)
    words["target"] = words["speaker"]
    [tally] = tallies(lazy(words), lambda w: {"hit": w["speaker"] == "s0", "n": w["end"] > 0}, "n").values()
    assert (tally.ratio("hit", "n").value, tally.total("n")) == pytest.approx((0.5, 220))


def test_auc_is_mann_whitneys_and_eer_is_where_the_error_curves_cross():
    random = np.random.default_rng(0)
    cases = [[random.integers(-5, 6, size) for size in random.integers(1, 30, 2)] for _ in range(50)]
    cases += [([3, 4], [1, 2]), ([1], [1]), ([1], [2])]
    rows = [
        (system, role, float(score), f"s{at % 2}", "r")
        for system, case in enumerate(cases)
        for role, scores in zip(("yes", "no"), case, strict=True)
        for at, score in enumerate(scores)
    ]
    words = pd.DataFrame(rows, columns=["system", "role", "score", "speaker", "recording"])
    for (wanted, others), found in zip(cases, detected(words), strict=True):
        area = stats.mannwhitneyu(wanted, others).statistic / (len(wanted) * len(others))
        thresholds = np.arange(-5.5, 6)
        misses = np.array([np.mean(np.array(wanted) < threshold) for threshold in thresholds])
        alarms = np.array([np.mean(np.array(others) > threshold) for threshold in thresholds])
        rate = np.interp(0, misses - alarms, misses)
        assert (found["auc"].value, found["eer"].value) == pytest.approx((area, rate), abs=2**-20)


@pytest.mark.parametrize("speakers", [3, 12])
def test_intervals_of_auc_and_eer_cover_the_truth_when_speakers_differ(speakers):
    """Each speaker shifts both scores, and the task words' a little more."""
    random, trials, each = np.random.default_rng(0), 200, 15
    places = product(range(trials), map(str, range(speakers)), ("yes", "no"), range(each))
    words = pd.DataFrame(places, columns=["system", "speaker", "role", "take"]).assign(recording="r")
    shift, gain = np.repeat(random.normal(0, 0.6, (2, trials * speakers)), 2 * each, axis=1)
    words["score"] = shift + (words["role"] == "yes") * (1.5 + gain) + random.normal(size=len(words))
    spreads = np.sqrt([1 + 2 * 0.36, 1 + 0.36])
    truth = {"auc": stats.norm.cdf(1.5 / np.hypot(*spreads)), "eer": stats.norm.cdf(-1.5 / spreads.sum())}
    found = detected(words)
    for name, value in truth.items():
        low, high = np.array([estimates[name].interval for estimates in found]).T
        assert ((low <= value) & (value <= high)).mean() >= 0.93
