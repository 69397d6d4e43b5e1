"""Drive plans, one wave of jobs at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Generic

from speechgrid_coordinator.grid.graph import Graph, Node
from speechgrid_coordinator.grid.plans import Failure, Plan, T, Unfinished
from speechgrid_shared.errors import InputError
from speechgrid_shared.jobs import Job


class Waves(Generic[T]):
    def __init__(self, plans: Mapping[str, Plan[T]], graph: Graph):
        self._plans, self._graph = plans, graph
        self._current: dict[str, Sequence[Job]] = {}
        self._awaited = dict.fromkeys(plans, 0)
        self._watchers: defaultdict[str, list[str]] = defaultdict(list)  # plans, by the key they await
        self.due = list(plans)  # the plans whose wave has ended
        self.results: dict[str, T | Unfinished] = {}
        self.errors: list[InputError] = []
        self.claimed: set[str] = set()  # all that the run rests on, cached or not, so that `gc` spares it

    def advance(self, name: str) -> list[Node]:
        """In the planning thread. Once the graph has the nodes that this gives, call `watch`."""
        wave = [self._graph.nodes[job.key] for job in self._current.get(name, ())]
        # A worker's word is not enough: the plan is about to read these results from here.
        lost = self._graph.look_up((node.job for node in wave if node.state == "done"), name)
        if lost or not all(node.ended for node in wave):
            return lost
        failures: Any = _failures(wave) if name in self._current else None
        self._current[name] = []
        try:
            self._current[name] = list(self._plans[name].send(failures))
        except StopIteration as stop:
            self.results[name] = stop.value
        except Unfinished as reason:
            self.results[name] = reason
        except InputError as error:
            self.results[name] = Unfinished(error)
            self.errors.append(error)
        for job in ancestry(self._current[name], self.claimed.__contains__):
            self.claimed.update([job.key], (given.key for given in job.given))
        return self._graph.look_up(self._current[name], name)

    def watch(self, name: str) -> None:
        for node in {self._graph.nodes[job.key] for job in self._current[name]}:
            node.wanted = True
            if not node.ended:
                self._awaited[name] += 1
                self._watchers[node.job.key].append(name)
        if not self._awaited[name] and name not in self.results:
            self.due.append(name)

    def ended(self, node: Node) -> None:
        for name in self._watchers.pop(node.job.key, ()):
            self._awaited[name] -= 1
            if not self._awaited[name]:
                self.due.append(name)


def ancestry(jobs: Iterable[Job], skip: Callable[[str], bool] = lambda _: False) -> Iterator[Job]:
    """The jobs, their inputs, and so on."""
    unvisited, visited = list(jobs), set()
    while unvisited:
        job = unvisited.pop()
        if job.key not in visited and not skip(job.key):
            visited.add(job.key)
            yield job
            unvisited += job.inputs


def _failures(wave: Sequence[Node]) -> list[Failure]:
    failed = [node for node in dict.fromkeys(wave) if node.state == "failed"]
    seen = set(failed)
    for node in failed:
        failed += (
            more := [source for source in node.sources if source.state == "failed" and source not in seen]
        )
        seen.update(more)
    return [node.failure for node in failed if node.failure]
