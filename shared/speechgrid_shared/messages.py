"""What passes between the scheduler and whoever runs a job. Both are plain JSON, and name no code."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from speechgrid_shared.jobs import Needs
from speechgrid_shared.results import Tallies

# In characters. However they are escaped, these keep every message under 64 kB.
PARAMS_LIMIT, MESSAGE_LIMIT, LOG_LIMIT = 20_000, 2000, 8000


class Ticket(NamedTuple):
    """One attempt at one job."""

    run: str
    key: str
    kind: str
    needs: Needs
    store: str
    time_limit: float | None
    params: str  # as JSON
    params_key: str = ""  # where they are in the store, if they are too long for a message


Verdict = Literal[
    "done",
    "failed",  # the handler raised an error, and would again
    "bad input",  # the handler raised InputError
    "crashed",  # its process or worker vanished; tried again up to a cap
    "damaged",  # the result whose key is the message could not be read
    "unfit",  # this worker lacks the job's audio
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
    tallies: Tallies = {}  # noqa: RUF012
    worker: str = ""
