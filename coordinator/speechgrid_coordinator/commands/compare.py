"""coordinator compare"""

from typing import Annotated

from typer import Argument, Exit

from speechgrid_coordinator.commands import DEFAULT_OUT, DEFAULT_STORE, OutOption, StoreOption
from speechgrid_coordinator.commands.report import DaskOption


def compare(
    first: Annotated[
        str | None,
        Argument(
            help="A run, an experiment of the latest run, or RUN/EXPERIMENT. By default the last run but one."
        ),
    ] = None,
    second: Annotated[str | None, Argument(help="Another of those. By default the latest run.")] = None,
    out: OutOption = DEFAULT_OUT,
    store: StoreOption = DEFAULT_STORE,
    dask: DaskOption = None,
) -> None:
    """Set two runs or two experiments side by side, with paired tests."""
    from rich.console import Console

    from speechgrid_coordinator.report.comparing import publish_comparison, to_compare
    from speechgrid_coordinator.statistics.scores import on_cluster
    from speechgrid_shared.store import Store

    results = Store(store)
    runs = to_compare(first, second, results)
    with on_cluster(dask, results):
        complete = publish_comparison(*runs, results, out, Console())
    if not complete:
        raise Exit(1)
