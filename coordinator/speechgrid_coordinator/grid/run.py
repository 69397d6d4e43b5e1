"""One run, from its plans to their results."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Generic, TypeVar

from speechgrid_coordinator.grid.board import Board, StoreBoard
from speechgrid_coordinator.grid.display import open_display
from speechgrid_coordinator.grid.executor import Executor
from speechgrid_coordinator.grid.local import LocalPool
from speechgrid_coordinator.grid.options import Options
from speechgrid_coordinator.grid.plans import Failure, Plan, Unfinished
from speechgrid_coordinator.grid.progress import Progress
from speechgrid_coordinator.grid.reporter import Cancelled, Reporter
from speechgrid_coordinator.grid.scheduler import Scheduler
from speechgrid_shared.slots import usable_cores
from speechgrid_shared.store import Store

T = TypeVar("T")


@dataclass(frozen=True)
class Finished(Generic[T]):
    results: dict[str, T | Unfinished]
    failures: list[Failure]
    cached: int
    ran: int
    failed: int  # the failures, and the jobs that needed their results
    seconds: float  # from the first job's start to the last one's end


def run_plans(plans: Mapping[str, Plan[T]], store: Store, options: Options) -> Finished[T]:
    executor: Executor
    boards: list[Board] = [StoreBoard(store)]
    if options.broker:
        from speechgrid_coordinator.grid.broker_board import BrokerBoard
        from speechgrid_coordinator.grid.cluster import Cluster

        executor = Cluster(options.broker, store, options.run_id, options.lease)
        boards.append(BrokerBoard(options.broker))
    else:
        executor = LocalPool(store.url, options.workers or usable_cores())
    progress = Progress(options, executor)
    display = open_display() if options.progress else None
    with Reporter(options.run_id, progress, display, boards) as reporter, closing(executor):
        scheduler = Scheduler(plans, store, options, executor, progress, reporter)
        try:
            results = scheduler.run()
        except KeyboardInterrupt as interrupt:
            progress.state = "cancelled" if isinstance(interrupt, Cancelled) else "interrupted"
            raise
        except Exception as error:
            progress.aborted(error)
            raise
        progress.state = "failed" if progress.failures else "done"
    status = progress.status()
    counts = status.count("cached"), status.count("ran"), status.count("failed")
    return Finished(results, progress.failures, *counts, scheduler.seconds)
