"""Which jobs are still needed, which can start, and which should start first."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Literal

from speechgrid_shared.jobs import Job

Lookup = Callable[[list[str], bool], list[bool]]  # as Store.has_each
State = Literal["blocked", "ready", "running", "cached", "done", "failed"]


@dataclass(slots=True, eq=False)
class Node:
    job: Job
    state: State = "blocked"
    awaited: int = 0  # inputs that have not ended
    readers: list["Node"] = field(default_factory=list)  # blocked nodes that await this one
    path: float = 0.0  # the cost of the longest chain of jobs that starts here
    attempts: int = 0

    @property
    def ended(self) -> bool:
        return self.state in ("cached", "done", "failed")


def inputs_of(job: Job) -> Iterable[Job]:
    return job.inputs


class Graph:
    """Every operation takes time in proportion to the jobs and edges that it touches."""

    def __init__(self, stored: Lookup):
        self._stored = stored
        self.nodes: dict[str, Node] = {}
        self._ready: list[tuple[float, int, Node]] = []
        self._arrivals = count()

    def add(self, wave: Sequence[Job]) -> list[Node]:
        """Take in a wave, and the inputs of whatever the store lacks. Gives the nodes that are new."""
        # Plans and tables read a wave's own results, and cannot ask for them again as a job can.
        added = self._look_up(wave, thoroughly=True)
        return added + self._descend([node for node in added if not node.ended])

    def redo(self, node: Node) -> list[Node]:
        """Compute a node again, and before it any inputs that were never looked up. Gives the new nodes."""
        return self._descend([node])

    def link(self, node: Node) -> None:
        """Make a node wait for its inputs, or queue it if they have all ended."""
        awaited = [source for job in inputs_of(node.job) if not (source := self.nodes[job.key]).ended]
        node.state, node.awaited = "blocked", len(awaited)
        for source in awaited:
            source.readers.append(node)
        if not awaited:
            self._queue(node)

    def take(self) -> Node | None:
        """The ready node with the longest way to go."""
        while self._ready:
            node = heapq.heappop(self._ready)[2]
            if node.state == "ready":
                node.state = "running"
                return node
        return None

    def end(self, node: Node, state: Literal["done", "failed"]) -> None:
        node.state = state
        readers, node.readers = node.readers, []
        for reader in readers:
            reader.awaited -= 1
            if not reader.awaited and reader.state == "blocked":
                self._queue(reader)

    def failed_input(self, node: Node) -> Node | None:
        sources = (self.nodes[job.key] for job in inputs_of(node.job))
        return next((source for source in sources if source.state == "failed"), None)

    def _queue(self, node: Node) -> None:
        node.state = "ready"
        heapq.heappush(self._ready, (-node.path, next(self._arrivals), node))

    def _look_up(self, jobs: Iterable[Job], *, thoroughly: bool = False) -> list[Node]:
        unknown = {job.key: job for job in jobs if job.key not in self.nodes}
        stored = self._stored(list(unknown), thoroughly)
        nodes = [
            Node(job, "cached" if is_stored else "blocked")
            for job, is_stored in zip(unknown.values(), stored, strict=True)
        ]
        self.nodes.update((node.job.key, node) for node in nodes)
        return nodes

    def _descend(self, needed: list[Node]) -> list[Node]:
        added, level = [], needed
        while level:  # a level at a time, so that a remote store is asked about many keys at once
            found = self._look_up(source for node in level for source in inputs_of(node.job))
            added += found
            level = [node for node in found if not node.ended]
        needed = needed + [node for node in added if not node.ended]
        for node in needed:
            node.state = "blocked"
        self._measure_paths(needed)
        for node in needed:
            self.link(node)
        return added

    def _measure_paths(self, nodes: list[Node]) -> None:
        """Visit each node after all of its readers."""
        unvisited_readers = dict.fromkeys(nodes, 0)

        def sources(node: Node) -> Iterator[Node]:
            return filter(unvisited_readers.__contains__, (self.nodes[j.key] for j in inputs_of(node.job)))

        for node in nodes:
            for source in sources(node):
                unvisited_readers[source] += 1
        visitable = [node for node in nodes if not unvisited_readers[node]]
        for node in visitable:
            node.path += node.job.cost
            for source in sources(node):
                source.path = max(source.path, node.path)
                unvisited_readers[source] -= 1
                if not unvisited_readers[source]:
                    visitable.append(source)
