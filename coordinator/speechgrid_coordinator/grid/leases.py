"""One rule covers dead workers, lost messages and a wiped Redis.

An attempt holds its lease while it is seen: in its queue, or on a worker's list of running jobs.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from speechgrid_shared.jobs import Job
from speechgrid_shared.messages import Report


@dataclass(slots=True)
class Attempt:
    job: Job
    number: int
    seen: float
    worker: str = ""  # the last that was seen running it
    excused: bool = False  # Redis failed meanwhile, so its loss says nothing about the job


class Leases:
    """Those of one queue."""

    def __init__(self, seconds: float):
        self._seconds = seconds
        self.attempts: dict[str, Attempt] = {}  # by job key
        self.cost = 0.0  # of them all
        self._queued: deque[Attempt] = deque()

    def grant(self, job: Job, number: int, now: float) -> None:
        self.release(job.key)
        self.attempts[job.key] = attempt = Attempt(job, number, now)
        self._queued.append(attempt)
        self.cost += job.cost

    def release(self, key: str) -> None:
        if attempt := self.attempts.pop(key, None):
            self.cost -= attempt.job.cost

    def see_queue(self, length: int, now: float) -> None:
        """The queue is first in, first out, so its length tells which attempts are in it."""
        while len(self._queued) > length:
            self._queued.popleft()
        for attempt in self._queued:
            attempt.seen = now

    def see_running(self, key: str, worker: str, when: float) -> None:
        if attempt := self.attempts.get(key):
            attempt.seen, attempt.worker = max(attempt.seen, when), worker

    def excuse(self, now: float) -> None:
        """Workers get a whole lease to show themselves again."""
        for attempt in self.attempts.values():
            attempt.seen, attempt.excused = now, True

    def lapse(self, now: float) -> Iterator[Report]:
        for key, attempt in list(self.attempts.items()):
            if now - attempt.seen > self._seconds:
                self.release(key)
                message = "its worker fell silent" if attempt.worker else "its message was lost"
                yield Report(
                    key, "returned" if attempt.excused else "crashed", message, worker=attempt.worker
                )
