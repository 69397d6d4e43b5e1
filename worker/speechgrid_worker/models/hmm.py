"""A GMM-HMM of any topology: its start, Baum-Welch training, likelihoods and best paths."""

from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from speechgrid_shared.results import Arrays
from speechgrid_worker.compiled import IMPOSSIBLE, kernel
from speechgrid_worker.models.clustering import k_means
from speechgrid_worker.models.mixtures import Mixtures, Occupancy, Repairs
from speechgrid_worker.models.sequences import Sequences
from speechgrid_worker.models.topology import Topology
from speechgrid_worker.models.viterbi import Graph, best_paths

BLOCK_CELLS = 1 << 17  # frames times states in one block
LEAST_SHARE = 1e-5  # a state with less of a frame than this learns nothing from it
# No possible path is let fall further behind than this, so that a product of two never underflows.
TINY = 1e-140


class Statistics(NamedTuple):
    log_likelihood: float
    starts: np.ndarray
    moves: np.ndarray
    moments: np.ndarray


class Scores(NamedTuple):
    log_likelihoods: np.ndarray
    too_short: np.ndarray  # sequences that cannot reach a final state, and so end where they can


@dataclass(frozen=True)
class Hmm:
    topology: Topology
    mixtures: Mixtures

    @classmethod
    def initial(cls, data: Sequences, topology: Topology, size: int, floor: np.ndarray, seed: int) -> "Hmm":
        """Deal the frames out to the states, and put each state's `size` Gaussians on clusters of its own."""
        random, states = np.random.default_rng(seed), len(topology.start)
        if topology.is_left_to_right:
            owners = (data.progress() * states).astype(int)
        else:
            _, owners = k_means(data.frames, states, random)
        dealt = (data.frames[owners == state] for state in range(states))
        means = np.vstack([k_means(own if len(own) else data.frames, size, random)[0] for own in dealt])
        variances = np.tile(np.maximum(data.frames.var(axis=0, dtype=float), floor), (len(means), 1))
        bounds = np.arange(states + 1) * size
        return cls(topology, Mixtures(np.full(len(means), 1 / size), means, variances, bounds))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Hmm":
        topology = Topology(arrays["start"], arrays["transitions"], arrays["final"])
        return cls(topology, Mixtures.from_arrays(arrays))

    def to_arrays(self) -> Arrays:
        return {**vars(self.topology), **self.mixtures.to_arrays()}

    def accumulate(self, data: Sequences) -> Statistics:
        return reduce(lambda a, b: Statistics(*map(add, a, b)), map(self._statistics, self._blocks(data)))

    def updated(self, statistics: Statistics, floor: np.ndarray) -> tuple["Hmm", Repairs]:
        mixtures, repairs = self.mixtures.updated(statistics.moments, floor)
        return Hmm(self.topology.updated(statistics.starts, statistics.moves), mixtures), repairs

    def score(self, data: Sequences) -> Scores:
        parts = [self._forward(block)[1] for block in self._blocks(data)]
        return Scores(*map(np.concatenate, zip(*parts, strict=True)))

    def decode(self, data: Sequences) -> np.ndarray:
        """Each frame's state on the best path; -1 in a sequence too short to reach a final state."""
        start, transitions, final = vars(self.topology).values()
        sources, targets = transitions.nonzero()
        graph = Graph.of_arcs(
            np.arange(len(start)),
            np.log(start, out=np.full(len(start), IMPOSSIBLE), where=start > 0),
            np.where(final, 0, IMPOSSIBLE),
            (sources, targets, np.log(transitions[sources, targets])),
        )
        densities = self.mixtures.log_densities
        return np.concatenate([best_paths(graph, densities(b.frames), b.bounds) for b in self._blocks(data)])

    def _blocks(self, data: Sequences) -> list[Sequences]:
        return list(data.blocks(BLOCK_CELLS // self.mixtures.states))

    def _statistics(self, block: Sequences) -> Statistics:
        forward, scores = self._forward(block)
        starts, moves, shares = _backward_pass(forward, block.bounds, self.topology.transitions.T.copy())
        moments = self.mixtures.moments(block.frames, Occupancy(*_occupancy(shares)))
        return Statistics(scores.log_likelihoods.sum(), starts, moves, moments)

    def _forward(self, block: Sequences) -> tuple[np.ndarray, Scores]:
        densities = self.mixtures.log_densities(block.frames)
        peaks = densities.max(axis=0)
        # Fourth roots, so that the quick float32 exponential covers the range that float64 can follow.
        roots = np.exp(np.maximum((densities - peaks) / 4, np.float32(np.log(TINY) / 4)))
        forward, scales, too_short = _forward_pass(roots, block.bounds, *vars(self.topology).values())
        return forward, Scores(np.add.reduceat(np.log(scales) + peaks, block.bounds[:-1]), too_short)


@kernel
def _forward_pass(
    roots: np.ndarray, bounds: np.ndarray, start: np.ndarray, transitions: np.ndarray, final: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The forward pass: each state's probability in each frame, given the frames so far.

    Also each frame's scale, which multiply to the likelihood, and the sequences that are too short.
    """
    states, frames = roots.shape
    forward, scales = np.zeros((frames, states)), np.empty(frames)
    too_short = np.zeros(len(bounds) - 1, np.bool_)
    for sequence in range(len(bounds) - 1):
        first, last = bounds[sequence], bounds[sequence + 1] - 1
        for j in range(states):
            forward[first, j] = start[j]
        for t in range(first, last + 1):
            now = forward[t]
            if t == last:
                too_short[sequence] = not (now * final).any()
                for j in range(states):
                    now[j] *= final[j] or too_short[sequence]
            total = 0.0
            for j in range(states):
                now[j] *= np.float64(roots[j, t]) ** 4
                total += now[j]
            scales[t] = total
            for j in range(states):
                now[j] = max(now[j] / total, TINY) if now[j] > 0 else 0.0
            if t < last:
                following = forward[t + 1]
                for i in range(states):
                    here = now[i]
                    for j in range(states):
                        following[j] += here * transitions[i, j]
    return forward, scales, too_short


@kernel
def _backward_pass(
    forward: np.ndarray, bounds: np.ndarray, arrivals: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The backward pass: the expected starts and moves, and each state's share of each frame.

    Each share is handed back to the states that led to it. That needs no densities, cannot overflow,
    and can pass over the many states with no share. `arrivals` is the transposed transitions.
    """
    frames, states = forward.shape
    starts, moves, shares = (
        np.zeros(states),
        np.zeros((states, states)),
        np.empty((states, frames), np.float32),
    )
    later, now = np.empty(states), np.empty(states)
    for sequence in range(len(bounds) - 1):
        first, last = bounds[sequence], bounds[sequence + 1] - 1
        for t in range(last, first - 1, -1):
            filtered = forward[t]
            for i in range(states):
                now[i] = filtered[i] if t == last else 0.0
            for j in range(states if t < last else 0):
                if later[j] > LEAST_SHARE / 100:
                    predicted = 0.0
                    for i in range(states):
                        predicted += filtered[i] * arrivals[j, i]
                    scale = later[j] / predicted
                    for i in range(states):
                        flow = filtered[i] * arrivals[j, i] * scale
                        now[i] += flow
                        moves[j, i] += flow
            for i in range(states):
                later[i] = shares[i, t] = now[i]
        for i in range(states):
            starts[i] += later[i]
    return starts, moves.T, shares


@kernel
def _occupancy(shares: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    states, frames = shares.shape
    rows, kept = np.empty(shares.size, np.int64), np.empty(shares.size, np.float32)
    bounds, count = np.zeros(states + 1, np.int64), 0
    for state in range(states):
        for t in range(frames):
            rows[count], kept[count] = t, shares[state, t]
            count += shares[state, t] > LEAST_SHARE
        bounds[state + 1] = count
    return rows, kept, bounds
