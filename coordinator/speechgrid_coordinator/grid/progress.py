"""The tally of a run: the scheduler writes to it, and another thread takes its status."""

import time
from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass, replace

from speechgrid_coordinator.grid.executor import Executor
from speechgrid_coordinator.grid.graph import Node
from speechgrid_coordinator.grid.options import Options
from speechgrid_coordinator.grid.plans import Failure
from speechgrid_coordinator.grid.status import Event, RunState, Stage, Status, duration, process_mark, whoami
from speechgrid_shared.messages import Report

LATEST = 20  # problems and rows in a status
OVERDUE_FACTOR, OVERDUE_SECONDS = 10, 60  # a job is overdue once it is past both


@dataclass
class _Work:
    """A stage's jobs in the units of `Job.cost`, and what such a unit has taken."""

    left: float = 0.0
    done: float = 0.0
    seconds: float = 0.0


def stage_of(node: Node) -> str:
    return f"{node.plan}: {node.job.stage}" if node.plan else node.job.stage


def name_of(node: Node) -> str:
    return f"{stage_of(node)} {node.job.label or node.job.key[:8]}"


class Progress:
    """Planning jobs are counted only if they fail."""

    def __init__(self, options: Options, executor: Executor, nodes: Mapping[str, Node]):
        self._executor, self._nodes = executor, nodes
        self._blank = Status(options.run_id, options.title, whoami(), "running", time.time(), 0)
        self._blank.process = process_mark()
        self._stages: dict[str, Stage] = {}
        self._work: defaultdict[str, _Work] = defaultdict(_Work)
        self.problems: deque[str] = deque(maxlen=LATEST)
        self._rows: dict[str, str] = {}  # by their names, the latest last
        self._tallies: defaultdict[str, dict[str, tuple[float, float]]] = defaultdict(dict)  # by row
        self._tallied: set[str] = set()
        self.state: RunState = "running"
        self.waiting = "planning"
        self.failures: list[Failure] = []
        self.events: deque[Event] = deque()  # not yet shown

    def added(self, nodes: list[Node]) -> None:
        for node in reversed(nodes):  # inputs first, so that stages are listed in the order that they run
            if not node.job.params.planning:
                self._stage(node).total += 1
                self._stage(node).cached += node.ended
                self._work[stage_of(node)].left += 0 if node.ended else node.job.cost

    def reopened(self, node: Node, *, was_cached: bool) -> None:
        if not node.job.params.planning:
            self._stage(node).cached -= was_cached
            self._stage(node).ran -= not was_cached
            self._work[stage_of(node)].left += node.job.cost
        if not node.losses:
            self._problem(Event(time.time(), "retry", f"{name_of(node)}: its result is missing or damaged"))

    def done(self, node: Node, report: Report) -> None:
        if not node.job.params.planning:
            self._stage(node).ran += 1
            work = self._work[stage_of(node)]
            work.left -= node.job.cost
            work.done += node.job.cost
            work.seconds += report.seconds
        if report.headline or report.tallies:
            self.events.append(Event(time.time(), "row", self._row(node, report), report.log))
        elif report.log:
            self.events.append(Event(time.time(), "note", f"{name_of(node)} printed something", report.log))

    def retried(self, node: Node, report: Report) -> None:
        self._problem(Event(time.time(), "retry", _account(node, report), report.log))

    def failed(self, node: Node, report: Report) -> Failure:
        self.skipped(node)
        job, bad_input = node.job, report.verdict == "bad input"
        self.failures.append(Failure(job.key, job.stage, job.label, report.message, bad_input, report.log))
        if not (bad_input and job.params.planning):  # its plan says that better
            self._problem(Event(time.time(), "failure", _account(node, report), report.log))
        return self.failures[-1]

    def skipped(self, node: Node) -> None:
        self._stage(node).total += node.job.params.planning
        self._stage(node).failed += 1
        self._work[stage_of(node)].left -= node.job.cost

    def status(self) -> Status:
        views, waiting = self._executor.view() if self.state == "running" else ([], "")
        running, names = Counter[str](), {}
        for key, seconds in (job for view in views for job in view.jobs):
            if node := self._nodes.get(key):
                running[stage_of(node)] += 1
                names[key] = name_of(node)
                estimate = node.job.cost * self._pace(stage_of(node))
                if seconds > max(OVERDUE_SECONDS, OVERDUE_FACTOR * estimate):
                    waiting = waiting or f"{names[key]} is far past its estimate"
                    names[key] += f" (estimate: {duration(estimate)})"
        workers = [replace(view, jobs=[(names.get(k, k), s) for k, s in view.jobs]) for view in views]
        slots = sum(worker.slots for worker in workers if not worker.refusal)
        stages = [
            replace(stage, running=running[stage.name], seconds_left=self._seconds_left(stage, slots))
            for stage in list(self._stages.values())
        ]
        status = replace(self._blank, state=self.state, updated=time.time(), stages=stages, workers=workers)
        status.waiting = (waiting or self.waiting) if self.state == "running" else ""
        status.problems, status.rows = list(self.problems), list(self._rows.values())
        return status

    def _stage(self, node: Node) -> Stage:
        name = stage_of(node)
        return self._stages.get(name) or self._stages.setdefault(name, Stage(name))

    def _row(self, node: Node, report: Report) -> str:
        """Jobs of one label add their tallies up in one row."""
        name = f"{node.plan}: {node.job.label}".removeprefix(": ") if node.job.label else name_of(node)
        if report.tallies and node.job.key not in self._tallied:
            self._tallied.add(node.job.key)
            for ratio, (part, whole) in report.tallies.items():
                parts, wholes = self._tallies[name].get(ratio, (0, 0))
                self._tallies[name][ratio] = parts + part, wholes + whole
        figures = [f"{what} {_figure(value)}" for what, value in report.headline.items()]
        sums = self._tallies[name].items() if report.tallies else ()
        figures += [f"{ratio} {part / whole:.2%} of {whole:,.0f}" for ratio, (part, whole) in sums if whole]
        others = [row for row in self._rows.items() if row[0] != name]
        self._rows = dict([*others[1 - LATEST :], (name, "  ".join([name, *figures]))])
        return self._rows[name]

    def _problem(self, event: Event) -> None:
        self.problems.append(event.line)
        self.events.append(event)

    def _pace(self, stage: str) -> float:
        """The seconds that a unit of cost takes."""
        work = self._work.get(stage)
        measured = [work] if work and work.done else list(self._work.values())
        cost = sum(each.done for each in measured)
        return sum(each.seconds for each in measured) / cost if cost else 1.0

    def _seconds_left(self, stage: Stage, slots: int) -> float | None:
        """If the stage had the workers to itself."""
        at_once = min(slots, stage.total - stage.ended)
        return max(1.0, self._work[stage.name].left * self._pace(stage.name) / at_once) if at_once else None


def _figure(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 1000 else f"{value:#.4g}"


def _account(node: Node, report: Report) -> str:
    return f"{name_of(node)}{f' on {report.worker}' if report.worker else ''}: {report.message}"
