"""The best path through a graph of states."""

from typing import NamedTuple

import numpy as np

from speechgrid_worker.compiled import IMPOSSIBLE, kernel
from speechgrid_worker.models.sequences import bounds_of


class Graph(NamedTuple):
    """Nodes that each emit a frame, joined by arcs. All weights are log probabilities."""

    emits: np.ndarray  # each node's row in the densities
    start: np.ndarray
    end: np.ndarray
    sources: np.ndarray  # of the arcs, which are sorted by the node that they enter
    weights: np.ndarray
    bounds: np.ndarray  # node n is entered by the arcs bounds[n]:bounds[n + 1]
    lowest: np.ndarray  # the range of nodes that each node leads to
    highest: np.ndarray

    @classmethod
    def of_arcs(
        cls,
        emits: np.ndarray,
        start: np.ndarray,
        end: np.ndarray,
        arcs: tuple[np.ndarray, np.ndarray, np.ndarray],
    ) -> "Graph":
        sources, targets, weights = arcs
        order = np.argsort(targets, kind="stable")
        lowest, highest = np.arange(len(emits)), np.arange(len(emits))
        np.minimum.at(lowest, sources, targets)
        np.maximum.at(highest, sources, targets)
        bounds = bounds_of(np.bincount(targets, minlength=len(emits)))
        return cls(emits, start, end, sources[order], weights[order], bounds, lowest, highest)


def best_paths(graph: Graph, densities: np.ndarray, bounds: np.ndarray, beam: float = 1e20) -> np.ndarray:
    """Each frame's node, for several sequences. It is -1 throughout a sequence that found no way to the end.

    Paths that fall more than `beam` behind the best are given up.
    """
    path = np.full(bounds[-1], -1)
    came_by = np.empty((np.diff(bounds).max(), len(graph.emits)), np.int16)
    _search(*graph, densities, bounds, float(beam), came_by, path)
    return path


@kernel
def _search(
    emits: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    sources: np.ndarray,
    weights: np.ndarray,
    arc_bounds: np.ndarray,
    lowest: np.ndarray,
    highest: np.ndarray,
    densities: np.ndarray,
    bounds: np.ndarray,
    beam: float,
    came_by: np.ndarray,
    path: np.ndarray,
) -> None:
    nodes = len(emits)
    scores, fresh = np.empty(nodes), np.empty(nodes)
    for sequence in range(len(bounds) - 1):
        first, length = bounds[sequence], bounds[sequence + 1] - bounds[sequence]
        low, high = 0, nodes  # the nodes outside this range are impossible
        for t in range(length):
            leader = IMPOSSIBLE
            for node in range(low, high):
                best = start[node]
                if t:
                    best, choice = IMPOSSIBLE, arc_bounds[node]
                    for arc in range(arc_bounds[node], arc_bounds[node + 1]):
                        score = scores[sources[arc]] + weights[arc]
                        if score > best:
                            best, choice = score, arc
                    came_by[t, node] = choice - arc_bounds[node]
                fresh[node] = best + densities[emits[node], first + t]
                leader = max(leader, fresh[node])
            reached, low, high = range(low, high), nodes, 0
            for node in reached:
                scores[node] = IMPOSSIBLE
                if fresh[node] > leader - beam:
                    scores[node] = fresh[node]
                    low, high = min(low, lowest[node]), max(high, highest[node] + 1)

        best, node = IMPOSSIBLE / 2, -1
        for last in range(low, high):
            if scores[last] + end[last] > best:
                best, node = scores[last] + end[last], last
        if node >= 0:
            for t in range(length - 1, 0, -1):
                path[first + t] = node
                node = sources[arc_bounds[node] + came_by[t, node]]
            path[first] = node
