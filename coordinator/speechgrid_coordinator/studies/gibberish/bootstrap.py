"""A row of Table 1 with its intervals, from resampling whole speakers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from speechgrid_coordinator.statistics.detection import auc, eer, histograms
from speechgrid_coordinator.statistics.inference import widened_percentiles
from speechgrid_coordinator.statistics.units import FEWEST_FOR_INTERVAL, coarsest_unit, names_of, unit_names

ROLES = ("train", "test", "gibberish")
MEASURES = (*ROLES, "train_minus_test", "test_minus_gibberish", "eer", "auc")
RESAMPLES = 2000
BATCH = 100
SCORE_BINS = 200  # for the resampled EER and AUC alone, whose cost then does not grow with the words


def with_intervals(seeds: Sequence[pd.DataFrame]) -> dict[str, Any]:
    """Every seed gets the same resamples, so a speaker who recurs in several is not counted as new."""
    words = pd.concat([seed.assign(seed=at) for at, seed in enumerate(seeds)], ignore_index=True)
    unit = coarsest_unit(unit_names(words[words["role"] == "test"], FEWEST_FOR_INTERVAL), FEWEST_FOR_INTERVAL)
    words["unit"], units = pd.factorize(names_of(words, unit), sort=True)
    by_seed = [seed for _, seed in words.groupby("seed")]
    sums = [_sums(seed, len(units)) for seed in by_seed]

    exact = np.mean([_exact(seed) for seed in by_seed], axis=0)
    random = np.random.default_rng(0)
    batches = []
    for _ in range(RESAMPLES // BATCH):
        copies = random.multinomial(len(units), np.full(len(units), 1 / len(units)), BATCH).astype(float)
        batches.append(np.mean([_measures(*(copies @ part for part in seed)) for seed in sums], axis=0))

    row: dict[str, Any] = {"unit": unit}
    units_of = words.groupby("role")["unit"].nunique()
    for name, estimate, resampled in zip(MEASURES, exact, np.hstack(batches), strict=True):
        behind = units_of.get(name if name in ROLES else "test", 0)
        ends = widened_percentiles(estimate, resampled, behind)
        low, high = np.clip(ends, 0, 1) if name in ("eer", "auc") else ends
        row |= {name: estimate, f"{name}_low": low, f"{name}_high": high}
    return row


def _exact(words: pd.DataFrame) -> np.ndarray:
    totals, counts, *_ = _sums(words.assign(unit=0), 1)
    unseen = words[words["role"].isin(ROLES[1:])]
    return _measures(totals[0], counts[0], *histograms(unseen["score"], unseen["role"].to_numpy() == "test"))


def _sums(words: pd.DataFrame, units: int) -> list[np.ndarray]:
    """For each unit: the total score and the words of each role, then the test and gibberish histograms."""
    unit, score = words["unit"].to_numpy(), words["score"].to_numpy()
    masks = [(words["role"] == role).to_numpy() for role in ROLES]
    edges = np.quantile(score[masks[1] | masks[2]], np.linspace(0, 1, SCORE_BINS + 1)[1:-1])
    cell = unit * SCORE_BINS + np.searchsorted(edges, score)
    return [
        np.column_stack([np.bincount(unit[mask], score[mask], units) for mask in masks]),
        np.column_stack([np.bincount(unit[mask], None, units) for mask in masks]),
        *(np.bincount(cell[mask], None, units * SCORE_BINS).reshape(units, -1) * 1.0 for mask in masks[1:]),
    ]


def _measures(totals: np.ndarray, counts: np.ndarray, wanted: np.ndarray, others: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):  # a resample may leave a role empty
        train, test, gibberish = (totals / counts).T
    gaps = [train - test, test - gibberish]
    return np.array([train, test, gibberish, *gaps, eer(wanted, others), auc(wanted, others)])
