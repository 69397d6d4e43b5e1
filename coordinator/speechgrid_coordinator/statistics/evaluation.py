"""How a study turns rows into measures, which is all that groups, sweeps and comparisons need of it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import dask.dataframe as dd
import pandas as pd

from speechgrid_coordinator.outcome import Labels
from speechgrid_coordinator.statistics.ratios import ALPHA, Estimate, holm
from speechgrid_coordinator.statistics.sampling import Sample
from speechgrid_coordinator.statistics.scores import Columns, ScoreTable, complete, frame
from speechgrid_coordinator.statistics.tally import Key
from speechgrid_shared.store import Store

SYSTEMS_AT_ONCE = 256  # each may have a sum for every recording of a speaker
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


class Measure(NamedTuple):
    """An estimate on which systems, conditions and groups are compared."""

    name: str
    title: str
    unit: str = "%"

    @property
    def percent(self) -> bool:
        return self.unit == "%"


class Metric(NamedTuple):
    measures: Sequence[Measure]  # the main one first
    columns: Columns  # what `evaluate` reads
    evaluate: Callable[[dd.DataFrame], dict[Key, Evaluation]]  # each system and group of a `frame`

    def of_each(self, systems: Sequence[Sequence[ScoreTable]], store: Store) -> Iterator[Evaluation]:
        for first in range(0, len(systems), SYSTEMS_AT_ONCE):
            batch = systems[first : first + SYSTEMS_AT_ONCE]
            found = self.evaluate(frame(batch, store, self.columns)) if any(map(complete, batch)) else {}
            yield from (found.get((at, ""), Evaluation()) for at in range(len(batch)))


class Contender(NamedTuple):
    """A system in the main table, with the scores behind it."""

    name: str
    labels: Labels  # the columns of its row in table.csv that are no results
    tables: Sequence[ScoreTable]
    evaluation: Evaluation
    unadapted: Sequence[ScoreTable] = ()  # its scores without adaptation, if they are stored apart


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
