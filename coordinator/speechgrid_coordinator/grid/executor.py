"""Runs jobs on a pool of processes on this machine. A cluster or a simulation offers the same methods."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from speechgrid_coordinator.grid.options import Options
from speechgrid_coordinator.grid.status import WorkerView
from speechgrid_shared.jobs import Job, encoded
from speechgrid_shared.machine import Machine
from speechgrid_shared.messages import Report, Ticket
from speechgrid_shared.pool import Pool
from speechgrid_shared.store import Store

TICK = 0.2  # the longest that an executor keeps the scheduler waiting, in seconds


class Executor:
    """Other threads change nothing: they leave calls in the inbox, which the scheduler's thread makes."""

    now = staticmethod(time.monotonic)

    def __init__(self, store: Store, options: Options, *, preload: bool = True):
        self._store, self._options = store, options
        # No other machine will bring a GPU, so a job that wants one may as well look for it here.
        self._pool = Pool(Machine.detect(options.workers, gpu=True), preload=preload)
        self._threads, self._planner = ThreadPoolExecutor(self._pool.machine.slots), ThreadPoolExecutor(1)
        self._busy = 0
        self._reports: list[Report] = []
        self._inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def expect(self, jobs: Iterable[Job]) -> None:
        """These will be started later, so workers can get ready for them."""

    def has_room(self, job: Job) -> bool:
        """The answer is the same for all jobs with equal needs."""
        return self._busy < self._pool.machine.slots

    def start(self, job: Job, name: str) -> None:
        """Sooner or later, `collect` gives a report on each job that was started."""
        self._busy += 1
        self._after(self._threads.submit(self._pool.attempt, self._ticket(job)), self._finish)

    def aside(self, work: Callable[[], Any], then: Callable[[Any], None]) -> None:
        """Do `work` in the planning thread, in order. `collect` calls `then` with its value."""
        self._after(self._planner.submit(work), then)

    def collect(self) -> list[Report]:
        with suppress(Empty):
            self._inbox.get(timeout=0 if self._reports else TICK)()
        for _ in range(self._inbox.qsize()):
            self._inbox.get()()
        reports, self._reports = self._reports, []
        return reports

    def view(self) -> tuple[list[WorkerView], str]:
        """The workers, with this run's jobs by their keys, and why jobs wait. Any thread may ask."""
        running, machine = list(self._pool.running), self._pool.machine
        jobs = [(job.ticket.key, self.now() - job.began) for job in running if job.slot]
        held = f"jobs take turns at the GPU or at this machine's {machine.memory:.3g} GB of memory"
        return [WorkerView("local", machine.slots, jobs)], held if 0 < len(jobs) < len(running) else ""

    def close(self) -> None:
        self._planner.shutdown(wait=False, cancel_futures=True)
        self._pool.close()
        self._threads.shutdown(cancel_futures=True)

    def _after(self, future: Future, then: Callable[[Any], None]) -> None:
        future.add_done_callback(lambda _: self._inbox.put(lambda: then(future.result())))

    def _ticket(self, job: Job) -> Ticket:
        run, params = self._options.run_id, encoded(job.params).decode()
        return Ticket(run, job.key, job.kind, job.needs, self._store.url, self._options.time_limit, params)

    def _finish(self, report: Report) -> None:
        self._busy -= 1
        # What this machine lacks, no other worker will bring.
        self._reports.append(report._replace(verdict="bad input") if report.verdict == "unfit" else report)
