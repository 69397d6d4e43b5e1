"""What the scheduler needs of whoever runs its jobs. A simulation may stand in, with a clock of its own."""

from collections.abc import Callable
from typing import Protocol, TypeVar

from speechgrid_coordinator.grid.status import WorkerView
from speechgrid_shared.jobs import Job
from speechgrid_shared.messages import Report

T = TypeVar("T")

TICK = 0.2  # the longest that an executor keeps the scheduler waiting, in seconds


class Executor(Protocol):
    def now(self) -> float: ...

    def has_room(self, job: Job) -> bool:
        """The answer is the same for all jobs with equal needs."""

    def start(self, job: Job, name: str) -> None:
        """Sooner or later, `collect` gives a report on each job that was started."""

    def aside(self, work: Callable[[], T], then: Callable[[T], None]) -> None:
        """Do `work` in the planning thread, in order. `collect` calls `then` with its value."""

    def collect(self) -> list[Report]:
        """Wait until something has happened, but no longer than a tick."""

    def view(self) -> tuple[list[WorkerView], str]:
        """The workers, with this run's jobs by their keys, and why jobs wait. Called from another thread."""
