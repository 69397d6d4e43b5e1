"""Means over words, with intervals and paired tests that respect speakers, recordings and draws."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import hypot, prod, sqrt
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from speechgrid_coordinator.statistics.inference import ALPHA, Z, holm, sign_flip_p, t_quantile, wilson
from speechgrid_coordinator.statistics.units import (
    FEWEST_FOR_INTERVAL,
    FEWEST_FOR_TEST,
    UNITS,
    coarsest_unit,
    unit_names,
)


class Sums(NamedTuple):
    """A table of words, reduced as far as any interval or test allows."""

    names: dict[str, np.ndarray]  # each row's unit of each kind
    totals: dict[str, np.ndarray]  # of each measure, and of the words under "tested"
    draw: int
    target: str


def unit_sums(
    words: pd.DataFrame, measures: Mapping[str, np.ndarray], draw: int = 0, target: str = ""
) -> Sums:
    names = unit_names(words, enough=FEWEST_FOR_TEST)
    rows = np.zeros(len(words), dtype=np.int64)
    for each in names.values():
        rows = pd.factorize(rows * len(words) + pd.factorize(each)[0])[0]
    _, first = np.unique(rows, return_index=True)
    totals = {name: np.bincount(rows, values) for name, values in measures.items()}
    return Sums(
        {unit: each[first] for unit, each in names.items()},
        totals | {"tested": np.bincount(rows)},
        draw,
        target,
    )


@dataclass(frozen=True)
class Mean:
    """A mean over words, split into what each unit adds to it in each draw."""

    units: np.ndarray  # their names, sorted
    parts: np.ndarray  # draws × units; a row adds up to that draw's mean
    sizes: np.ndarray  # each unit's share of the words

    def __sub__(self, other: "Mean") -> "Mean":
        places, units = pd.factorize(np.concatenate([self.units, other.units]), sort=True)
        parts = [np.bincount(places, row) for row in np.hstack([self.parts, -other.parts])]
        return Mean(
            units, np.array(parts), np.bincount(places, np.concatenate([self.sizes, other.sizes])) / 2
        )

    @property
    def value(self) -> float:
        return float(self.parts.sum(axis=1).mean())

    @cached_property
    def draw_variance(self) -> float:
        """What draws add by being better or worse throughout; the units' spread has their scatter."""
        draws, units = self.parts.shape
        if min(draws, units) < 2:
            return 0.0
        means = self.parts.sum(axis=1)
        scatter = (self.parts - np.outer(means, self.sizes)).var(axis=0, ddof=1).sum() * units / (units - 1)
        return max(0.0, float(means.var(ddof=1) - scatter)) / draws

    @property
    def margin(self) -> float:
        """Half of the 95% interval, from the spread of the units and that of the draws."""
        return self._margin(self.draw_variance)

    @property
    def margin_of_units(self) -> float:
        return self._margin(0.0)

    def _margin(self, draw_variance: float) -> float:
        draws, units = self.parts.shape
        if units < 2:
            return np.nan
        residuals = self.parts.mean(axis=0) - self.value * self.sizes
        unit_variance = float(np.square(residuals).sum()) * units / (units - 1)
        variance = unit_variance + draw_variance
        if variance < 1e-24:
            return 0.0
        # Satterthwaite's degrees of freedom.
        doubt = unit_variance**2 / (units - 1) + draw_variance**2 / max(1, draws - 1)
        return t_quantile(variance**2 / doubt) * sqrt(variance)

    @property
    def p(self) -> float:
        """Of a paired difference. The sum is shrunk by as much as the draws add to its spread."""
        differences = self.parts.mean(axis=0)
        spread = float(np.square(differences).sum())
        shrinkage = sqrt(spread / (spread + self.draw_variance)) if spread else 0.0
        return sign_flip_p(differences, self.value * shrinkage)


