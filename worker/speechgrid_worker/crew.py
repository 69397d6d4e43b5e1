"""A Celery worker's slots, and the jobs that they are running."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from speechgrid_shared.kinds import KINDS
from speechgrid_shared.messages import Report, Ticket
from speechgrid_shared.slots import Nursery, Slot


@dataclass(eq=False)
class Running:
    run: str
    key: str
    began: float
    dropped: str = ""  # why, once it has been


class Crew:
    def __init__(self) -> None:
        # All handlers are imported now, so that an upgrade under a live worker cannot mix two versions.
        self._nursery = Nursery(KINDS)
        self._nursery.wait_until_ready()
        self._lock = threading.Lock()
        self._idle: list[Slot] = []
        self._busy: dict[Slot, Running] = {}

    def attempt(self, run: str, ticket: Ticket) -> Report:
        """Blocks the calling thread until the job has ended."""
        try:
            slot = self._free_slot()
        except OSError as error:
            return Report(ticket.key, "unfit", f"it cannot start a process: {error}")
        self._busy[slot] = job = Running(run, ticket.key, time.monotonic())
        slot.start(ticket)
        report = slot.finish()
        del self._busy[slot]
        if not slot.closed:
            self._idle.append(slot)
        if job.dropped and report.verdict == "crashed":
            return Report(ticket.key, "returned", job.dropped)
        return report

    def running(self) -> list[Running]:
        return list(self._busy.values())

    def drop(self, which: Callable[[Running], bool], why: str) -> None:
        for slot, job in self._busy.copy().items():
            if which(job):
                job.dropped = why
                slot.abort()

    def close(self) -> None:
        self._nursery.close()

    def _free_slot(self) -> Slot:
        with self._lock:
            if slot := Slot.first_alive(self._idle):
                return slot
            if not self._nursery.is_alive():
                self._nursery.close()
                self._nursery = Nursery(KINDS)
            return Slot(self._nursery)
