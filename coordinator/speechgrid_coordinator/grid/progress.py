"""The tally of a run: the scheduler writes to it, and another thread takes its status."""

import time
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, replace

from speechgrid_coordinator.grid.executor import Executor, name_of, stage_of
from speechgrid_coordinator.grid.graph import Node
from speechgrid_coordinator.grid.options import Options
from speechgrid_coordinator.grid.plans import Failure
from speechgrid_coordinator.grid.status import Event, RunState, Stage, Status, whoami
from speechgrid_shared.jobs import Job
from speechgrid_shared.messages import Report

LATEST = 20  # problems and rows in a status


@dataclass
class _Work:
    """A stage's jobs in the units of `Job.cost`, and what such a unit has taken."""

    left: float = 0.0
    done: float = 0.0
    seconds: float = 0.0


class Progress:
    def __init__(self, options: Options, executor: Executor):
        self._options, self._executor = options, executor
        self._owner, self._began = whoami(), time.time()
        self._stages: dict[str, Stage] = {}
        self._work: defaultdict[str, _Work] = defaultdict(_Work)
        self._problems: deque[str] = deque(maxlen=LATEST)
        self._rows: deque[str] = deque(maxlen=LATEST)
        self.state: RunState = "running"
        self.waiting = "planning"
        self.failures: list[Failure] = []
        self.events: deque[Event] = deque()  # not yet shown

    def added(self, nodes: list[Node]) -> None:
        for node in reversed(nodes):  # inputs first, so that stages are listed in the order that they run
            name = stage_of(node.job)
            if name not in self._stages:
                self._stages[name] = Stage(name)
            self._stages[name].total += 1
            if node.state == "cached":
                self._stages[name].cached += 1
            else:
                self._work[name].left += node.job.cost

    def reopened(self, node: Node) -> None:
        stage = self._stages[stage_of(node.job)]
        if node.state == "cached":
            stage.cached -= 1
        else:
            stage.ran -= 1
        self._work[stage.name].left += node.job.cost
        self._problem(Event(time.time(), "retry", f"{name_of(node.job)}: its stored result is damaged"))

    def done(self, job: Job, report: Report) -> None:
        self._stages[stage_of(job)].ran += 1
        work = self._work[stage_of(job)]
        work.left -= job.cost
        work.done += job.cost
        work.seconds += report.seconds
        if report.headline:
            figures = "  ".join(f"{name} {_figure(value)}" for name, value in report.headline.items())
            self._rows.append(f"{job.label or name_of(job)}  {figures}")
            self.events.append(Event(time.time(), "row", self._rows[-1], report.log))
        elif report.log:
            self.events.append(Event(time.time(), "note", f"{name_of(job)} printed something", report.log))

    def retried(self, job: Job, report: Report) -> None:
        self._problem(Event(time.time(), "retry", _account(job, report), report.log))

    def failed(self, job: Job, report: Report) -> None:
        self.skipped(job)
        bad_input = report.verdict == "bad input"
        self.failures.append(
            Failure(job.key, stage_of(job), job.label, report.message, bad_input, report.log)
        )
        self._problem(Event(time.time(), "failure", _account(job, report), report.log))

    def skipped(self, job: Job) -> None:
        self._stages[stage_of(job)].failed += 1
        self._work[stage_of(job)].left -= job.cost

    def aborted(self, error: Exception) -> None:
        """The caller shows the error; this is for those who watch from elsewhere."""
        self.state = "failed"
        self._problems.append(f"stopped: {error}")

    def status(self) -> Status:
        live = self.state == "running"
        workers = self._executor.workers() if live else []
        running = Counter(map(stage_of, self._executor.running() if live else ()))
        slots = sum(worker.slots for worker in workers if not worker.refusal)
        stages = [
            replace(stage, running=running[stage.name], seconds_left=self._seconds_left(stage, slots))
            for stage in list(self._stages.values())
        ]
        waiting = (self._executor.waiting or self.waiting) if live else ""
        options = self._options
        return Status(
            *(options.run_id, options.title, self._owner, self.state, self._began, time.time(), waiting),
            *(stages, workers, list(self._problems), list(self._rows)),
        )

    def _problem(self, event: Event) -> None:
        self._problems.append(event.line)
        self.events.append(event)

    def _seconds_left(self, stage: Stage, slots: int) -> float | None:
        """If the stage had the workers to itself."""
        work, jobs = self._work[stage.name], stage.total - stage.ended
        if not jobs or not slots:
            return None
        measured = [work] if work.done else list(self._work.values())
        cost, seconds = sum(w.done for w in measured), sum(w.seconds for w in measured)
        return max(1.0, work.left * (seconds / cost if cost else 1.0) / min(slots, jobs))


def _figure(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 1000 else f"{value:#.4g}"


def _account(job: Job, report: Report) -> str:
    return f"{name_of(job)}{f' on {report.worker}' if report.worker else ''}: {report.message}"
