"""How a run is carried out. None of it changes a result."""

import os
import time
from dataclasses import dataclass, field

RUN_VARIABLE = "SPEECHGRID_RUN"  # how a detached run learns the name that was announced for it


def _new_run_id() -> str:
    return os.environ.pop(RUN_VARIABLE, "") or f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"


@dataclass(frozen=True)
class Options:
    run_id: str = field(default_factory=_new_run_id)
    title: str = ""
    broker: str | None = field(default=None, repr=False)
    workers: int | None = None  # of the local pool; by default, one a core
    fail_fast: bool = False
    time_limit: float | None = None  # seconds after which a job is stopped, and fails
    progress: bool = True
    # Seconds of silence after which a job is given to another worker.
    lease: float = field(default_factory=lambda: float(os.environ.get("SPEECHGRID_LEASE", 15)))
