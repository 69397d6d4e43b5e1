"""The real scheduler on simulated slots, with a virtual clock.

Jobs take the seconds that they are said to. The scheduler and the plans take their real CPU time.
"""

import heapq
import time
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

from speechgrid_coordinator.grid import Options, Plan
from speechgrid_coordinator.grid.executor import TICK
from speechgrid_coordinator.grid.scheduler import Scheduler
from speechgrid_shared.jobs import Job
from speechgrid_shared.messages import Report


class Simulated(NamedTuple):
    seconds: float
    efficiency: float  # the share of the slots' time that was spent on jobs
    jobs: int


class SimulatedCluster:
    """Both the scheduler's executor and its store, which starts empty."""

    def __init__(self, slots: int, seconds_of: Callable[[Job], float], dispatch: float, latency: float):
        self._free, self._seconds_of, self._dispatch, self._latency = slots, seconds_of, dispatch, latency
        self._events: list[tuple[float, int, Any]] = []
        self._order = count()
        self._offset = -time.thread_time()
        self._planner_free = 0.0
        self.stored: set[str] = set()
        self.work, self.jobs = 0.0, 0

    def now(self) -> float:
        return time.thread_time() + self._offset

    def has_room(self, job: Job) -> bool:
        return self._free > 0

    def start(self, job: Job, name: str) -> None:
        seconds = self._seconds_of(job)
        self._free, self.work, self.jobs = self._free - 1, self.work + seconds, self.jobs + 1
        self._offset += self._dispatch
        self._at(self.now() + self._latency + seconds, Report(job.key, "done", seconds=seconds))

    def aside(self, work: Callable[[], Any], then: Callable[[Any], None]) -> None:
        began = self.now()
        value = work()
        took = self.now() - began
        self._offset -= took  # it passes in the planning thread
        self._planner_free = max(self._planner_free, began) + took
        self._at(self._planner_free, lambda: then(value))

    def collect(self) -> list[Report]:
        self._offset += max(0, self._events[0][0] - self.now()) if self._events else TICK
        reports = []
        while self._events and self._events[0][0] <= self.now():
            event = heapq.heappop(self._events)[2]
            if isinstance(event, Report):
                self._free += 1
                self.stored.add(event.key)
                reports.append(event)
            else:
                event()
        return reports

    def has_each(self, keys: Sequence[str], thoroughly: bool) -> list[bool]:
        return [key in self.stored for key in keys]

    def remove_each(self, keys: Sequence[str]) -> None:
        self.stored.difference_update(keys)

    def _at(self, when: float, event: Any) -> None:
        heapq.heappush(self._events, (when, next(self._order), event))


def simulate(
    plans: Mapping[str, Plan[Any]],
    slots: int,
    seconds_of: Callable[[Job], float] = lambda job: job.cost,
    dispatch: float = 0.0,
    latency: float = 0.0,
) -> Simulated:
    """Plans may read the store of a real run. Each job costs the coordinator `dispatch` seconds for its
    messages, and holds its slot for `latency` seconds more than it computes."""
    cluster: Any = SimulatedCluster(slots, seconds_of, dispatch, latency)
    Scheduler(plans, cluster, Options(), cluster).run()
    return Simulated(seconds := cluster.now(), cluster.work / slots / seconds, cluster.jobs)
