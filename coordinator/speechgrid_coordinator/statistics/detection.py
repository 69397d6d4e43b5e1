"""How well a threshold on the score tells wanted words from the others: the equal error rate and the AUC."""

from dataclasses import replace
from functools import partial
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd

from speechgrid_coordinator.statistics.ratios import Estimate, weighted_sum
from speechgrid_coordinator.statistics.scores import compute
from speechgrid_coordinator.statistics.tally import KEY, Tally

RESOLUTION = 2.0**-10  # scores this close tie, so that a histogram's size does not grow with the words
SIDES = ("wanted", "other")
BIN = [*KEY, "draw", "level"]
LEAST_WINDOW = 0.05


class Detection:
    """Gives each word its part in both measures, so that they are sums over speakers like any other.

    A word's part in the AUC is DeLong's placement. Its part in the equal error rate is whether it is on
    the wrong side of the threshold. `wanted` and `other` are the two values of `role` to tell apart.
    """

    def __init__(self, words: dd.DataFrame, wanted: str, other: str):
        self._roles = dict(zip(SIDES, (wanted, other), strict=True))
        [counts] = compute(
            words.map_partitions(partial(_bins, roles=self._roles)).groupby(BIN).sum(split_out=1)
        )
        counts = counts[counts.any(axis=1)].sort_index()
        self._parts = pd.DataFrame(0.0, counts.index, ["wanted_auc", "other_auc", "wanted_eer", "other_eer"])
        self._miss_weights: dict[Any, list[float]] = {}
        places: dict[Any, Any] = counts.groupby([*KEY, "draw"]).indices
        for (system, group, _), rows in places.items():
            of_wanted, of_others = counts.to_numpy()[rows].T
            if of_wanted.any() and of_others.any():
                rejected = _rejected(of_wanted, of_others)
                placements = _share_below(of_others), 1 - _share_below(of_wanted)
                self._parts.iloc[rows] = np.column_stack([*placements, rejected, 1 - rejected])
                self._miss_weights.setdefault((system, group), []).append(_miss_weight(of_wanted, of_others))

    def values(self, words: pd.DataFrame) -> dict[str, Any]:
        """What each word adds to the sums that `estimates` reads."""
        bins = _bins(words, self._roles)
        parts = bins[BIN].merge(self._parts.reset_index(), how="left", on=BIN)[list(self._parts)].fillna(0)
        values = {side: bins[side].to_numpy() for side in SIDES}
        return values | {name: parts[name].to_numpy() * values[name.split("_")[0]] for name in self._parts}

    def estimates(self, key: tuple[int, str], tally: Tally) -> dict[str, Estimate]:
        """There are none if a draw lacks either kind of word."""
        if len(self._miss_weights.get(key, ())) < tally.draws:
            return {}
        misses, alarms = (tally.ratio(f"{side}_eer", side, "proportion") for side in SIDES)
        placements = [tally.ratio(f"{side}_auc", side) for side in SIDES]
        weight = float(np.mean(self._miss_weights[key]))
        rate = weighted_sum(misses, weight, alarms, 1 - weight)
        area = replace(weighted_sum(placements[0], 1, placements[1], 1), by_draw=placements[0].by_draw)
        step = max(misses.step, alarms.step)
        return {
            "eer": replace(rate, kind="proportion", step=step),
            "auc": replace(area, kind="proportion", step=step),
        }


def _bins(words: pd.DataFrame, roles: dict[str, str]) -> pd.DataFrame:
    sides = {side: (words["role"] == role).astype(float) for side, role in roles.items()}
    return words[[*KEY, "draw"]].assign(level=np.round(words["score"] / RESOLUTION), **sides)


def _rejected(wanted: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The share of each score's words that are below the threshold at which the two errors are equal."""
    steps = _shares(wanted) + _shares(others)
    return ((1 - (steps.cumsum() - steps)) / steps).clip(0, 1)


def _miss_weight(wanted: np.ndarray, others: np.ndarray) -> float:
    """How far a miss raises the rate once the threshold has moved: the others' share of words near it."""
    steps = _shares(wanted) + _shares(others)
    rate = (_shares(wanted) * _rejected(wanted, others)).sum()
    window = max(rate, LEAST_WINDOW)
    near = (steps.cumsum() > 1 - window) & (steps.cumsum() - steps < 1 + window)
    return float(_shares(others)[near].sum() / steps[near].sum())


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum()


def _share_below(counts: np.ndarray) -> np.ndarray:
    shares = _shares(counts)
    return shares.cumsum() - shares / 2
