"""Drive plans, one wave of jobs at a time."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeVar

from speechgrid_coordinator.grid.graph import Graph, Node
from speechgrid_coordinator.grid.plans import Failure, Plan, Unfinished
from speechgrid_shared.jobs import Job

T = TypeVar("T")


class Waves(Generic[T]):
    def __init__(self, plans: Mapping[str, Plan[T]], graph: Graph):
        self._plans, self._graph = plans, graph
        self._current: dict[str, Sequence[Job]] = dict.fromkeys(plans, ())
        self._awaited = dict.fromkeys(plans, 0)
        self._watchers: defaultdict[str, list[str]] = defaultdict(list)  # plans, by the key they await
        self._begun: set[str] = set()
        self.failures: list[Failure] = []
        self.due = list(plans)  # the plans whose wave has ended
        self.results: dict[str, T | Unfinished] = {}

    @property
    def finished(self) -> bool:
        return len(self.results) == len(self._plans)

    def advance(self) -> list[Job]:
        """Resume each plan that is due. Once the graph has the jobs that this gives, call `watch`."""
        jobs: list[Job] = []
        for name in self.due:
            if self._unended(name):  # a result has proved damaged since, and is being computed again
                jobs += self._current[name]
                continue
            try:
                self._current[name] = list(self._plans[name].send(self._failures(name)))
                jobs += self._current[name]
            except StopIteration as stop:
                self.results[name] = stop.value
            except Unfinished as reason:
                self.results[name] = reason
        return jobs

    def watch(self) -> None:
        advanced = [name for name in self.due if name not in self.results]
        for name in advanced:
            keys = self._unended(name)
            self._awaited[name] = len(keys)
            for key in keys:
                self._watchers[key].append(name)
        self.due = [name for name in advanced if not self._awaited[name]]

    def ended(self, node: Node) -> None:
        for name in self._watchers.pop(node.job.key, ()):
            self._awaited[name] -= 1
            if not self._awaited[name]:
                self.due.append(name)

    def _failures(self, name: str) -> Any:
        if name not in self._begun:
            return self._begun.add(name)
        failed = [self._graph.nodes[job.key] for job in self._current[name]]
        keys = set()
        for node in failed:
            if node.state == "failed" and node.job.key not in keys:
                keys.add(node.job.key)
                failed += [self._graph.nodes[job.key] for job in node.job.inputs]
        return [failure for failure in self.failures if failure.key in keys]

    def _unended(self, name: str) -> set[str]:
        return {job.key for job in self._current[name] if not self._graph.nodes[job.key].ended}
