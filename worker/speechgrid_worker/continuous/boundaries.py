"""Boundaries as posterior means. The best path puts each on one frame, where many are nearly as likely."""

import numpy as np

from speechgrid_worker.compiled import kernel
from speechgrid_worker.models.acoustic import AcousticModel

REACH = 8  # how many nodes ahead of or behind the best path another may be


def expected_starts(
    model: AcousticModel, frames: np.ndarray, contexts: np.ndarray, scale: float
) -> np.ndarray:
    """For each frame at which the best path enters a node, and for the clip's end, the expected time of that.

    The paths that count are those through the same nodes. Their log-likelihoods are multiplied by `scale`.
    """
    entering = np.diff(contexts, prepend=-1) != 0
    states, emits = np.unique(model.states_of(contexts[entering]), return_inverse=True)
    staying = np.log1p(-model.leaving[states]).astype(np.float32)
    scores = scale * (model.mixtures.log_densities(frames, states) + staying[:, None])
    durations = _expected_durations(scores, emits, np.cumsum(entering) - 1)
    times = np.zeros(len(frames) + 1)
    times[np.append(entering, True)] = np.append(0, np.cumsum(durations))
    return times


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
