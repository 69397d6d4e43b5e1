"""Means over words, with intervals and paired tests that respect speakers, recordings and draws."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from typing import Any

import numpy as np
import pandas as pd

from coordinator.analysis.statistics import ALPHA, Z, holm, sign_flip_p, t_quantile, wilson
from coordinator.analysis.units import FEWEST_FOR_INTERVAL, FEWEST_FOR_TEST, UNITS, coarsest_unit, unit_names


def unit_sums(words: pd.DataFrame, measures: pd.DataFrame, draw: Any = 0, target: Any = "") -> pd.DataFrame:
    """A table of words, reduced as far as any interval or test allows."""
    names = unit_names(words, enough=FEWEST_FOR_TEST)
    sums = pd.concat([names, measures.astype(float)], axis=1).assign(tested=1).groupby(list(UNITS)).sum()
    return sums.reset_index().assign(draw=draw, target=target)


@dataclass(frozen=True)
class Mean:
    """A mean, with what each unit adds to it and its value in each draw."""

    parts: pd.Series  # add up to the mean
    sizes: pd.Series  # add up to 1
    draws: np.ndarray

    def __sub__(self, other: "Mean") -> "Mean":
        parts = self.parts.sub(other.parts, fill_value=0)
        return Mean(parts, self.sizes.reindex(parts.index, fill_value=0), self.draws - other.draws)

    @property
    def value(self) -> float:
        return float(self.draws.mean())

    @property
    def draw_variance(self) -> float:
        return float(self.draws.var(ddof=1)) / len(self.draws) if len(self.draws) > 1 else 0.0

    @property
    def margin(self) -> float:
        """Half of the 95% interval, from the spread of the units and that of the draws."""
        units = len(self.parts)
        if units < 2:
            return np.nan
        residuals = self.parts.to_numpy() - self.value * self.sizes.to_numpy()
        between_units = float(np.square(residuals).sum()) * units / (units - 1)
        variance = between_units + self.draw_variance
        if variance < 1e-24:
            return 0.0
        # Satterthwaite's degrees of freedom.
        doubt = between_units**2 / (units - 1) + self.draw_variance**2 / max(1, len(self.draws) - 1)
        return t_quantile(variance**2 / doubt) * sqrt(variance)

    @property
    def p(self) -> float:
        """Of a paired difference. The sum is shrunk by as much as the draws add to its spread."""
        parts = self.parts.to_numpy()
        spread = float(np.square(parts).sum())
        return (
            sign_flip_p(parts, self.value * sqrt(spread / (spread + self.draw_variance))) if spread else 1.0
        )


class Tally:
    """One system's `unit_sums`. Draws and targets weigh the same, and a word counts once in all draws."""

    def __init__(self, parts: Iterable[pd.DataFrame]):
        self.sums = pd.concat(parts, ignore_index=True).sort_values(["draw", "target", *UNITS])
        self.draws, self.targets = self.sums["draw"].nunique(), self.sums["target"].nunique()
        self.tested = round(self.sums["tested"].sum() / self.draws)
        totals = self.sums.groupby(["draw", "target"])["tested"].transform("sum")
        self._weights = 1 / (totals.to_numpy() * self.targets)
        self._means: dict[tuple[str, str], Mean] = {}

    @cached_property
    def interval_unit(self) -> str:
        return coarsest_unit(self.sums, FEWEST_FOR_INTERVAL)

    @cached_property
    def test_unit(self) -> str:
        return coarsest_unit(self.sums, FEWEST_FOR_TEST)

    def value(self, measure: str) -> float:
        return float(self._weighted(measure).sum()) / self.draws

    def mean(self, measure: str, unit: str) -> Mean:
        if (measure, unit) not in self._means:
            units, names = pd.factorize(self.sums[unit], sort=True)
            parts, sizes = (np.bincount(units, self._weighted(c)) / self.draws for c in (measure, "tested"))
            draws = np.bincount(pd.factorize(self.sums["draw"])[0], self._weighted(measure))
            self._means[measure, unit] = Mean(pd.Series(parts, names), pd.Series(sizes, names), draws)
        return self._means[measure, unit]

    def share(self, measure: str, name: str) -> dict[str, float]:
        """With Wilson's interval for the number of independent words that would be as uncertain."""
        mean = self.mean(measure, self.interval_unit)
        share, margin = round(mean.value, 12), mean.margin
        worth = share * (1 - share) * (Z / margin) ** 2 if margin > 0 and 0 < share < 1 else self.tested
        low, high = wilson(share, min(worth, self.tested))
        return {name: share, f"{name}_low": low, f"{name}_high": high}

    def _weighted(self, measure: str) -> np.ndarray:
        return self.sums[measure].to_numpy() * self._weights


def paired(first: Tally | None, second: Tally | None, measure: str) -> dict[str, Any]:
    """The first system less the second, on the same words. None stands for a system with missing cells."""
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
