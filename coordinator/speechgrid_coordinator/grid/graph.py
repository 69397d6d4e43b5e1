"""Which jobs are still needed, which can start, and which should start first."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Literal

from speechgrid_coordinator.grid.plans import Failure
from speechgrid_shared.jobs import Job, Needs

Lookup = Callable[[list[str], bool], list[bool]]  # as Store.has_each
State = Literal["blocked", "ready", "running", "cached", "done", "failed"]


@dataclass(slots=True, eq=False)
class Node:
    job: Job
    plan: str  # the first that needed it
    state: State
    sources: Sequence["Node"] = ()  # of its inputs, for as long as it needs their results
    awaited: int = 0  # inputs that have not ended
    readers: list["Node"] = field(default_factory=list)  # blocked nodes that await this one
    holders: int = 0  # nodes that have it among their sources
    wanted: bool = False  # a wave asked for it
    path: float = 0.0  # the cost of the longest chain of jobs that starts here
    crashes: int = 0
    losses: int = 0  # how often its result, or an input, was not to be found
    not_before: float = 0.0
    failure: Failure | None = None

    @property
    def ended(self) -> bool:
        return self.state in ("cached", "done", "failed")

    @property
    def stored(self) -> bool:
        return self.state in ("cached", "done")


def _lists_scratch(job: Job) -> bool:
    return job.params.forwards and any(source.scratch for source in job.inputs)


class Graph:
    """Every operation takes time in proportion to the jobs and edges that it touches."""

    def __init__(self, stored: Lookup):
        self._stored = stored
        self.nodes: dict[str, Node] = {}
        self.unended = 0
        self._ready: defaultdict[tuple[Needs, bool], list[tuple[float, int, Node]]] = defaultdict(list)
        self._arrivals = count()
        self._unheld: list[Node] = []

    def look_up(self, jobs: Iterable[Job], plan: str) -> list[Node]:
        """Nodes for those of the jobs that are new or have gone missing, and for the inputs that they need.

        It changes nothing, so another thread may wait for the store while jobs are handed out.
        """
        level = {job.key: job for job in jobs}
        new = [key for key in level if key not in self.nodes]
        known = [key for key in level if key in self.nodes and self.nodes[key].stored]
        # Plans and tables read a wave's own results, and cannot ask for them again as a job can.
        stored = dict(zip(new, self._stored(new, True), strict=True))
        stored |= {key: False for key, has in zip(known, self._stored(known, False), strict=True) if not has}
        found: dict[str, Node] = {}
        while stored:  # a level at a time, so that a remote store is asked about many keys at once
            for key, has in stored.items():
                found[key] = Node(level[key], plan, "cached" if has else "blocked")
            inputs = (source for key, has in stored.items() if not has for source in level[key].inputs)
            level = {job.key: job for job in inputs if job.key not in found and job.key not in self.nodes}
            answers = zip(level, self._stored(list(level), False), strict=True)
            stored = {key: has and not _lists_scratch(level[key]) for key, has in answers}
        return list(found.values())

    def add(self, found: Sequence[Node]) -> tuple[list[Node], list[tuple[Node, State]]]:
        """Take in what `look_up` found. Gives the new nodes, and the lost ones with their former states."""
        new = [node for node in found if self.nodes.setdefault(node.job.key, node) is node]
        known = (self.nodes[node.job.key] for node in found if not node.ended)
        lost = [(node, node.state) for node in known if node.stored]
        needed = [node for node in new if not node.ended] + [node for node, _ in lost]
        self.unended += len(needed)
        for node in needed:
            self._release(node)
            node.state, node.sources = "blocked", [self.nodes[job.key] for job in node.job.inputs]
            for source in node.sources:
                source.holders += 1
        self._measure_paths(needed)
        for node in needed:
            self.link(node)
        return new, lost

    def link(self, node: Node, also: Iterable[Node] = ()) -> None:
        """Make a node wait for its inputs, or queue it if they have all ended."""
        awaited = [source for source in (*node.sources, *also) if not source.ended]
        node.state, node.awaited = "blocked", len(awaited)
        for source in awaited:
            source.readers.append(node)
        if not awaited:
            self._queue(node)

    def take(self, can_start: Callable[[Job], bool]) -> Node | None:
        """The ready node with the longest way to go. Jobs that cannot start hold up none with other needs."""
        for lane in sorted(filter(None, self._ready.values()), key=lambda lane: lane[0]):
            while lane and can_start(lane[0][2].job):
                node = heapq.heappop(lane)[2]
                if node.state == "ready":
                    node.state = "running"
                    return node
        return None

    def end(self, node: Node, state: Literal["done", "failed"]) -> None:
        node.state = state
        self.unended -= 1
        if state == "done" and not node.job.params.forwards:
            self._release(node)
        readers, node.readers = node.readers, []
        for reader in readers:
            reader.awaited -= 1
            if not reader.awaited and reader.state == "blocked":
                self._queue(reader)

    def spent(self) -> Iterator[str]:
        """Forget the scratch results whose readers have all ended well, and give their keys."""
        while self._unheld:
            node = self._unheld.pop()
            if node.stored and not (node.holders or node.wanted) and node.job.key in self.nodes:
                del self.nodes[node.job.key]
                self._release(node)
                if node.job.scratch:
                    yield node.job.key

    def _release(self, node: Node) -> None:
        for source in node.sources:
            source.holders -= 1
            if not source.holders and (source.job.scratch or _lists_scratch(source.job)):
                self._unheld.append(source)
        node.sources = ()

    def _queue(self, node: Node) -> None:
        node.state = "ready"
        lane = self._ready[node.job.needs, node.job.params.planning]
        heapq.heappush(lane, (-node.path, next(self._arrivals), node))

    def _measure_paths(self, nodes: list[Node]) -> None:
        """Visit each node after all of its readers."""
        among = set(nodes)
        unvisited_readers = Counter(source for node in nodes for source in node.sources)
        visitable = [node for node in nodes if not unvisited_readers[node]]
        for node in visitable:
            node.path += node.job.cost
            for source in filter(among.__contains__, node.sources):
                source.path = max(source.path, node.path)
                unvisited_readers[source] -= 1
                if not unvisited_readers[source]:
                    visitable.append(source)
