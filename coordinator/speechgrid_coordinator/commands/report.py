"""coordinator report"""

from typing import Annotated

from typer import Argument, Exit

from speechgrid_coordinator.commands import DEFAULT_OUT, DEFAULT_STORE, OutOption, StoreOption


def report(
    run: Annotated[str | None, Argument(help="The run's id. By default the latest to finish.")] = None,
    out: OutOption = DEFAULT_OUT,
    store: StoreOption = DEFAULT_STORE,
) -> None:
    """Make a run's tables, figures and HTML report again, from the store."""
    from speechgrid_coordinator.report import publish
    from speechgrid_coordinator.report.record import recorded_run
    from speechgrid_shared.store import Store

    results = Store(store)
    found = publish(recorded_run(results, run), results, out)
    if not all(findings.complete for findings in found.values()):
        raise Exit(1)
