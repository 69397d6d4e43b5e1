"""Leave a run to a coordinator that outlives the terminal."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from speechgrid_coordinator.grid.board import Board, BrokerBoard
from speechgrid_coordinator.grid.options import RUN_VARIABLE, Options
from speechgrid_shared.errors import InputError
from speechgrid_shared.store import Store


def detach(arguments: Sequence[str], options: Options, store: Store, log_file: Path) -> None:
    """Start `coordinator *arguments` in a session of its own, and return once it can be watched."""
    environment = os.environ | {RUN_VARIABLE: options.run_id}
    board = BrokerBoard(options.broker) if options.broker else Board(store)
    if options.broker:
        board.runs()  # a wrong address or password is better heard of now
        environment["SPEECHGRID_BROKER"] = options.broker  # not an argument, which other users could see
    log_file.parent.mkdir(parents=True, exist_ok=True)
    with log_file.open("wb") as log:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "speechgrid_coordinator", *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=environment,
            start_new_session=True,
        )
    while process.poll() is None and not board.status(options.run_id):
        time.sleep(0.1)
    if not board.status(options.run_id):
        raise InputError(f"the run ended at once:\n{log_file.read_text().strip()}")
    print(f"Run {options.run_id} goes on in the background (process {process.pid}), and prints to {log_file}")
    print(f"To follow it: coordinator watch {options.run_id} --store {shlex.quote(store.url)}")
