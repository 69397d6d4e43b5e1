"""The executor that needs no server: a pool of processes on this machine."""

import selectors
import time

from speechgrid_coordinator.grid.executor import TICK, name_of
from speechgrid_coordinator.grid.status import WorkerView
from speechgrid_shared.errors import InputError
from speechgrid_shared.jobs import Job
from speechgrid_shared.messages import Report, Ticket
from speechgrid_shared.slots import Nursery, Slot

STORE_PAUSE = 5  # seconds without new jobs once a result could not be stored


class LocalPool:
    def __init__(self, store_url: str, size: int):
        self._store_url, self._size = store_url, size
        self._kinds: set[str] = set()
        self._nursery: Nursery | None = None
        self._idle: list[Slot] = []
        self._busy: dict[Slot, tuple[Job, float]] = {}
        self._unstarted: list[Report] = []
        self._selector = selectors.DefaultSelector()
        self._paused_until = 0.0
        self.waiting = ""

    def prepare(self, kinds: set[str]) -> None:
        self._kinds |= kinds
        if self._nursery is None:
            self._nursery = Nursery(sorted(self._kinds))
            self._selector.register(self._nursery.channel, selectors.EVENT_READ)
            self.waiting = "starting the workers"

    def has_room(self) -> bool:
        ready = self._nursery is not None and self._nursery.ready and time.monotonic() >= self._paused_until
        return ready and len(self._busy) < self._size

    def start(self, job: Job) -> None:
        assert self._nursery
        try:
            slot = Slot.first_alive(self._idle) or Slot(self._nursery)
        except OSError as error:
            self._unstarted.append(Report(job.key, "crashed", f"no process could be started: {error}"))
            self._replace_nursery()
            return
        self._busy[slot] = job, time.monotonic()
        self._selector.register(slot.channel, selectors.EVENT_READ, slot)
        slot.start(Ticket.of(job, self._store_url))

    def collect(self) -> list[Report]:
        reports, self._unstarted = self._unstarted, []
        for selected, _ in self._selector.select(0 if reports else TICK):
            self._selector.unregister(selected.fileobj)
            if selected.data:
                reports.append(self._finish(selected.data))
            else:
                self._greet()
        return reports

    def workers(self) -> list[WorkerView]:
        if self._nursery is None:
            return []
        now = time.monotonic()
        jobs = [(name_of(job), now - began) for job, began in list(self._busy.values())]
        return [WorkerView("local", self._size, jobs)]

    def running(self) -> list[Job]:
        return [job for job, _ in list(self._busy.values())]

    def close(self) -> None:
        if self._nursery:
            self._nursery.close()
        for slot in [*self._idle, *self._busy]:
            slot.close()
        self._busy.clear()
        self._selector.close()

    def _finish(self, slot: Slot) -> Report:
        del self._busy[slot]
        report = slot.finish()
        if not slot.closed:
            self._idle.append(slot)
        if report.verdict == "no store":
            self._paused_until = time.monotonic() + STORE_PAUSE
        # What this machine lacks, no other worker will bring.
        return report._replace(verdict="bad input") if report.verdict == "unfit" else report

    def _greet(self) -> None:
        assert self._nursery
        try:
            self._nursery.wait_until_ready()
        except OSError:
            raise InputError("the pool of workers died as it started; submit again") from None
        self.waiting = ""

    def _replace_nursery(self) -> None:
        assert self._nursery
        self._nursery.close()
        self._nursery = None
        self.prepare(set())
