"""A run as seen from another process."""

import time
from dataclasses import replace

from speechgrid_coordinator.grid.board import Board
from speechgrid_coordinator.grid.display import open_display, stage_line
from speechgrid_coordinator.grid.status import Status, WorkerView, duration, printable
from speechgrid_shared.errors import InputError

PAUSE = 0.5
SILENT = 5  # seconds after which a worker or a coordinator is said to be


def follow(board: Board, status: Status) -> Status:
    display, shown, trouble = open_display(), 0.0, ""
    try:
        while True:
            try:
                news = board.status(status.run)
                events = [event for event in board.log(status.run) if event.time > shown]
                status, trouble = news or status, ""
            except InputError as error:
                events, trouble = [], str(error)
            shown = events[-1].time if events else shown
            status = status.as_of_now() if not trouble else status
            if not trouble and status.state == "running" and time.time() - status.updated > SILENT:
                trouble = "its coordinator has fallen silent"
            display.show(replace(status, waiting=trouble or status.waiting), events)
            if status.state != "running":
                return status
            time.sleep(PAUSE)
    finally:
        display.close(status)


def describe(status: Status, *, in_detail: bool) -> str:
    elapsed = duration(status.updated - status.began)
    cells = status.run, f"{status.state:<11}", status.owner, status.title, status.summary(), elapsed
    lines = ["  ".join(cells)]
    if in_detail:
        lines += [f"waiting: {status.waiting}"] if status.waiting else []
        lines += [*map(stage_line, status.stages), *status.problems[-5:]]
    return printable("\n    ".join(lines))


def listening(url: str) -> list[WorkerView]:
    from speechgrid_shared.broker import Broker, Presence

    views = []
    for name, age, worker in Broker(url).roster("workers", Presence):
        refusals = [f"{queue}: {refusal}" for queue, refusal in worker.queues.items() if refusal]
        jobs = [(f"job {key[:8]} of run {run}", seconds + age) for run, key, seconds in worker.jobs]
        refusal = f"silent for {duration(age)}" if age > SILENT else "; ".join(refusals)
        views.append(WorkerView(name, worker.slots, jobs, refusal))
    return views


def describe_worker(view: WorkerView) -> str:
    lines = [f"{view.name}  {len(view.jobs)} of {view.slots} slots busy"]
    lines += [f"leaves jobs to others: {view.refusal}"] if view.refusal else []
    lines += [f"{job}  {duration(seconds)}" for job, seconds in view.jobs]
    return printable("\n    ".join(lines))
