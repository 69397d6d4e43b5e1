"""Drive plans, one wave of jobs at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Generic

from speechgrid_coordinator.grid.graph import Graph, Node
from speechgrid_coordinator.grid.plans import Plan, T, Unfinished
from speechgrid_shared.errors import InputError
from speechgrid_shared.jobs import Job


class Waves(Generic[T]):
    def __init__(self, plans: Mapping[str, Plan[T]], graph: Graph):
        self._plans: Mapping[str, Any] = plans
        self._graph = graph
        self._current: dict[str, Sequence[Job]] = {}
        self._awaited: dict[str, set[Node]] = {}  # by the plans that wait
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
        failed = ancestry((node.job for node in wave), skip=self._has_not_failed)
        failures = [failure for job in failed if (failure := self._graph.nodes[job.key].failure)]
        begun, self._current[name] = name in self._current, []
        try:
            self._current[name] = list(self._plans[name].send(failures if begun else None))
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
        wave = [self._graph.nodes[job.key] for job in self._current[name]]
        for node in wave:
            node.wanted = True
        if name not in self.results:
            self._awaited[name] = {node for node in wave if not node.ended}
            self.ended(None)

    def ended(self, node: Node | None) -> None:
        for name, awaited in list(self._awaited.items()):
            awaited.discard(node)
            if not awaited:
                self.due.append(name)
                del self._awaited[name]

    def _has_not_failed(self, key: str) -> bool:
        return key not in self._graph.nodes or self._graph.nodes[key].state != "failed"


def ancestry(jobs: Iterable[Job], skip: Callable[[str], bool] = lambda _: False) -> Iterator[Job]:
    """The jobs, their inputs, and so on."""
    unvisited, visited = list(jobs), set()
    while unvisited:
        job = unvisited.pop()
        if job.key not in visited and not skip(job.key):
            visited.add(job.key)
            yield job
            unvisited += job.inputs
