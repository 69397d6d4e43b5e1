"""Look at runs and workers, and stop a run, from any machine that reaches the broker or the store."""

import json
import time
from typing import TYPE_CHECKING, Annotated

import typer

from speechgrid_coordinator.commands import DEFAULT_STORE, BrokerOption, StoreOption
from speechgrid_shared.errors import InputError

if TYPE_CHECKING:
    from speechgrid_coordinator.grid.board import Board

RunArgument = Annotated[
    str | None, typer.Argument(help="A run's name, or the end of it. By default your latest run.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]


def watch(run: RunArgument = None, store: StoreOption = DEFAULT_STORE, broker: BrokerOption = None) -> None:
    """Follow a run until it ends. Ctrl-C leaves it running."""
    from speechgrid_coordinator.grid.watching import follow

    board = _board(store, broker)
    if follow(board, board.find(run)).state != "done":
        raise typer.Exit(1)


def status(
    run: Annotated[str | None, typer.Argument(help="A run's name, or the end of it. By default all.")] = None,
    store: StoreOption = DEFAULT_STORE,
    broker: BrokerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say how far runs have come, and why they wait."""
    from speechgrid_coordinator.grid.watching import describe

    board = _board(store, broker)
    statuses = [board.find(run)] if run else board.statuses()
    if as_json:
        print(json.dumps(statuses, indent=2, default=vars))
    else:
        lines = [describe(s, in_detail=bool(run) or s.state == "running") for s in statuses]
        print("\n".join(lines) or f"There are no runs in {board.place}.")


def workers(
    store: StoreOption = DEFAULT_STORE, broker: BrokerOption = None, as_json: JsonOption = False
) -> None:
    """List the workers, with what they are doing."""
    from speechgrid_coordinator.grid.watching import describe_worker, listening

    if broker:
        views = listening(broker)
    else:
        running = [status for status in _board(store, None).statuses() if status.state == "running"]
        views = [view for status in running for view in status.workers]
    if as_json:
        print(json.dumps(views, indent=2, default=vars))
    else:
        print("\n".join(map(describe_worker, views)) or "There are no workers.")


def logs(
    run: RunArgument = None,
    store: StoreOption = DEFAULT_STORE,
    broker: BrokerOption = None,
    failures: Annotated[bool, typer.Option("--failures", help="Only the jobs that failed.")] = False,
) -> None:
    """Print a run's failures, retries and results, with tracebacks."""
    from speechgrid_coordinator.grid.display import in_full, last_line
    from speechgrid_coordinator.grid.status import printable

    board = _board(store, broker)
    found = board.find(run)
    for event in board.log(found.run):
        if event.level == "failure" or not failures:
            print(time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(event.time)), printable(in_full(event)))
    print(last_line(found))


def cancel(
    run: Annotated[
        str | None, typer.Argument(help="A run's name, or the end of it. By default your one running run.")
    ] = None,
    store: StoreOption = DEFAULT_STORE,
    broker: BrokerOption = None,
    force: Annotated[bool, typer.Option("--force", help="Even if someone else submitted it.")] = False,
) -> None:
    """Stop a run. What is finished is kept."""
    from speechgrid_coordinator.grid.status import whoami

    board = _board(store, broker)
    candidates = [board.find(run)] if run else [s for s in board.statuses() if s.is_mine]
    # A lost run may only be stopped or cut off, and finds the request when it comes back.
    running = [s for s in candidates if s.state == "running" or (run and s.state == "lost")]
    if not running:
        raise InputError(f"run {run} is not running" if run else f"no run of {whoami()} is running")
    if len(running) > 1:
        raise InputError(f"name the run to cancel: {', '.join(status.run for status in running)}")
    (target,) = running
    if target.owner.partition("@")[0] != whoami().partition("@")[0] and not force:
        raise InputError(f"run {target.run} belongs to {target.owner}; add --force to cancel it all the same")
    board.post(target.run, "cancel", whoami())
    print(f"Run {target.run} will stop within seconds.")


def _board(store: str, broker: str | None) -> "Board":
    from speechgrid_coordinator.grid.board import Board, BrokerBoard
    from speechgrid_shared.store import Store

    return BrokerBoard(broker) if broker else Board(Store(store))
