"""A plan is a generator that yields jobs in waves, and returns what it was after."""

from collections.abc import Generator, Sequence
from typing import NamedTuple, TypeVar

from speechgrid_shared.jobs import Job

T = TypeVar("T")


class Failure(NamedTuple):
    key: str
    stage: str
    label: str
    message: str
    bad_input: bool
    log: str


# A plan is resumed when each job of its wave has ended either way. `failures = yield wave` gives the
# failures among those jobs and their inputs.
Plan = Generator[Sequence[Job], Sequence[Failure], T]


class Unfinished(Exception):
    """A plan cannot go on, because a job whose result it needs has failed."""
