"""Boundaries as posterior means. The best path puts each on one frame, where many are nearly as likely."""

import numpy as np

from speechgrid_worker.compiled import kernel
from speechgrid_worker.models.acoustic import AcousticModel

REACH = 8  # how many nodes ahead of or behind the best path another may be
SCALE = 0.5  # of log-likelihoods, which are too sure of themselves because frames overlap


def expected_starts(model: AcousticModel, densities: np.ndarray, contexts: np.ndarray) -> np.ndarray:
    """For each frame at which the best path enters a node, and for the clip's end, the expected time of that.

    The paths that count are those through the same nodes.
    """
    entering = np.diff(contexts, prepend=-1) != 0
    scores = SCALE * (densities + np.log1p(-model.leaving).astype(np.float32)[:, None])
    durations = _expected_durations(scores, model.states_of(contexts[entering]), np.cumsum(entering) - 1)
    times = np.zeros(len(contexts) + 1)
    times[np.append(entering, True)] = np.append(0, np.cumsum(durations))
    return times


def phone_ranks(model: AcousticModel, densities: np.ndarray, contexts: np.ndarray) -> np.ndarray:
    """For each frame, 1 if its aligned unit fits it best, and -1 if worst. The states must not be tied."""
    inventory = model.inventory
    fits = np.maximum.reduceat(densities, inventory.bounds[:-1])
    units = inventory.unit_of(inventory.position_of(contexts))
    better = (fits > fits[units, np.arange(len(units))]).sum(axis=0)
    return 1 - 2 * better / (len(fits) - 1)


@kernel
def _expected_durations(scores: np.ndarray, emits: np.ndarray, path: np.ndarray) -> np.ndarray:
    """Forward-backward along a chain, in a band about the path. Column REACH + 1 is the path's own node."""
    frames, nodes, band = len(path), len(emits), 2 * REACH + 3
    likelihoods, forward = np.zeros((2, frames, band))
    for t in range(frames):
        own = scores[emits[path[t]], t]
        for node in range(max(0, path[t] - REACH), min(nodes, path[t] + REACH + 1)):
            ratio = min(max(scores[emits[node], t] - own, -30.0), 30.0)
            likelihoods[t, node - path[t] + REACH + 1] = np.exp(ratio)

    forward[0, REACH + 1] = 1
    for t in range(1, frames):
        moved = path[t] - path[t - 1]
        for i in range(1, band - 1):
            forward[t, i] = likelihoods[t, i] * (forward[t - 1, i + moved] + forward[t - 1, i + moved - 1])
        forward[t] /= forward[t].sum()

    durations, backward = np.zeros(nodes), np.zeros(band)
    backward[REACH + 1] = 1
    for t in range(frames - 1, -1, -1):
        posterior = forward[t] * backward
        posterior /= posterior.sum()
        for node in range(max(0, path[t] - REACH), min(nodes, path[t] + REACH + 1)):
            durations[node] += posterior[node - path[t] + REACH + 1]
        ahead, moved = backward * likelihoods[t], path[t] - path[max(t - 1, 0)]
        for i in range(1, band - 1):
            backward[i] = ahead[i - moved] + ahead[i - moved + 1]
        backward /= backward.sum()
    return durations
