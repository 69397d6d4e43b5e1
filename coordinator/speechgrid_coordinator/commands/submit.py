"""`coordinator submit`."""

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
) -> None:
    """Run an experiment file, and write its tables, figures and report.

    Finished jobs are kept in the store, so submitting again resumes.
    """
    from speechgrid_coordinator.experiment_file import load

    checked = load(file, only or ())

    from speechgrid_coordinator import grid
    from speechgrid_coordinator.report import publish
    from speechgrid_coordinator.submit import check_writable, plan, run
    from speechgrid_shared.store import Store

    check_writable(out, checked.experiments)
    opened = Store(store)
    plans = plan(checked, opened)
    options = grid.Options(title=file.name, broker=broker, workers=workers, fail_fast=fail_fast)
    if dry_run:
        print(grid.dry_run(plans, opened))
    elif detach:
        arguments = ["submit", f"--out={out}", f"--store={opened.url}"]
        arguments += [f"--only={name}" for name in only or ()]
        arguments += [f"--workers={workers}"] if workers else []
        arguments += ["--fail-fast"] if fail_fast else []
        grid.detach([*arguments, "--", str(file)], options, opened, out / f"{options.run_id}.log")
    else:
        record, finished = run(checked, plans, opened, options)
        publish(record, opened, out)
        if finished.failed or any(experiment.outcome is None for experiment in record.experiments):
            raise Exit(1)
