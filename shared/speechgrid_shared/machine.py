"""What a machine offers to jobs."""

import os
import sys
from contextlib import suppress
from importlib.metadata import PackageNotFoundError
from pathlib import Path
from typing import NamedTuple

import psutil

from speechgrid_shared.jobs import Needs, release_of


class Machine(NamedTuple):
    slots: int
    memory: float  # gigabytes
    gpu: bool

    def __str__(self) -> str:
        return f"{self.slots} slots, {self.memory:.3g} GB and {'a' if self.gpu else 'no'} GPU"

    @staticmethod
    def detect(slots: int | None = None, memory: float | None = None, gpu: bool | None = None) -> "Machine":
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        if gpu is None:
            hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
            gpu = not hidden and any(Path("/dev").glob("nvidia[0-9]*"))
        return Machine(slots or cores, memory or max(_usable_memory(), Needs().memory), gpu)

    def lacks(self, needs: Needs) -> str:
        """Empty if it lacks nothing."""
        if needs.gpu and not self.gpu:
            return "has no GPU"
        if needs.memory > self.memory:
            return f"has {self.memory:.3g} GB of memory, and the job needs {needs.memory:.3g}"
        for name, release in needs.packages:
            try:
                if release_of(name) != release:
                    return f"has {name} {release_of(name)}, and the job needs {release}"
            except PackageNotFoundError:
                return f"does not have {name} {release}"
        return ""


def _usable_memory() -> float:
    """A container or a Slurm job may use only what its control group allows."""
    limits, root = [psutil.virtual_memory().total], Path("/sys/fs/cgroup")
    with suppress(OSError):
        group = Path(Path("/proc/self/cgroup").read_text().rpartition(":/")[2].strip())
        files = [root / folder / "memory.max" for folder in (group, *group.parents)]
        for file in (*files, root / "memory" / "memory.limit_in_bytes"):
            with suppress(OSError, ValueError):
                limits.append(int(file.read_text()))
    return min(limits) / 1e9
