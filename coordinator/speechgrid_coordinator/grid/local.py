"""The executor that needs no server: a pool of processes on this machine."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from speechgrid_coordinator.grid.executor import TICK, T
from speechgrid_coordinator.grid.options import Options
from speechgrid_coordinator.grid.status import WorkerView
from speechgrid_shared.jobs import Job, encoded
from speechgrid_shared.machine import Machine
from speechgrid_shared.messages import Report, Ticket
from speechgrid_shared.pool import Pool
from speechgrid_shared.store import Store


class LocalExecutor:
    """Other threads change nothing: they leave calls in the inbox, which the scheduler's thread makes."""

    now = staticmethod(time.monotonic)

    def __init__(self, store: Store, options: Options, *, preload: bool = True):
        self._store, self._options = store, options
        # No other machine will bring a GPU, so a job that wants one may as well look for it here.
        self._pool = Pool(Machine.detect(options.workers, gpu=True), preload=preload)
        self._threads = ThreadPoolExecutor(self._pool.machine.slots)
        self._busy = 0
        self._reports: list[Report] = []
        self._inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._planning: SimpleQueue[Any] = SimpleQueue()
        self._closed = False
        threading.Thread(target=self._plan, daemon=True).start()  # Ctrl-C does not wait for a plan

    def has_room(self, job: Job) -> bool:
        return self._busy < self._pool.machine.slots

    def start(self, job: Job, name: str) -> None:
        self._busy += 1
        self._threads.submit(self._relay, lambda: self._pool.attempt(self._ticket(job)), self._finish)

    def aside(self, work: Callable[[], T], then: Callable[[T], None]) -> None:
        self._planning.put((work, then))

    def collect(self) -> list[Report]:
        with suppress(Empty):
            self._inbox.get(timeout=0 if self._reports else TICK)()
        for _ in range(self._inbox.qsize()):
            self._inbox.get()()
        reports, self._reports = self._reports, []
        return reports

    def view(self) -> tuple[list[WorkerView], str]:
        running, machine = list(self._pool.running), self._pool.machine
        jobs = [(job.ticket.key, self.now() - job.began) for job in running if job.slot]
        held = f"jobs take turns at the GPU or at this machine's {machine.memory:.3g} GB of memory"
        return [WorkerView("local", machine.slots, jobs)], held if 0 < len(jobs) < len(running) else ""

    def close(self) -> None:
        """Stop whatever still runs."""
        self._closed = True
        self._planning.put(None)
        self._pool.close()
        self._threads.shutdown(cancel_futures=True)

    def _ticket(self, job: Job) -> Ticket:
        run, params = self._options.run_id, encoded(job.params).decode()
        return Ticket(run, job.key, job.kind, job.needs, self._store.url, self._options.time_limit, params)

    def _finish(self, report: Report) -> None:
        self._busy -= 1
        # What this machine lacks, no other worker will bring.
        self._reports.append(report._replace(verdict="bad input") if report.verdict == "unfit" else report)

    def _plan(self) -> None:
        while (task := self._planning.get()) and not self._closed:
            self._relay(*task)

    def _relay(self, work: Callable[[], T], then: Callable[[T], None]) -> None:
        try:
            value = work()
            self._inbox.put(lambda: then(value))
        except BaseException as error:

            def fail(error: BaseException = error) -> None:
                raise error

            self._inbox.put(fail)
