"""Hand jobs to an executor, longest chain first, and decide what follows from each report."""

import time
from collections.abc import Mapping
from typing import Generic, Literal, TypeVar

from speechgrid_coordinator.grid.executor import TICK, Executor
from speechgrid_coordinator.grid.graph import Graph, Node
from speechgrid_coordinator.grid.options import Options
from speechgrid_coordinator.grid.plans import Plan, Unfinished
from speechgrid_coordinator.grid.progress import Progress
from speechgrid_coordinator.grid.reporter import Reporter
from speechgrid_coordinator.grid.waves import Waves
from speechgrid_shared.files import StoreUnavailable
from speechgrid_shared.messages import Report
from speechgrid_shared.store import Store

T = TypeVar("T")

ATTEMPTS = 5  # at a job that keeps taking its process or worker down


class Scheduler(Generic[T]):
    def __init__(
        self,
        plans: Mapping[str, Plan[T]],
        store: Store,
        options: Options,
        executor: Executor,
        progress: Progress,
        reporter: Reporter,
    ):
        self._names, self._store, self._options = list(plans), store, options
        self._executor, self._progress, self._reporter = executor, progress, reporter
        self._graph = Graph(self._stored)
        self._waves = Waves(plans, self._graph)
        self._waves.failures = progress.failures
        self._resting: dict[Node, float] = {}  # nodes that were handed back, and when to try them again
        self._first_start: float | None = None
        self.seconds = 0.0  # from the first job's start to the last one's end

    def run(self) -> dict[str, T | Unfinished]:
        while not (self._waves.finished or (self._options.fail_fast and self._progress.failures)):
            self._reporter.raise_if_cancelled()
            self._step()
        cut_short = Unfinished("the run was stopped at its first failure")
        return {name: self._waves.results.get(name, cut_short) for name in self._names}

    def _step(self) -> None:
        """Takes little longer than a tick, unless a plan does."""
        if self._waves.due:
            self._plan()
            return
        self._dispatch()
        if not self._waves.due:
            for report in self._executor.collect():
                self._judge(report)

    def _plan(self) -> None:
        jobs = self._waves.advance()
        self._reporter.claim(jobs)
        self._admit(self._graph.add(jobs))
        self._waves.watch()
        self._progress.waiting = ""

    def _stored(self, keys: list[str], thoroughly: bool) -> list[bool]:
        """A store that is briefly out of reach must not end a night's run."""
        while True:
            try:
                return self._store.has_each(keys, thoroughly)
            except StoreUnavailable as error:
                self._progress.waiting = str(error)
            self._reporter.raise_if_cancelled()
            time.sleep(1)

    def _admit(self, nodes: list[Node]) -> None:
        self._progress.added(nodes)
        if kinds := {node.job.kind for node in nodes if not node.ended}:
            self._executor.prepare(kinds)

    def _dispatch(self) -> None:
        now = time.monotonic()
        for node in [node for node, until in self._resting.items() if until <= now]:
            del self._resting[node]
            if not node.ended:
                self._graph.link(node)
        while self._executor.has_room() and (ready := self._graph.take()):
            if self._graph.failed_input(ready):
                self._progress.skipped(ready.job)
                self._end(ready, "failed")
            else:
                self._first_start = self._first_start or now
                self._executor.start(ready.job)

    def _judge(self, report: Report) -> None:
        node = self._graph.nodes[report.key]
        if node.ended:  # an attempt that was given up for lost has finished after all
            return
        match report.verdict:
            case "done":
                self._progress.waiting = ""
                self._progress.done(node.job, report)
                self._end(node, "done")
            case "failed" | "bad input":
                self._fail(node, report)
            case "crashed":
                self._retry(node, report)
            case "damaged":
                self._repair(node, report)
            case "no store":
                self._progress.waiting = report.message
                self._resting[node] = time.monotonic() + self._options.lease / 3
            case "returned" | "unfit":
                self._progress.retried(node.job, report)
                self._resting[node] = time.monotonic() + TICK

    def _retry(self, node: Node, report: Report, pause: float = 0.0) -> None:
        node.attempts += 1
        if node.attempts >= ATTEMPTS:
            self._fail(node, report._replace(message=f"{report.message}; gave up after {ATTEMPTS} attempts"))
        else:
            self._progress.retried(node.job, report)
            self._resting[node] = time.monotonic() + pause

    def _repair(self, reader: Node, report: Report) -> None:
        source = self._graph.nodes[report.message]
        if source.state in ("cached", "done"):
            (intact,) = self._stored([source.job.key], thoroughly=True)
            if intact or source.attempts >= ATTEMPTS:  # a network folder may be slow to show a new file
                message = f"it could not read its input {source.job.key} from the store"
                self._retry(reader, report._replace(message=message), self._options.lease)
                return
            source.attempts += 1
            self._progress.reopened(source)
            self._admit(self._graph.redo(source))
        self._graph.link(reader)

    def _fail(self, node: Node, report: Report) -> None:
        self._progress.failed(node.job, report)
        self._end(node, "failed")

    def _end(self, node: Node, state: Literal["done", "failed"]) -> None:
        self._graph.end(node, state)
        self._waves.ended(node)
        self.seconds = time.monotonic() - (self._first_start or time.monotonic())
