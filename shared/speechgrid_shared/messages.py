"""What passes between the scheduler and whoever runs a job. Both are plain JSON, and name no code."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from speechgrid_shared.jobs import Job, encoded


class Ticket(NamedTuple):
    """One attempt at one job."""

    key: str
    kind: str
    version: int
    params: str  # as JSON
    store: str

    @classmethod
    def of(cls, job: Job, store: str) -> "Ticket":
        return cls(job.key, job.kind, job.params.version, encoded(job.params).decode(), store)


Verdict = Literal[
    "done",
    "failed",  # the handler raised an error, and would again
    "bad input",  # the handler raised InputError
    "crashed",  # its process or worker vanished; tried again up to a cap
    "damaged",  # the input whose key is the message must be computed again
    "unfit",  # this worker lacks the job's audio, plugin or version
    "no store",  # the store is full or out of reach
    "returned",  # handed back through no fault of the job
]


class Report(NamedTuple):
    """How an attempt ended."""

    key: str
    verdict: Verdict
    message: str = ""
    log: str = ""  # the traceback, and whatever the job printed
    seconds: float = 0.0
    headline: Mapping[str, float] = {}
    worker: str = ""
