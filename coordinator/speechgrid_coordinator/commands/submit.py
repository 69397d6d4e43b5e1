"""`coordinator submit`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from speechgrid_coordinator.commands import (
    DEFAULT_OUT,
    DEFAULT_STORE,
    BrokerOption,
    OutOption,
    StoreOption,
    WorkersOption,
)
from speechgrid_coordinator.commands.report import DaskOption


def submit(
    file: Annotated[Path, Argument(metavar="FILE", help="The experiment file.")],
    out: OutOption = DEFAULT_OUT,
    store: StoreOption = DEFAULT_STORE,
    broker: BrokerOption = None,
    workers: WorkersOption = None,
    only: Annotated[
        list[str] | None, Option(metavar="EXPERIMENT", help="Run only this experiment. May be repeated.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Count the jobs, cached and to do, and stop.")] = False,
    detach: Annotated[
        bool, Option("--detach", help="Check the input, then go on in the background.")
    ] = False,
    fail_fast: Annotated[bool, Option("--fail-fast", help="Stop at the first job that fails.")] = False,
    time_limit: Annotated[
        float | None,
        Option(min=1, metavar="SECONDS", help="Fail a job that runs longer. By default there is no limit."),
    ] = None,
    dask: DaskOption = None,
) -> None:
    """Run an experiment file, and write its tables, figures and report.

    Finished jobs are kept in the store, so submitting again resumes.
    """
    if not (broker or dry_run or detach):
        from speechgrid_shared.pool import start_fork_server

        start_fork_server()

    from speechgrid_coordinator.experiment_file import load

    checked = load(file, only or ())

    for name, corpus in checked.corpora.items():
        print(f"Reading corpus {name} from {corpus.path}", file=sys.stderr, flush=True)

    from speechgrid_coordinator import grid
    from speechgrid_coordinator.report import publish
    from speechgrid_coordinator.submit import check_writable, plans, run
    from speechgrid_shared.store import Store

    check_writable(out, checked.experiments)
    opened = Store(store)
    options = grid.Options(
        title=file.name, broker=broker, workers=workers, fail_fast=fail_fast, time_limit=time_limit
    )
    if dry_run:
        print(grid.dry_run(plans(checked, opened), opened, options))
    elif detach:
        grid.dry_run(plans(checked, opened), opened, options)  # for what it refuses
        given = {"out": out, "store": opened.url, "workers": workers, "time-limit": time_limit, "dask": dask}
        arguments = ["submit", *(f"--{name}={value}" for name, value in given.items() if value)]
        arguments += [f"--only={name}" for name in only or ()]
        arguments += ["--fail-fast"] if fail_fast else []
        grid.detach([*arguments, "--", str(file)], options, opened, out / f"{options.run_id}.log")
    else:
        record, finished = run(checked, opened, options)
        found = publish(record, opened, out, dask=dask)
        print(f"The store {opened.url} holds {opened.size() / 1e6:,.1f} MB.")
        if finished.failed or not all(findings.complete for findings in found.values()):
            raise Exit(1)
