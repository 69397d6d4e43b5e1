"""coordinator report"""

from typing import Annotated

from typer import Argument, Exit, Option

from speechgrid_coordinator.commands import DEFAULT_OUT, DEFAULT_STORE, OutOption, StoreOption

DaskOption = Annotated[
    str | None,
    Option(
        "--dask",
        metavar="ADDRESS",
        help="A Dask scheduler whose workers aggregate the scores. Without it, this process does.",
    ),
]


def report(
    run: Annotated[str | None, Argument(help="The run's id. By default the latest to finish.")] = None,
    out: OutOption = DEFAULT_OUT,
    store: StoreOption = DEFAULT_STORE,
    dask: DaskOption = None,
) -> None:
    """Make a run's tables, figures and HTML report again, from the store."""
    from speechgrid_coordinator.report import publish
    from speechgrid_coordinator.report.record import recorded_run
    from speechgrid_shared.store import Store

    results = Store(store)
    found = publish(recorded_run(results, run), results, out, dask=dask)
    if not all(findings.complete for findings in found.values()):
        raise Exit(1)
