"""Which runs this worker can serve, and what it says to the others."""

import logging
import math
import os
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from speechgrid_shared.broker import versions
from speechgrid_shared.errors import InputError
from speechgrid_shared.store import Store, run_file

log = logging.getLogger("worker")

STORE_PAUSE = 2  # seconds until a store that failed is checked again
UNFIT_PAUSE = 30  # and until a run is tried again after its audio or plugin was lacking


@dataclass
class _Standing:
    refusal: str | None = None  # empty if the run is served; None until it has been checked
    check_at: float = 0.0


class Admission:
    def __init__(self) -> None:
        self._runs: dict[str, _Standing] = {}

    def answers(self) -> dict[str, str]:
        """For each run that has been checked, why it is refused; nothing if it is served."""
        return {run: s.refusal for run, s in self._runs.items() if s.refusal is not None}

    def consider(self, announcements: Mapping[str, Mapping[str, Any]]) -> None:
        self._runs = {run: self._runs.get(run) or _Standing() for run in announcements}
        for run, standing in self._runs.items():
            if standing.check_at <= time.monotonic():
                standing.check_at = math.inf
                # A store that hangs must hold up neither the heartbeat nor other runs.
                threading.Thread(target=self._check, args=(run, announcements[run]), daemon=True).start()

    def refuse(self, run: str, reason: str, pause: float) -> None:
        self._answer(run, reason, time.monotonic() + pause)

    def _check(self, run: str, announcement: Mapping[str, Any]) -> None:
        if difference := _difference(announcement["versions"]):
            self._answer(run, difference, math.inf)
        elif trouble := _store_trouble(run, announcement["store"]):
            self.refuse(run, trouble, STORE_PAUSE)
        else:
            self._answer(run, "", math.inf)

    def _answer(self, run: str, refusal: str, check_at: float) -> None:
        if standing := self._runs.get(run):
            if refusal != standing.refusal:
                log.info("run %s: %s", run, f"taking no jobs: {refusal}" if refusal else "taking jobs")
            standing.refusal, standing.check_at = refusal, check_at


def _difference(theirs: Mapping[str, int]) -> str:
    ours = versions()
    differing = [
        f"{name} {ours.get(name, 'none')}, not {v}" for name, v in theirs.items() if ours.get(name) != v
    ]
    return f"it runs another version ({'; '.join(differing)})" if differing else ""


def _store_trouble(run: str, url: str) -> str:
    """A folder of the same name is not enough: it must hold what the coordinator wrote, and take a file."""
    try:
        files = Store(url).files
        files.size(run_file(run, "status"))
        probe = run_file(run, f"probe-{os.urandom(8).hex()}")
        files.write(probe, [b"{}"])
        files.remove(probe)
    except FileNotFoundError:
        return f"it does not see the coordinator's store at {url}"
    except InputError as error:
        return str(error)
    return ""
