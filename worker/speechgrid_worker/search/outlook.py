"""Acoustic look-ahead: how well the frames to come can go on from each state, whatever the words.

It is a backward Viterbi pass in which a state may be followed by any that follows it somewhere in the
network. Pruning adds it to a token's score, and so drops now the tokens that the next frames would drop.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import scipy.sparse

from speechgrid_worker.compiled import IMPOSSIBLE, kernel, larger
from speechgrid_worker.search.network import NO_STATE, Network

WINDOW, HORIZON = 250, 25  # frames taken at a time, and seen beyond them
MOVE_COST = 0.5  # of changing state, which stands in for the language model


def state_pairs(network: Network, states: int) -> np.ndarray:
    """A row for each state and each state that may follow it."""
    places, marks = len(network.state), np.ones(len(network.target), bool)
    links = scipy.sparse.csr_array((marks, network.target, network.links), (places, places))
    is_junction = network.state == NO_STATE
    emitting, junctions = np.flatnonzero(~is_junction), np.flatnonzero(is_junction)
    entries = np.ones(len(emitting), bool), (emitting, network.state[emitting])
    emits = scipy.sparse.csr_array(entries, (places, states))
    adjacent = links @ emits
    pairs = (emits.T @ (adjacent + links[:, junctions] @ adjacent[junctions])).tocsr()
    first, second = pairs.nonzero()
    ranks = np.arange(len(first)) - pairs.indptr[first]  # so that no row waits for the result of the last
    return np.column_stack([first, second])[np.argsort(ranks, kind="stable")].astype(np.uint32)


def windows(blocks: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, int]]:
    """Runs of frames, each with how many of them are its own. They do not depend on how blocks are cut."""
    held = None
    for block in blocks:
        held = block if held is None else np.concatenate([held, block])
        while len(held) >= WINDOW + HORIZON:
            yield held[: WINDOW + HORIZON], WINDOW
            held = held[WINDOW:]
    if held is not None:
        yield held, len(held)


@kernel
def outlook(
    log_likelihoods: np.ndarray, transitions: np.ndarray, pairs: np.ndarray, scale: float
) -> np.ndarray:
    """For each frame and state: the score of the frames after it, and the best score of this frame and
    those for a token that has just left the state. A last column is for NO_STATE."""
    frames, states = log_likelihoods.shape
    out = np.full((frames, 2, states + 1), IMPOSSIBLE, np.float32)
    staying = (scale * transitions[:, 0]).astype(np.float32)
    leaving = (scale * transitions[:, 1] - MOVE_COST).astype(np.float32)
    later, entering = np.zeros(states, np.float32), np.zeros(states, np.float32)
    for t in range(frames - 1, -1, -1):
        heard, ahead, on_leaving, best = log_likelihoods[t], out[t, 0], out[t, 1], np.float32(IMPOSSIBLE)
        for state in range(states):
            ahead[state] = later[state]
            entering[state] = np.float32(scale) * heard[state] + later[state]
            best = larger(best, entering[state])
        for i in range(len(pairs)):
            on_leaving[pairs[i, 0]] = larger(on_leaving[pairs[i, 0]], entering[pairs[i, 1]])
        for state in range(states):
            later[state] = larger(entering[state] + staying[state], on_leaving[state] + leaving[state]) - best
        ahead[states], on_leaving[states] = 0, best
    return out
