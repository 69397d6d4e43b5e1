"""Writing and reading the result of a `Bundle`."""

from speechgrid_shared.jobs import Input
from speechgrid_shared.kinds.corpora import Bundle
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store


def bundle(job: Bundle, store: Store) -> Result:
    return Result(summary={"groups": [[member.key for member in group] for group in job.groups]})


def groups_in(bundled: Input, store: Store) -> list[list[Input]]:
    return [[Input(key) for key in group] for group in store.summary(bundled.key)["groups"]]


def members_of(bundled: Input, store: Store) -> list[Input]:
    return [member for group in groups_in(bundled, store) for member in group]
