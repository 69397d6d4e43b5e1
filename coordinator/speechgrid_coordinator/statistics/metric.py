"""How a study turns rows into measures, which is all that groups, sweeps and comparisons need of it."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import dask.dataframe as dd

from speechgrid_coordinator.outcome import Labels
from speechgrid_coordinator.statistics.evaluation import Evaluation
from speechgrid_coordinator.statistics.scores import Columns, ScoreTable, complete, frame
from speechgrid_coordinator.statistics.tally import Key
from speechgrid_shared.store import Store

SYSTEMS_AT_ONCE = 256  # each may have a sum for every recording of a speaker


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
