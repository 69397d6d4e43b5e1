"""Free the store of results that no kept run uses."""

from typing import Annotated

import typer

from speechgrid_coordinator.commands import DEFAULT_STORE, StoreOption
from speechgrid_shared.errors import InputError


def gc(
    store: StoreOption = DEFAULT_STORE,
    keep: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Forget all but your latest N runs.")
    ] = None,
    forget: Annotated[
        list[str] | None, typer.Option(metavar="RUN", help="Forget this run. May be given again.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would be removed.")] = False,
) -> None:
    """Remove the results that no kept run uses.

    Every run is kept unless --keep or --forget says otherwise, and a running one always is.
    """
    from speechgrid_coordinator.grid.board import Board
    from speechgrid_coordinator.grid.garbage import garbage
    from speechgrid_shared.store import Store

    opened = Store(store)
    board = Board(opened)
    named = [board.find(run) for run in forget or ()]
    for status in named:
        if status.is_alive:
            raise InputError(f"run {status.run} is running; cancel it first")
    mine = [status for status in board.statuses() if status.is_mine and not status.is_alive]
    forgotten = {status.run for status in named + (mine[::-1][keep:] if keep is not None else [])}
    entries = garbage(opened, forgotten)
    if not dry_run:
        opened.files.each(opened.files.remove, [entry.name for entry in entries])
    megabytes = sum(entry.size for entry in entries) / 1e6
    verb = "Would remove" if dry_run else "Removed"
    print(f"{verb} {len(entries)} files, {megabytes:.1f} MB, and {len(forgotten)} runs.")
