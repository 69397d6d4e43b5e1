"""Starting a run, and opening an earlier one."""

import os
import warnings
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from rich.console import Console

from speechgrid.results import Results
from speechgrid_coordinator import experiment_file, submit
from speechgrid_coordinator.commands import BROKER_VARIABLE, DEFAULT_OUT, DEFAULT_STORE, STORE_VARIABLE
from speechgrid_coordinator.grid import Options
from speechgrid_coordinator.models.stored import Source
from speechgrid_coordinator.report import publish
from speechgrid_coordinator.report.page import REPORT
from speechgrid_coordinator.report.record import RunRecord, recorded_run
from speechgrid_shared.errors import InputError, none_of
from speechgrid_shared.store import Store

Location = str | os.PathLike[str]


class Run(Mapping[str, Results]):
    """Each experiment's results, by its name."""

    def __init__(self, record: RunRecord, store: Store):
        self.id = record.id
        self._record, self._store = record, store
        self._results = {each.name: Results(Source(record, each, store)) for each in record.experiments}

    def save(self, out: Location = DEFAULT_OUT) -> Path:
        """Write the tables, figures and report as `coordinator submit` does, and return the report's path."""
        publish(self._record, self._store, Path(out), Console(quiet=True))
        return Path(out, REPORT)

    def __getitem__(self, name: str) -> Results:
        if name not in self._results:
            raise KeyError(none_of(str(name), self._results, "experiment"))
        return self._results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def _repr_html_(self) -> str:
        return "".join(results._repr_html_() for results in self.values())

    def __repr__(self) -> str:
        return f"<Run {self.id}: {', '.join(self)}>"


def run(
    source: experiment_file.Source,
    *,
    only: str | Collection[str] = (),
    store: Location | None = None,
    broker: str | None = None,
    workers: int | None = None,
    fail_fast: bool = False,
    time_limit: float | None = None,
    progress: bool = True,
) -> Run:
    """Run an experiment file, or a dict of the same shape, like `coordinator submit`.

    Bad input raises InputError. A failed job gives a warning, and leaves its cells empty.
    """
    if workers is not None and workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}")
    file = experiment_file.load(source, [only] if isinstance(only, str) else only)
    opened = _open(store)
    options = Options(
        title=file.document.file.name if file.document.file else "Python",
        broker=broker or os.environ.get(BROKER_VARIABLE),
        workers=workers,
        fail_fast=fail_fast,
        time_limit=time_limit,
        progress=progress,
    )
    record, finished = submit.run(file, opened, options)
    for failure in finished.failures:
        warnings.warn(f"{failure.stage} failed for {failure.label}: {failure.message}", stacklevel=2)
    return Run(record, opened)


def open_run(run_id: str | None = None, *, store: Location | None = None) -> Run:
    """A finished run, by default the latest, whether the command or `run` made it."""
    opened = _open(store)
    return Run(recorded_run(opened, run_id), opened)


def _open(store: Location | None) -> Store:
    return Store(os.fspath(store or os.environ.get(STORE_VARIABLE) or DEFAULT_STORE))
