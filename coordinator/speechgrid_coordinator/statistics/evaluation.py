"""A system's estimates as a row of a table, and tests between systems."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from speechgrid_coordinator.statistics.ratios import ALPHA, Estimate, holm
from speechgrid_coordinator.statistics.sampling import Sample

TEST_COLUMNS = ["first_value", "second_value", "difference", "difference_low", "difference_high", "unit", "p"]


@dataclass(frozen=True)
class Evaluation:
    """One system on one set of words. Without a sample, a result that it needs is missing."""

    sample: Sample | None = None
    estimates: Mapping[str, Estimate] = field(default_factory=dict)  # by their columns in table.csv
    others: Mapping[str, Any] = field(default_factory=dict)  # columns that have no interval, such as counts

    @property
    def row(self) -> dict[str, Any]:
        row = dict(self.others)
        for name, estimate in self.estimates.items():
            row |= _with_interval(name, estimate)
        return row | {"unit": self.sample.unit if self.sample else "", "missing": self.sample is None}


def difference(first: Evaluation, second: Evaluation, measure: str) -> dict[str, Any]:
    """The first less the second, with its interval and test. Units that they share are paired."""
    if first.sample is None or second.sample is None:
        return {"missing": True}
    if measure not in first.estimates or measure not in second.estimates:
        return {"missing": False}
    a, b = first.estimates[measure], second.estimates[measure]
    values = {"first_value": a.value, "second_value": b.value, "missing": False}
    if first.sample.unit != second.sample.unit:  # one speaker cannot stand for a group
        return values | {"difference": a.value - b.value}
    gap = a - b
    return values | _with_interval("difference", gap) | {"unit": first.sample.unit, "p": gap.p}


def corrected(
    tests: Sequence[Mapping[str, Any]], labels: Sequence[str], family: Sequence[str]
) -> pd.DataFrame:
    """A tidy table of `difference`s, with Holm's correction among those that agree in `family`."""
    table = pd.DataFrame(tests, columns=[*labels, *TEST_COLUMNS, "missing"])
    families = table["p"].astype(float).groupby([table[column] for column in family])
    table["p_holm"] = families.transform(holm)
    table["significant"] = table["p_holm"] < ALPHA
    table["missing"] = table.pop("missing")
    return table


def _with_interval(name: str, estimate: Estimate) -> dict[str, float]:
    low, high = estimate.interval
    return {name: estimate.value, f"{name}_low": low, f"{name}_high": high}