class Tally:
    """One system's sums. Draws and targets weigh the same, and a word counts once in all draws."""

    def __init__(self, parts: Iterable[Sums]):
        parts = list(parts)
        self.names = {unit: np.concatenate([part.names[unit] for part in parts]) for unit in UNITS}
        self.totals = {
            name: np.concatenate([part.totals[name] for part in parts]) for name in parts[0].totals
        }
        self.interval_unit = coarsest_unit(self.names, FEWEST_FOR_INTERVAL)
        self.test_unit = coarsest_unit(self.names, FEWEST_FOR_TEST)

        # A trial is one target in one draw. Counts are added up within it before they are weighted,
        # so that the order of the parts cannot change a rounding.
        trials = sorted({(part.draw, part.target) for part in parts})
        place = {trial: at for at, trial in enumerate(trials)}
        self._trial = np.repeat(
            [place[p.draw, p.target] for p in parts], [len(p.totals["tested"]) for p in parts]
        )
        draws = [draw for draw, _ in trials]
        _, self._first_trials, targets = np.unique(draws, return_index=True, return_counts=True)
        self._weights = 1 / (np.bincount(self._trial, self.totals["tested"]) * np.repeat(targets, targets))
        self.draws, self.targets = len(targets), int(targets.max())
        self.tested = round(self.totals["tested"].sum() / self.draws)

    def value(self, measure: str) -> float:
        return float((np.bincount(self._trial, self.totals[measure]) * self._weights).sum()) / self.draws

    def mean(self, measure: str, unit: str) -> Mean:
        units, names = pd.factorize(self.names[unit], sort=True)
        shape = len(self._weights), len(names)

        def parts(name: str) -> np.ndarray:
            counts = np.bincount(self._trial * len(names) + units, self.totals[name], prod(shape))
            return np.add.reduceat(counts.reshape(shape) * self._weights[:, None], self._first_trials)

        return Mean(names, parts(measure), parts("tested").mean(axis=0))

    def share(self, measure: str, name: str) -> dict[str, float]:
        """With Wilson's interval for the number of independent words that would be as uncertain."""
        mean = self.mean(measure, self.interval_unit)
        share, margin = round(mean.value, 12), mean.margin_of_units
        worth = share * (1 - share) * (Z / margin) ** 2 if margin > 0 and 0 < share < 1 else self.tested
        low, high = wilson(share, min(worth, self.tested))
        if mean.margin > margin:
            of_draws = sqrt(mean.margin**2 - margin**2)
            low = max(0.0, share - hypot(share - low, of_draws))
            high = min(1.0, share + hypot(high - share, of_draws))
        return {name: share, f"{name}_low": low, f"{name}_high": high}


def paired(first: Tally | None, second: Tally | None, measure: str) -> dict[str, Any]:
    """The first system less the second, on the same words and draws. None stands for missing cells."""
    if first is None or second is None:
        return {"missing": True}
    unit = first.test_unit
    difference = first.mean(measure, unit) - second.mean(measure, unit)
    value, margin = round(difference.value, 12) + 0.0, difference.margin
    return {
        "first_value": first.value(measure),
        "second_value": second.value(measure),
        "difference": value,
        "difference_low": value - margin,
        "difference_high": value + margin,
        "tested": first.tested,
        "unit": unit,
        "p": difference.p,
        "missing": False,
    }


def corrected(tests: Sequence[dict[str, Any]], labels: Sequence[str], family: Sequence[str]) -> pd.DataFrame:
    """A tidy table of `paired` tests, with Holm's correction among those that agree in `family`."""
    values = ["first_value", "second_value", "difference", "difference_low", "difference_high"]
    table = pd.DataFrame(tests, columns=[*labels, *values, "tested", "unit", "p", "missing"])
    families = table["p"].astype(float).groupby([table[column] for column in family])
    table["p_holm"] = families.transform(lambda p: holm(p.to_numpy()))
    table["significant"] = table["p_holm"] < ALPHA
    table["missing"] = table.pop("missing")
    return table
