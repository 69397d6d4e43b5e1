"""Hand jobs to an executor, longest chain first, and decide what follows from each report."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Generic, Literal

from speechgrid_coordinator.grid.executor import TICK, Executor
from speechgrid_coordinator.grid.graph import Graph, Node
from speechgrid_coordinator.grid.options import Options
from speechgrid_coordinator.grid.plans import Plan, T, Unfinished
from speechgrid_coordinator.grid.progress import Progress, name_of
from speechgrid_coordinator.grid.waves import Waves, ancestry
from speechgrid_shared.errors import InputErrors
from speechgrid_shared.files import StoreUnavailable
from speechgrid_shared.jobs import Job
from speechgrid_shared.messages import Report
from speechgrid_shared.store import Store

ATTEMPTS = 5  # at a job that keeps taking its process or worker down
# Seconds before each further try at a result that is missing. NFS may hide a new file for a minute.
PAUSES = (0, 0.5, 1, 2, 4, 8, 16, 16, 16, 16)


class Scheduler(Generic[T]):
    def __init__(self, plans: Mapping[str, Plan[T]], store: Store, options: Options, executor: Executor):
        self._names, self._store, self._options, self._executor = list(plans), store, options, executor
        self._graph = Graph(self._stored)
        self.waves = Waves(plans, self._graph)
        self.progress = Progress(options, executor, self._graph.nodes)
        self._working = False  # until then only planning jobs run, and a store in trouble is an error
        self._asides = 0  # pieces of work in the planning thread
        self._taken: set[Node] = set()
        self._resting: set[Node] = set()  # those of them that were handed back
        self._whole, self._began = False, 0.0
        self.seconds = 0.0  # from the first job's start to the last one's end

    def prepare(self, check: Callable[[], None] = lambda: None) -> None:
        """Run plans and planning jobs as far as they go without other work, and refuse bad settings."""
        self._dispatch()
        while self._asides or self._taken:
            self._step(check)
        if errors := self.waves.errors:
            raise errors[0] if len(errors) == 1 else InputErrors(errors)

    def run(self, check: Callable[[], None] = lambda: None) -> dict[str, T | Unfinished]:
        """`check` is called at every tick, and may raise."""
        self.prepare(check)
        self._working, self.progress.waiting, self._began = True, "", self._executor.now()
        self._dispatch()
        while not (self._whole or (self._options.fail_fast and self.progress.failures)):
            if not (self._asides or self._graph.unended):
                self._aside(self._look_for_losses, self._confirm)
            self._step(check)
            if self.waves.errors:
                raise self.waves.errors[0]
        cut_short = Unfinished("the run was stopped at its first failure")
        return {name: self.waves.results.get(name, cut_short) for name in self._names}

    def _step(self, check: Callable[[], None]) -> None:
        check()
        for report in self._executor.collect():
            self._judge(report)
        self._dispatch()

    def _dispatch(self) -> None:
        now = self._executor.now()
        for node in [node for node in self._resting if node.not_before <= now]:
            self._hand_back(node)
        while ready := self._graph.take(self._can_start):
            self._taken.add(ready)
            if any(source.state == "failed" for source in ready.sources):
                self.progress.skipped(ready)
                self._end(ready, "failed")
            elif ready.losses > len(PAUSES):
                self._fail(ready, Report(ready.job.key, "failed", "its result does not stay in the store"))
            elif ready.not_before > now:
                self._resting.add(ready)
            else:
                self._executor.start(ready.job, name_of(ready))
        while self.waves.due:
            name = self.waves.due.pop(0)
            self._aside(partial(self.waves.advance, name), partial(self._watch, name))
        # A plan that is being advanced may yet ask for a scratch result.
        if self._working and not self._asides and (spent := list(self._graph.spent())):
            self._aside(partial(self._store.remove_each, spent), lambda _: None)

    def _can_start(self, job: Job) -> bool:
        return (self._working or job.params.planning) and self._executor.has_room(job)

    def _aside(self, work: Callable, then: Callable) -> None:
        def finish(value: object) -> None:
            self._asides -= 1
            then(value)

        self._asides += 1
        self._executor.aside(work, finish)

    def _stored(self, keys: list[str], thoroughly: bool) -> list[bool]:
        """A store that is briefly out of reach must not end a night's run."""
        while True:
            try:
                return self._store.has_each(keys, thoroughly)
            except StoreUnavailable as error:
                if not self._working or self.progress.state != "running":
                    raise
                self.progress.waiting = str(error)
            time.sleep(1)

    def _watch(self, name: str, found: list[Node]) -> None:
        self._admit(found)
        self.waves.watch(name)

    def _admit(self, found: list[Node]) -> None:
        new, lost = self._graph.add(found)
        self.progress.added(new)
        self._executor.expect(node.job for node in new if not node.ended)
        for node, state in lost:
            self.progress.reopened(node, was_cached=state == "cached")
            self._count_loss(node)

    def _count_loss(self, node: Node) -> None:
        node.not_before = self._executor.now() + PAUSES[min(node.losses, len(PAUSES) - 1)]
        node.losses += 1

    def _look_for_losses(self) -> list[Node]:
        """The tables will read what the waves asked for, however long ago that was."""
        return self._graph.look_up([node.job for node in list(self._graph.nodes.values()) if node.wanted], "")

    def _confirm(self, lost: list[Node]) -> None:
        self._admit(lost)
        self._whole = not lost

    def _judge(self, report: Report) -> None:
        node = self._graph.nodes.get(report.key)
        if node is None or node.ended:  # an attempt that was given up for lost has finished after all
            return
        match report.verdict:
            case "done":
                self.progress.waiting = "" if self._working else "planning"
                self.progress.done(node, report)
                self._end(node, "done")
            case "failed" | "bad input":
                self._fail(node, report)
            case "crashed" if node.crashes + 1 == ATTEMPTS:
                message = f"{report.message}; gave up after {ATTEMPTS} attempts"
                self._fail(node, report._replace(message=message))
            case "crashed" | "returned" | "unfit":
                node.crashes += report.verdict == "crashed"
                self.progress.retried(node, report)
                self._rest(node, 0 if report.verdict == "crashed" else TICK)
            case "damaged":
                diagnose = partial(self._diagnose, node, report.message)
                self._aside(diagnose, partial(self._repair, node, report))
            case "no store":
                if not self._working and not self._options.broker:
                    raise StoreUnavailable(report.message)
                self.progress.waiting = report.message
                self._rest(node, self._options.lease / 3)

    def _diagnose(self, reader: Node, key: str) -> tuple[list[Job], list[Node]]:
        """The jobs that make what a reader could not read, and the nodes that it takes to do them again."""
        makers = [job for job in ancestry(reader.job.inputs) if job.key == key]
        if not makers:
            jobs = {node.job.key: node.job for node in list(self._graph.nodes.values()) if node.stored}
            makers = [jobs[maker] for maker in self._store.makers_of(key, list(jobs))]
        makers += [job for source in reader.job.inputs if source.params.forwards for job in source.inputs]
        self._stored([key], thoroughly=True)  # which discards it, if it is damaged
        return makers, self._graph.look_up(makers, reader.plan)

    def _repair(self, reader: Node, report: Report, diagnosis: tuple[list[Job], list[Node]]) -> None:
        self._admit(diagnosis[1])
        makers = [self._graph.nodes[job.key] for job in diagnosis[0]]
        if reader.ended:
            return
        if all(maker.ended for maker in makers):  # so it is whole as seen from here, or nobody can make it
            self._count_loss(reader)
        if reader.losses > len(PAUSES) or any(maker.state == "failed" for maker in makers):
            message = f"it could not read {report.message} from the store; submit again to make that anew"
            self._fail(reader, report._replace(message=message))
        else:
            self._hand_back(reader, makers)

    def _rest(self, node: Node, seconds: float) -> None:
        node.not_before = self._executor.now() + seconds
        self._resting.add(node)

    def _hand_back(self, node: Node, also_awaiting: Sequence[Node] = ()) -> None:
        self._resting.discard(node)
        self._taken.discard(node)
        self._graph.link(node, also_awaiting)

    def _fail(self, node: Node, report: Report) -> None:
        node.failure = self.progress.failed(node, report)
        self._end(node, "failed")

    def _end(self, node: Node, state: Literal["done", "failed"]) -> None:
        self._resting.discard(node)
        self._taken.discard(node)
        self._graph.end(node, state)
        self.waves.ended(node)
        if self._working:
            self.seconds = self._executor.now() - self._began
