"""How soon the command answers."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measure import best_time, coordinator, run, show

EXPERIMENTS = Path(__file__).parent.parent / "experiments.yaml"


def first_line_of_submit() -> float:
    command = [Path(sys.executable).with_name("coordinator"), "submit", EXPERIMENTS, "--dry-run"]
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as child:
            child.stdout.readline()
            seconds = time.perf_counter() - began
            child.stdout.read()
    return seconds


def main() -> None:
    imports = best_time(lambda: run(sys.executable, "-c", "import pandas, numba"), repeats=10)
    helping = best_time(lambda: coordinator("--help"), repeats=10)
    show("coordinator --help / importing pandas and Numba", helping / imports, most=0.5)
    show("seconds until submit shows progress", min(first_line_of_submit() for _ in range(3)), most=1)
