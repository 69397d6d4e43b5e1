"""What can be said about a run at one moment, as plain data for dashboards near and far."""

import getpass
import socket
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import psutil

SILENCE = 60  # seconds without news after which a run's coordinator is taken for dead

RunState = Literal["running", "done", "failed", "cancelled", "interrupted", "lost"]


def whoami() -> str:
    try:
        return f"{getpass.getuser()}@{socket.gethostname()}"
    except (KeyError, OSError):  # a container's user may have no name
        return socket.gethostname()


def process_mark(pid: int | None = None) -> str:
    """Tells a process of this machine from any later one with its ID. Empty if it has ended."""
    with suppress(psutil.Error):
        if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
            return f"{process.pid}:{process.create_time() - psutil.boot_time():.2f}"
    return ""


class Event(NamedTuple):
    """A line of a run's log."""

    time: float
    level: Literal["note", "row", "retry", "failure"]
    text: str
    detail: str = ""

    @property
    def line(self) -> str:
        return {"retry": "trying again: ", "failure": "failed: "}.get(self.level, "") + self.text


@dataclass
class Stage:
    name: str
    total: int = 0
    cached: int = 0
    ran: int = 0
    failed: int = 0
    running: int = 0
    seconds_left: float | None = None

    @property
    def ended(self) -> int:
        return self.cached + self.ran + self.failed


@dataclass
class WorkerView:
    name: str
    slots: int
    jobs: list[tuple[str, float]] = field(default_factory=list)  # each one's name, and its seconds so far
    refusal: str = ""  # why it takes none of this run's jobs


@dataclass
class Status:
    run: str
    title: str
    owner: str
    state: RunState
    began: float
    updated: float
    waiting: str = ""
    stages: list[Stage] = field(default_factory=list)
    workers: list[WorkerView] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # the latest failures and retries
    rows: list[str] = field(default_factory=list)  # the latest results
    process: str = ""  # its coordinator's mark

    @property
    def is_mine(self) -> bool:
        """Submitted by this user on this machine: two people may both be called root."""
        return self.owner == whoami()

    @property
    def is_alive(self) -> bool:
        """A coordinator that was stopped, or whose clock is off, only seems to be lost."""
        if self.state == "lost" and self.process and self.owner.endswith(socket.gethostname()):
            return process_mark(int(self.process.partition(":")[0])) == self.process
        return self.state == "running"

    def count(self, what: Literal["total", "cached", "ran", "failed", "running", "ended"]) -> int:
        return sum(getattr(stage, what) for stage in self.stages)

    def summary(self) -> str:
        total, cached, ran, failed = (self.count(what) for what in ("total", "cached", "ran", "failed"))
        left = f", {total - cached - ran - failed} to do" if total > self.count("ended") else ""
        return f"{total} jobs: {cached} cached, {ran} run, {failed} failed{left}"

    def as_of_now(self) -> "Status":
        if self.state == "running" and time.time() - self.updated > SILENCE:
            return replace(self, state="lost", waiting="", workers=[])
        return self


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60:02} min"
    return f"{minutes} min {rest:02} s" if minutes else f"{rest} s"


def printable(text: str) -> str:
    """Users' text and jobs' output must not steer the terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" else repr(c)[1:-1] for c in text)
