"""Where an HMM may start, move and end."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Topology:
    start: np.ndarray
    transitions: np.ndarray  # from the row's state to the column's; a zero stays zero in training
    final: np.ndarray  # whether a sequence may end in each state

    def __post_init__(self) -> None:
        states = len(self.start)
        if self.transitions.shape != (states, states) or self.final.shape != (states,):
            raise ValueError("start, transitions and final disagree on the number of states")
        rows = np.vstack([self.start, self.transitions])
        if (rows < 0).any() or not np.allclose(rows.sum(axis=1), 1):
            raise ValueError("the start and each row of transitions must be probabilities that add up to 1")
        if not self.final.any():
            raise ValueError("no state is final")

    @classmethod
    def ergodic(cls, states: int) -> "Topology":
        return cls(np.full(states, 1 / states), np.full((states, states), 1 / states), np.ones(states, bool))

    @classmethod
    def left_to_right(cls, states: int) -> "Topology":
        steps = np.eye(states) + np.eye(states, k=1)
        order = np.arange(states)
        return cls((order == 0).astype(float), steps / steps.sum(axis=1, keepdims=True), order == states - 1)

    @property
    def is_left_to_right(self) -> bool:
        return len(self.start) > 1 and not np.tril(self.transitions, -1).any()

    def updated(self, starts: np.ndarray, moves: np.ndarray) -> "Topology":
        return Topology(_estimate(starts, self.start), _estimate(moves, self.transitions), self.final)


def _estimate(counts: np.ndarray, old: np.ndarray) -> np.ndarray:
    """A trace of a count on every allowed arc keeps it open, and gives a state that was never left a row."""
    counts = counts + 1e-10 * (old > 0)
    return counts / counts.sum(axis=-1, keepdims=True)
