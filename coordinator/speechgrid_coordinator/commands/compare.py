"""coordinator compare"""

from typing import Annotated

from typer import Argument, Exit

from speechgrid_coordinator.commands import DEFAULT_OUT, DEFAULT_STORE, OutOption, StoreOption


def compare(
    first: Annotated[str | None, Argument(help="A run's id. By default the last but one.")] = None,
    second: Annotated[str | None, Argument(help="Another run's id. By default the latest.")] = None,
    out: OutOption = DEFAULT_OUT,
    store: StoreOption = DEFAULT_STORE,
) -> None:
    """Set two runs side by side, with paired tests."""
    from rich.console import Console

    from speechgrid_coordinator.report.comparing import publish_comparison
    from speechgrid_coordinator.report.record import recorded_run
    from speechgrid_shared.store import Store

    results = Store(store)
    runs = recorded_run(results, first, age=1), recorded_run(results, second)
    if not publish_comparison(*runs, results, out, Console()):
        raise Exit(1)
