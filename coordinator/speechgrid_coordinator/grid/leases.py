"""One rule covers dead workers, lost messages and a wiped Redis.

An attempt holds its lease while it is seen: in its queue, or on a worker's list of running jobs.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from speechgrid_shared.jobs import Job
from speechgrid_shared.messages import Report


@dataclass
class Queue:
    name: str
    slots: int = 0  # of the workers that serve it
    out: int = 0  # jobs that are on their way, waiting or running
    cost: float = 0.0  # of those that hold a lease
    waiting: deque["Attempt"] = field(default_factory=deque)

    def see_length(self, length: int, now: float) -> None:
        """It is first in, first out, so its length tells which attempts are in it."""
        while len(self.waiting) > length:
            self.waiting.popleft()
        for attempt in self.waiting:
            attempt.seen = now


@dataclass(slots=True)
class Attempt:
    job: Job
    queue: Queue
    number: int
    seen: float
    worker: str = ""  # the last that was seen running it
    excused: bool = False  # Redis failed meanwhile, so its loss says nothing about the job


class Leases:
    def __init__(self, seconds: float):
        self._seconds, self._granted = seconds, 0
        self.attempts: dict[str, Attempt] = {}  # by job key

    def grant(self, job: Job, queue: Queue, now: float) -> Attempt:
        self.release(job.key)
        self._granted += 1
        self.attempts[job.key] = attempt = Attempt(job, queue, self._granted, now)
        queue.waiting.append(attempt)
        queue.out, queue.cost = queue.out + 1, queue.cost + job.cost
        return attempt

    def release(self, key: str) -> None:
        if attempt := self.attempts.pop(key, None):
            attempt.queue.out -= 1
            attempt.queue.cost -= attempt.job.cost

    def see_running(self, key: str, worker: str, when: float) -> None:
        if attempt := self.attempts.get(key):
            attempt.seen, attempt.worker = max(attempt.seen, when), worker

    def excuse(self, now: float) -> None:
        """Workers get a whole lease to show themselves again."""
        for attempt in self.attempts.values():
            attempt.seen, attempt.excused = now, True

    def lapse(self, now: float) -> Iterator[Report]:
        for key, lost in list(self.attempts.items()):
            if now - lost.seen > self._seconds:
                self.release(key)
                message = "its worker fell silent" if lost.worker else "its message was lost"
                yield Report(key, "returned" if lost.excused else "crashed", message, worker=lost.worker)
