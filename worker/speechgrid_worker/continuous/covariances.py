"""Each state's full covariance, and the one rotation (MLLT) that brings them all nearest to diagonal."""

import numpy as np

from speechgrid_worker.models.fmllr import optimise_rows
from speechgrid_worker.models.mixtures import Occupancy

PRIOR_FRAMES = 40.0  # the weight of the pooled covariance in each state's
MLLT_ROUNDS = 10


def state_scatters(frames: np.ndarray, path: np.ndarray, states: int) -> np.ndarray:
    """For each state, the upper triangle of the scatter of its frames."""
    rows, _, bounds = Occupancy.of_path(path, states)
    extended = np.column_stack([frames[rows], np.ones(len(rows), np.float32)])
    scatters = np.zeros((states, extended.shape[1], extended.shape[1]), np.float32)
    for state in np.flatnonzero(np.diff(bounds)):
        own = extended[bounds[state] : bounds[state + 1]]
        np.matmul(own.T, own, out=scatters[state])
    return scatters[:, *np.triu_indices(extended.shape[1])]


def gaussians_of(scatters: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each state's count, mean and covariance."""
    size = int(np.sqrt(2 * scatters.shape[1]))
    index = np.zeros((size, size), int)
    index[np.triu_indices(size)] = np.arange(scatters.shape[1])
    full = scatters.astype(float)[:, np.maximum(index, index.T)]
    counts, sums = full[:, -1, -1], full[:, -1, :-1]
    means = sums / np.maximum(counts, 1)[:, None]
    centred = full[:, :-1, :-1] - sums[:, :, None] * means[:, None, :]
    identity = np.eye(size - 1)  # what LDA made it
    pooled = (centred.sum(axis=0) + PRIOR_FRAMES * identity) / (counts.sum() + PRIOR_FRAMES)
    return counts, means, (centred + PRIOR_FRAMES * pooled) / (counts + PRIOR_FRAMES)[:, None, None]


def mllt(counts: np.ndarray, covariances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The transform, and each state's variances after it. The two are estimated in turn."""
    width = covariances.shape[1]
    transform, flat = np.eye(width), covariances.reshape(len(counts), -1).astype(np.float32)
    for _ in range(MLLT_ROUNDS):
        weights = (counts[:, None] / _variances(flat, transform)).astype(np.float32)
        quadratic = transform @ (weights.T @ flat).reshape(width, width, width) @ transform.T
        inverses = np.pad(np.linalg.inv(quadratic), [(0, 0), (0, 1), (0, 1)])  # there is no offset
        step = optimise_rows(inverses, np.zeros((width, width + 1)), counts.sum())
        transform = step[:, :-1] @ transform
    return transform, _variances(flat, transform).astype(float)


def _variances(flat: np.ndarray, transform: np.ndarray) -> np.ndarray:
    squares = (transform[:, :, None] * transform[:, None, :]).reshape(len(transform), -1)
    return flat @ squares.T.astype(np.float32)
