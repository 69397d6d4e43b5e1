"""Sums by speaker, which are all that an interval or a test needs of the words."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd

from speechgrid_coordinator.statistics.ratios import Estimate, Kind, ratio
from speechgrid_coordinator.statistics.sampling import Sample
from speechgrid_coordinator.statistics.scores import compute

Key = tuple[int, str]  # a system's place, and a group of its words
Values = Callable[[pd.DataFrame], Mapping[str, Any]]  # what each row adds to each sum

KEY = ["system", "group"]
# Multiples of this add up without rounding, so no sum depends on the order of the words or on their shards.
GRAIN = 2.0**-20


@dataclass(frozen=True)
class Tally:
    """One system's sums in each draw and unit."""

    sample: Sample
    units: np.ndarray
    sums: dict[str, np.ndarray]  # draws × units

    @property
    def draws(self) -> int:
        return len(next(iter(self.sums.values())))

    def total(self, column: str) -> float:
        """In one draw, on average."""
        return round(float(self.sums[column].sum()) / self.draws, 6)

    def has(self, column: str) -> bool:
        """Whether every draw has any of it."""
        return bool(self.sums[column].any(axis=1).all())

    def ratio(self, numerator: str, denominator: str, kind: Kind = "mean") -> Estimate:
        present = self.sums[denominator].any(axis=0) | self.sums[numerator].any(axis=0)
        above, below = self.sums[numerator][:, present], self.sums[denominator][:, present]
        return ratio(above, below, kind, self.units[present])


def tallies(words: dd.DataFrame, values: Values, tested: str) -> dict[Key, Tally]:
    """A tally for each system and group of a `frame`. The sum named `tested` counts the test words."""
    sums = _sums(words, values, sole={})
    speakers = sums[sums[tested] > 0].groupby(KEY)["unit"].agg(["first", "nunique"])
    sole: dict[Any, Any] = speakers.loc[speakers["nunique"] == 1, "first"].to_dict()
    if sole:
        sums = _sums(words, values, sole)

    columns = {str(name): sums[name].to_numpy() for name in sums}
    places: dict[Any, Any] = sums.groupby(KEY).indices
    return {
        (int(key[0]), key[1]): _tally(
            {name: all_rows[rows] for name, all_rows in columns.items()}, tested, sole.get(key)
        )
        for key, rows in places.items()
        if key in speakers.index
    }


def _sums(words: dd.DataFrame, values: Values, sole: Mapping[Key, str]) -> pd.DataFrame:
    keys = [*KEY, "draw", "target", "unit"]
    addends = words.map_partitions(partial(_addends, values=values, sole=sole))
    [sums] = compute(addends.groupby(keys).sum(split_out=1))
    return pd.DataFrame(sums.sort_index().reset_index())


def _addends(words: pd.DataFrame, values: Values, sole: Mapping[Key, str]) -> pd.DataFrame:
    """`sole` has the test speaker of each key that has only one. That speaker's units are recordings."""
    unit = words["speaker"]
    if sole:
        alone = pd.MultiIndex.from_frame(words[[*KEY, "speaker"]]).isin(
            [(*key, name) for key, name in sole.items()]
        )
        unit = unit.mask(alone, unit + "/" + words["recording"])
    addends = {
        name: np.round(np.asarray(each, float) / GRAIN) * GRAIN for name, each in values(words).items()
    }
    return words[[*KEY, "draw", "target"]].assign(unit=unit, **addends)


def _tally(rows: dict[str, np.ndarray], tested: str, sole: str | None) -> Tally:
    in_a_tested_draw = np.isin(rows["draw"], rows["draw"][rows[tested] > 0])
    rows = {name: each[in_a_tested_draw] for name, each in rows.items()}
    unit, units = pd.factorize(rows["unit"], sort=True)
    draw, draws = pd.factorize(rows["draw"], sort=True)
    target, targets = pd.factorize(rows["target"], sort=True)

    # Within a draw, each target weighs the same, however many words it has.
    trial = draw * len(targets) + target
    of_trial = np.bincount(trial, rows[tested], len(draws) * len(targets)).reshape(len(draws), -1)
    mean = of_trial.sum(axis=1) / np.count_nonzero(of_trial, axis=1)
    weights = np.divide(
        mean[draw], of_trial[draw, target], out=np.ones(len(draw)), where=of_trial[draw, target] > 0
    )

    place, shape = draw * len(units) + unit, (len(draws), len(units))
    sums = {
        name: np.bincount(place, weights * each, shape[0] * shape[1]).reshape(shape)
        for name, each in rows.items()
        if name not in (*KEY, "draw", "target", "unit")
    }
    size = int(np.count_nonzero(sums[tested].any(axis=0)))
    sample = Sample("speakers", size) if sole is None else Sample("recordings", size, sole)
    return Tally(sample, units, sums)
