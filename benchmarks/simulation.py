"""The real scheduler on simulated slots, with a virtual clock.

Jobs take the seconds that they are said to. The scheduler and the plans take their real CPU time.
"""

import heapq
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import count
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from speechgrid_coordinator.grid import Options, Plan, Unfinished
from speechgrid_coordinator.grid.executor import TICK
from speechgrid_coordinator.grid.scheduler import Scheduler
from speechgrid_shared.jobs import Job
from speechgrid_shared.messages import Report
from speechgrid_shared.store import Store


class Cluster(NamedTuple):
    slots: int
    cores: int  # of the coordinator's machine, which runs the local jobs
    dispatch: float = 0.0  # seconds that the coordinator spends on one job's messages
    latency: float = 0.0  # seconds for which a job holds its slot, beyond those that it computes


class Simulated(NamedTuple):
    planning: float  # seconds of reading and splitting the corpus, planning, and the last look at the store
    working: float  # seconds from then on
    work: float  # job seconds on the cluster's slots
    jobs: int


class SimulatedExecutor:
    """Both the scheduler's executor and its store, which starts empty."""

    def __init__(self, cluster: Cluster, seconds_of: Callable[[Job], float], empty: Store):
        self._cluster, self._seconds_of, self._empty = cluster, seconds_of, empty
        self._free = {True: cluster.cores, False: cluster.slots}  # by whether they are local
        self._events: list[tuple[float, int, Callable[[], None]]] = []
        self._order = count()
        self._offset = -time.thread_time()
        self._planner_free = 0.0
        self._stored: set[str] = set()
        self._reports: list[Report] = []
        self.work, self.jobs = 0.0, 0

    def now(self) -> float:
        return time.thread_time() + self._offset

    def has_room(self, job: Job) -> bool:
        return self._free[job.needs.local] > 0

    def start(self, job: Job, name: str) -> None:
        seconds = self._seconds_of(job)
        self._free[job.needs.local] -= 1
        self._offset += self._cluster.dispatch
        if not job.needs.local:
            self.work, self.jobs = self.work + seconds, self.jobs + 1
        self._at(self.now() + self._cluster.latency + seconds, partial(self._finish, job, seconds))

    def aside(self, work: Callable[[], Any], then: Callable[[Any], None]) -> None:
        began = self.now()
        value = work()
        took = self.now() - began
        self._offset -= took  # it passes in the planning thread
        self._planner_free = max(self._planner_free, began) + took
        self._at(self._planner_free, lambda: then(value))

    def collect(self) -> list[Report]:
        self._offset += max(0, self._events[0][0] - self.now()) if self._events else TICK
        while self._events and self._events[0][0] <= self.now():
            heapq.heappop(self._events)[2]()
        reports, self._reports = self._reports, []
        return reports

    def has_each(self, keys: Sequence[str], thoroughly: bool) -> list[bool]:
        self._empty.has_each(keys, thoroughly)  # for the time that it takes
        return [key in self._stored for key in keys]

    def remove_each(self, keys: Sequence[str]) -> None:
        self._stored.difference_update(keys)

    def _finish(self, job: Job, seconds: float) -> None:
        self._free[job.needs.local] += 1
        self._stored.add(job.key)
        self._reports.append(Report(job.key, "done", seconds=seconds))

    def _at(self, when: float, event: Callable[[], None]) -> None:
        heapq.heappush(self._events, (when, next(self._order), event))


def simulate(
    plans: Mapping[str, Plan[Any]],
    cluster: Cluster,
    seconds_of: Callable[[Job], float] = lambda job: job.cost,
) -> Simulated:
    """Plans may read the store of a real run."""
    with TemporaryDirectory() as folder:
        executor: Any = SimulatedExecutor(cluster, seconds_of, Store(folder))
        scheduler = Scheduler(plans, executor, Options(), executor)
        results = scheduler.run()
        assert not any(isinstance(result, Unfinished) for result in results.values()), results
        return Simulated(executor.now() - scheduler.seconds, scheduler.seconds, executor.work, executor.jobs)
