"""`python -m benchmarks.tracing FILE submit ...` runs the coordinator, and lists its jobs in FILE."""

import atexit
import ctypes
import json
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from msgspec import to_builtins


class Traced(NamedTuple):
    key: str
    kind: str
    stage: str
    label: str
    inputs: list[str]
    seconds: float  # of CPU, from taking the ticket to storing the result
    megabytes: float  # the peak of the job's process so far
    message: int  # bytes of its ticket or its report, whichever is longer


def read_trace(file: Path) -> dict[str, Traced]:
    return {job.key: job for job in (Traced(*json.loads(line)) for line in file.read_text().splitlines())}


@contextmanager
def repeatable_keys() -> Iterator[None]:
    """The jobs that read a corpus have new keys in each run, and a replay must find the old ones."""
    with patch("speechgrid_coordinator.cuts.scanning.new_nonce", lambda: "traced"):
        yield


def cpu_seconds(pid: int) -> float:
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)


def peak_megabytes(pid: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1000


@contextmanager
def tracing(file: Path) -> Iterator[None]:
    from speechgrid_coordinator.grid.executor import Executor
    from speechgrid_shared.pool import _Slot

    start, attempt, started = Executor.start, _Slot.attempt, {}

    def traced_start(executor: Executor, job: Any, name: str) -> None:
        started[job.key] = job
        start(executor, job, name)

    def traced_attempt(slot: Any, ticket: Any, dropped: Any) -> Any:
        before = cpu_seconds(slot._process.pid) if slot._process else 0.0
        report, job, pid = attempt(slot, ticket, dropped), started.pop(ticket.key), slot._process.pid
        about = job.key, job.kind, job.stage, job.label, [source.key for source in job.inputs]
        size = max(len(json.dumps(to_builtins(each))) for each in (ticket, report))
        lines.write(json.dumps(Traced(*about, cpu_seconds(pid) - before, peak_megabytes(pid), size)) + "\n")
        return report

    with (
        file.open("w", buffering=1) as lines,
        patch.object(Executor, "start", traced_start),
        patch.object(_Slot, "attempt", traced_attempt),
        repeatable_keys(),
    ):
        yield


if __name__ == "__main__":
    from speechgrid_coordinator.cli import main

    atexit.register(lambda: print(f"The coordinator's peak: {peak_megabytes(os.getpid())} MB."))
    with tracing(Path(sys.argv.pop(1))):
        main()
