"""fMLLR: an affine transform of each speaker's frames that makes them likelier under a model.

The target is one Gaussian a state. That lets frames be pooled by state, at a fortieth of the usual cost.
"""

from itertools import pairwise

import numpy as np

from speechgrid_worker.compiled import kernel
from speechgrid_worker.models.acoustic import FIRST_SPEECH_STATE, AcousticModel
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.mixtures import Mixtures, Occupancy
from speechgrid_worker.models.sequences import groups_of, rows_of

LEAST_FRAMES = 300  # a speaker with less speech keeps the identity
PRIOR_FRAMES = 100.0  # the pull towards the identity
SWEEPS = 20


def estimate(
    model: AcousticModel, clips: Clips, states: np.ndarray, prior_frames: float = PRIOR_FRAMES
) -> np.ndarray:
    """A transform [A b] for each speaker, in sorted order, from each frame's state."""
    target, data = model.mixtures.collapsed, clips.sequences
    speakers = (rows_of(data.bounds, members) for members in groups_of(clips.speaker).values())
    spoken = (rows[states[rows] >= FIRST_SPEECH_STATE] for rows in speakers)
    return np.array([_transform(target, data.frames, rows, states[rows], prior_frames) for rows in spoken])


def transformed(clips: Clips, transforms: np.ndarray) -> Clips:
    """With no transforms, the clips as they are."""
    if not len(transforms):
        return clips
    source, frames = clips.sequences.frames, np.empty_like(clips.sequences.frames)
    _, speakers = np.unique(clips.speaker, return_inverse=True)
    changes = np.flatnonzero(np.diff(speakers, prepend=-1, append=-1))
    for first, last in pairwise(changes):  # each run of one speaker's clips
        rows = slice(clips.sequences.bounds[first], clips.sequences.bounds[last])
        transform = transforms[speakers[first]].astype(np.float32)
        np.matmul(source[rows], transform[:, :-1].T, out=frames[rows])
        frames[rows] += transform[:, -1]
    return clips.with_frames(frames)


def _transform(
    target: Mixtures, frames: np.ndarray, rows: np.ndarray, states: np.ndarray, prior_frames: float
) -> np.ndarray:
    """From these rows of the frames, and their states."""
    width, count = frames.shape[1], len(rows)
    identity = np.eye(width, width + 1)
    if count < LEAST_FRAMES:
        return identity
    order, _, bounds = Occupancy.of_path(states, target.states)
    extended = np.ones((len(rows), width + 1))
    extended[:, :-1] = frames.take(rows[order], axis=0)
    seen = np.flatnonzero(np.diff(bounds))
    scatters = np.empty((len(seen), width + 1, width + 1))
    for scatter, state in zip(scatters, seen, strict=True):
        own = extended[bounds[state] : bounds[state + 1]]
        np.matmul(own.T, own, out=scatter)
    precisions = 1 / target.variances[seen]
    quadratic = np.tensordot(precisions, scatters, (0, 0))
    linear = (precisions * target.means[seen]).T @ scatters[:, -1]

    pull = prior_frames / count * np.einsum("ijj->ij", quadratic) + 1e-6
    inverses = np.linalg.inv(quadratic + pull[:, :, None] * np.eye(width + 1))
    return optimise_rows(inverses, linear + pull * identity, float(count))


@kernel
def optimise_rows(inverses: np.ndarray, linear: np.ndarray, count: float) -> np.ndarray:
    """Gales's update of one row at a time. A's inverse follows along by rank-one corrections."""
    width = len(linear)
    transform, cofactors = np.zeros((width, width + 1)), np.zeros((width, width + 1))
    for i in range(width):
        transform[i, i] = cofactors[i, i] = 1  # row i of `cofactors` is column i of A's inverse
    along, base = np.empty(width + 1), np.empty(width + 1)
    for _ in range(SWEEPS):
        for i in range(width):
            for j in range(width + 1):
                along[j], base[j] = _dot(inverses[i, j], cofactors[i]), _dot(inverses[i, j], linear[i])
            a, b = _dot(along, cofactors[i]), _dot(base, cofactors[i])
            step = (np.sqrt(b * b + 4 * a * count) - b) / (2 * a)
            for j in range(width + 1):
                transform[i, j] = step * along[j] + base[j]
                cofactors[i, j] /= step * a + b
            for other in range(width):
                overlap = _dot(transform[i], cofactors[other]) if other != i else 0.0
                for j in range(width):
                    cofactors[other, j] -= overlap * cofactors[i, j]
    return transform


@kernel
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total
