"""Show a run's progress on stderr: live in a terminal, as plain lines elsewhere."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from speechgrid_coordinator.grid.status import Event, Stage, Status, duration, printable

QUIET = 10  # seconds between two lines on a stage that is under way


def open_display() -> "Display":
    if sys.stdout.isatty() and sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        from speechgrid_coordinator.grid.dashboard import Dashboard

        return Dashboard()
    return Display()


class Display:
    """As plain lines."""

    def __init__(self) -> None:
        self._waiting: str | None = None
        self._told: dict[str, tuple[int, int, float]] = {}  # of each stage: ended, total, when

    def show(self, status: Status, events: Sequence[Event]) -> None:
        lines = []
        if self._waiting is None:
            lines.append(f"run {status.run} {status.title}".rstrip())
        if status.waiting and status.waiting != self._waiting:
            lines.append(f"waiting: {status.waiting}")
        self._waiting = status.waiting
        lines += [in_full(event) if event.level == "failure" else event.line for event in events]
        for stage in status.stages:
            ended, total, when = self._told.get(stage.name, (0, 0, 0.0))
            due = stage.ended == stage.total or status.updated - when >= QUIET
            if due and (stage.ended, stage.total) != (ended, total):
                self._told[stage.name] = stage.ended, stage.total, status.updated
                lines.append(stage_line(stage))
        _say(lines)

    def close(self, status: Status) -> None:
        if status.stages:
            _say([last_line(status)])


def in_full(event: Event) -> str:
    return "\n    ".join([event.line, *event.detail.splitlines()])


def stage_line(stage: Stage) -> str:
    counts = {"cached": stage.cached, "running": stage.running, "failed": stage.failed}
    details = [f"{count} {what}" for what, count in counts.items() if count]
    if stage.seconds_left is not None:
        details.append(f"about {duration(stage.seconds_left)} left")
    return ", ".join([f"{stage.name}: {stage.ended}/{stage.total}", *details])


def last_line(status: Status) -> str:
    line = f"{status.summary()} in {status.updated - status.began:.1f} s"
    if status.state in ("running", "done", "failed"):
        return line
    return f"{line}\nThe run was {status.state}. What is finished is kept, and submitting again resumes."


def _say(lines: list[str]) -> None:
    if lines:
        with suppress(OSError):  # a full disk or a closed pipe is no reason to stop the run
            print(printable("\n".join(lines)), file=sys.stderr, flush=True)
