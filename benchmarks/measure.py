"""What every benchmark needs: the real speech, a clock, and one way to print a figure."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Skipped(Exception):
    """The benchmark needs something that is not here."""


class Usage(NamedTuple):
    wall: float
    cpu: float
    output: str


def folder_from(variable: str) -> Path:
    if variable not in os.environ:
        raise Skipped(f"{variable} is not set")
    return Path(os.environ[variable]).resolve()


def speech_data() -> Path:
    return folder_from("SPEECHGRID_DATA")


def best_time(work: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def run(*command: str | Path) -> Usage:
    """Run a command to its end. CPU time counts every descendant that was waited for."""
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    wall, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    return Usage(wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output)


def coordinator(*arguments: str | Path) -> Usage:
    return run(Path(sys.executable).with_name("coordinator"), *arguments)


def show(what: str, value: float, *, least: float | None = None, most: float | None = None) -> None:
    """Print a figure, and beside it its target if it has one."""
    target = ""
    if least is not None:
        target = f"at least {least:g}: {'met' if value >= least else 'MISSED'}"
    elif most is not None:
        target = f"at most {most:g}: {'met' if value <= most else 'MISSED'}"
    print(f"  {what:<68}{value:>9.4g}  {target}", flush=True)
