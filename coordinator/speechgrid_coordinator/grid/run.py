"""One run, from its plans to their results; or only as far as it takes to know the jobs."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, Generic, NamedTuple

from speechgrid_coordinator.grid.board import Board, BrokerBoard
from speechgrid_coordinator.grid.display import open_display
from speechgrid_coordinator.grid.executor import Executor
from speechgrid_coordinator.grid.options import Options
from speechgrid_coordinator.grid.plans import Failure, Plan, T, Unfinished
from speechgrid_coordinator.grid.reporter import Reporter
from speechgrid_coordinator.grid.scheduler import Scheduler
from speechgrid_coordinator.grid.status import Stage, printable
from speechgrid_shared.errors import InputError, InputErrors
from speechgrid_shared.store import Store


@dataclass(frozen=True)
class Finished(Generic[T]):
    results: dict[str, T | Unfinished]
    failures: list[Failure]
    cached: int
    ran: int
    failed: int  # the failures, and the jobs that needed their results
    seconds: float  # from the first job's start to the last one's end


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


def run_plans(plans: Mapping[str, Plan[T]], store: Store, options: Options) -> Finished[T]:
    boards = [Board(store)]
    if options.broker:
        from speechgrid_coordinator.grid.cluster import Cluster

        boards.append(BrokerBoard(options.broker))
        executor: Executor = Cluster(store, options)
    else:
        executor = Executor(store, options)
    with closing(executor):
        scheduler = Scheduler(plans, store, options, executor)
        progress, display = scheduler.progress, open_display() if options.progress else None
        with Reporter(progress, scheduler.waves.claimed, display, boards) as reporter:
            results = scheduler.run(reporter.raise_if_cancelled)
    status = progress.status()
    counts = status.count("cached"), status.count("ran"), status.count("failed")
    return Finished(results, progress.failures, *counts, scheduler.seconds)


def dry_run(plans: Mapping[str, Plan[Any]], store: Store, options: Options | None = None) -> Preview:
    """Run the planning jobs on this machine, and no others. Raises whatever a run would before any work."""
    options = replace(options or Options(), broker=None)
    with closing(Executor(store, options, preload=False)) as executor:
        scheduler = Scheduler(plans, store, options, executor)
        scheduler.prepare()
    if failures := scheduler.progress.failures:
        raise InputErrors([InputError(f"{failure.stage}: {failure.message}") for failure in failures])
    return Preview(scheduler.progress.status().stages, [n for n in plans if n not in scheduler.waves.results])
