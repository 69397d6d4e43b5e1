"""The real scheduler on simulated slots, with a virtual clock.

Jobs take the seconds that they are said to. The scheduler and the plans take their real CPU time.
"""

import heapq
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import count
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from speechgrid_coordinator.grid import Options, Plan, Unfinished
from speechgrid_coordinator.grid.executor import TICK
from speechgrid_coordinator.grid.scheduler import Scheduler
from speechgrid_shared.jobs import Job, Needs
from speechgrid_shared.messages import Report
from speechgrid_shared.store import Store


class Cluster(NamedTuple):
    slots: int
    cores: int  # of the coordinator's machine, which takes the local jobs, and planning jobs if it can
    dispatch: float = 0.0  # seconds that the coordinator spends on one job's messages
    latency: float = 0.0  # seconds for which a job holds its slot, beyond those that it computes
    joining: float = 0.0  # seconds until workers listen to a new queue


class Simulated(NamedTuple):
    planning: float  # seconds of reading and splitting the corpus, planning, and the last look at the store
    working: float  # seconds from then on
    work: float  # job seconds on the cluster's slots, in both
    jobs: int


class SimulatedExecutor:
    """Both the scheduler's executor, which places jobs as `grid.cluster` does, and its store."""

    def __init__(self, cluster: Cluster, seconds_of: Callable[[Job], float], empty: Store, full: Store):
        self._cluster, self._seconds_of, self._empty, self._full = cluster, seconds_of, empty, full
        self._free = {True: cluster.cores, False: cluster.slots}  # by whether they are the coordinator's
        self._served: dict[Needs, bool] = {}  # by queue
        self._events: list[tuple[float, int, Callable[[], None]]] = []
        self._order = count()
        self._offset = -time.thread_time()
        self._planner_free = 0.0
        self._stored: set[str] = set()
        self._reports: list[Report] = []
        self.work, self.jobs = 0.0, 0

    def now(self) -> float:
        return time.thread_time() + self._offset

    def expect(self, jobs: Iterable[Job]) -> None:
        for needs in {job.needs for job in jobs if not job.params.planning}:
            self._is_served(needs)

    def has_room(self, job: Job) -> bool:
        here = self._stays(job)
        return (here or self._is_served(job.needs)) and self._free[here] > 0

    def start(self, job: Job, name: str) -> None:
        here, seconds = self._stays(job), self._seconds_of(job)
        self._free[here] -= 1
        self._offset += self._cluster.dispatch
        if not here:
            self.work, self.jobs = self.work + seconds, self.jobs + 1
        self._at(self.now() + self._cluster.latency + seconds, partial(self._finish, job, here, seconds))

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
        # These two are for the time that they take.
        self._empty.has_each([key for key in keys if key not in self._stored], thoroughly)
        self._full.has_each([key for key in keys if key in self._stored], thoroughly)
        return [key in self._stored for key in keys]

    def remove_each(self, keys: Sequence[str]) -> None:
        self._stored.difference_update(keys)

    def _stays(self, job: Job) -> bool:
        return job.needs.local or (job.params.planning and self._free[True] > 0)

    def _is_served(self, needs: Needs) -> bool:
        if needs not in self._served:
            self._served[needs] = False
            self._at(self.now() + self._cluster.joining, lambda: self._served.update({needs: True}))
        return self._served[needs]

    def _finish(self, job: Job, here: bool, seconds: float) -> None:
        self._free[here] += 1
        self._stored.add(job.key)
        self._reports.append(Report(job.key, "done", seconds=seconds))

    def _at(self, when: float, event: Callable[[], None]) -> None:
        heapq.heappush(self._events, (when, next(self._order), event))


def simulate(
    plans: Mapping[str, Plan[Any]],
    cluster: Cluster,
    seconds_of: Callable[[Job], float] = lambda job: job.cost,
    full: Store | None = None,
) -> Simulated:
    """It starts from an empty store. Plans may read the `full` one of a real run."""
    with TemporaryDirectory() as folder:
        executor: Any = SimulatedExecutor(cluster, seconds_of, Store(folder), full or Store(folder))
        scheduler = Scheduler(plans, executor, Options(), executor)
        results = scheduler.run()
        assert not any(isinstance(result, Unfinished) for result in results.values()), results
        return Simulated(executor.now() - scheduler.seconds, scheduler.seconds, executor.work, executor.jobs)
