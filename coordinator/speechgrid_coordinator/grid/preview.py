"""What a run would do, found without running or writing anything."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from speechgrid_coordinator.grid.executor import stage_of
from speechgrid_coordinator.grid.graph import Graph
from speechgrid_coordinator.grid.plans import Plan
from speechgrid_coordinator.grid.status import Stage, printable
from speechgrid_coordinator.grid.waves import Waves
from speechgrid_shared.store import Store


class Preview(NamedTuple):
    stages: list[Stage]
    open_ended: list[str]  # the plans that may ask for more jobs once these have run

    def __str__(self) -> str:
        whole = Stage("all", sum(s.total for s in self.stages), sum(s.cached for s in self.stages))
        rows = [(printable(s.name), s.total, s.cached, s.total - s.cached) for s in (*self.stages, whole)]
        table = [("stage", "jobs", "cached", "to do"), *rows]
        width = max(len(name) for name, *_ in table)
        lines = [f"{name:<{width}}{jobs:>9}{cached:>9}{to_do:>9}" for name, jobs, cached, to_do in table]
        if self.open_ended:
            lines.append("Jobs that are planned from the results of these are not counted.")
        return "\n".join(lines)


def dry_run(plans: Mapping[str, Plan[Any]], store: Store) -> Preview:
    graph = Graph(store.has_each)
    waves = Waves(plans, graph)
    stages: dict[str, Stage] = {}
    while waves.due:
        for node in reversed(graph.add(waves.advance())):
            stage = stages.setdefault(stage_of(node.job), Stage(stage_of(node.job)))
            stage.total += 1
            stage.cached += node.ended
        waves.watch()
    return Preview(list(stages.values()), [name for name in plans if name not in waves.results])
