"""What the scheduler needs of whoever runs its jobs."""

from typing import Protocol

from speechgrid_coordinator.grid.status import WorkerView
from speechgrid_shared.jobs import Job
from speechgrid_shared.messages import Report

TICK = 0.2  # the longest that an executor keeps the scheduler waiting, in seconds


class Executor(Protocol):
    waiting: str  # why nothing moves, if nothing does

    def prepare(self, kinds: set[str]) -> None:
        """Jobs of these kinds are coming."""

    def has_room(self) -> bool: ...

    def start(self, job: Job) -> None:
        """Sooner or later, `collect` gives a report on each job that was started."""

    def collect(self) -> list[Report]: ...

    def workers(self) -> list[WorkerView]:
        """May be called from another thread."""

    def running(self) -> list[Job]:
        """May be called from another thread."""

    def close(self) -> None:
        """Stop whatever still runs."""


def stage_of(job: Job) -> str:
    return job.stage or job.kind


def name_of(job: Job) -> str:
    return f"{stage_of(job)}: {job.label}" if job.label else f"{stage_of(job)} {job.key[:8]}"
