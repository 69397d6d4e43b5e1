"""Linear maps from spliced frames to the few dimensions that Gaussians model: deltas or PCA, then LDA."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from speechgrid_shared.results import Arrays
from speechgrid_worker.features.cepstra import with_deltas
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.mixtures import Occupancy
from speechgrid_worker.models.sequences import Sequences

DIMENSIONS = 40
REACH = 0.04  # seconds of frames that are spliced on either side
MOST_SPLICED = 400  # columns; frames too wide to splice within it already describe their surroundings
CEPSTRA, MOST_CEPSTRA = 13, 24  # the first 13 get deltas, unless frames are too wide to be cepstra
RIDGE = 1e-4  # share of the mean variance that is added to each, for columns that repeat or never vary


@dataclass(frozen=True)
class Projection:
    matrix: np.ndarray  # float32; a row for each column of the spliced frames, and a last one that is added

    def __call__(self, clips: Clips) -> Clips:
        data = clips.sequences
        reach = len(self.matrix[:-1]) // data.frames.shape[1] // 2
        projected = np.concatenate([spliced(frames, reach) @ self.matrix[:-1] for frames in data])
        return clips.with_frames(projected + self.matrix[-1])

    def then(self, transform: np.ndarray) -> "Projection":
        """Followed by a square transform of column vectors."""
        return Projection((self.matrix @ transform.T).astype(np.float32))


def reach_of(width: int, step: float) -> int:
    """How many frames are spliced on either side."""
    return max(0, min(round(REACH / step), (MOST_SPLICED // width - 1) // 2))


def spliced(frames: np.ndarray, reach: int) -> np.ndarray:
    """Each frame between its neighbours. The ends repeat."""
    padded = frames.take(np.arange(-reach, len(frames) + reach), axis=0, mode="clip")
    width = frames.shape[1]
    return np.ascontiguousarray(sliding_window_view(padded.ravel(), (2 * reach + 1) * width)[::width])


def scatter_of(frames: np.ndarray) -> np.ndarray:
    """The sum of the outer products of [x, 1]."""
    extended = np.column_stack([frames, np.ones(len(frames), np.float32)])
    return (extended.T @ extended).astype(float)


def first_projection(scatter: np.ndarray, reach: int) -> Projection:
    """For the flat start: the frames, or their principal components, with deltas."""
    mean, covariance = _mean_and_covariance(scatter)
    if len(mean) <= MOST_CEPSTRA:
        statics = np.eye(len(mean))[:, :CEPSTRA]
    else:
        variances, axes = np.linalg.eigh(_with_ridge(covariance))
        statics = (axes / np.sqrt(variances))[:, ::-1][:, : CEPSTRA if reach else DIMENSIONS]
    span = 2 * reach + 1
    taps = with_deltas(np.eye(span, dtype=np.float32), 2 if reach else 0)[reach].reshape(-1, span)
    matrix = np.kron(taps.T, statics)
    return _centred(matrix, np.tile(mean, span))


def lda(scatter: np.ndarray, sums: np.ndarray) -> Projection:
    """The directions that best tell the states apart, with unit variance within a state.

    `sums` has each state's sum of [x, 1], and `scatter` is that of the same frames.
    """
    mean, total = _mean_and_covariance(scatter)
    counts = sums[:, -1:]
    offsets = sums[:, :-1] - counts * mean
    between = offsets.T @ (offsets / np.maximum(counts, 1)) / counts.sum()
    few = len(mean) / counts.sum()  # with few frames for each column, some directions seem not to vary
    within = _with_ridge(total - between + few * np.diag(total.diagonal()))
    whitening = np.linalg.inv(np.linalg.cholesky(within))
    _, axes = np.linalg.eigh(whitening @ between @ whitening.T)
    return _centred(whitening.T @ axes[:, ::-1][:, :DIMENSIONS], mean)


def _mean_and_covariance(scatter: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    averages = scatter / scatter[-1, -1]
    mean = averages[-1, :-1]
    return mean, averages[:-1, :-1] - np.outer(mean, mean)


def _with_ridge(covariance: np.ndarray) -> np.ndarray:
    return covariance + (RIDGE * covariance.diagonal().mean() + 1e-9) * np.eye(len(covariance))


def _centred(matrix: np.ndarray, mean: np.ndarray) -> Projection:
    return Projection(np.vstack([matrix, -mean @ matrix]).astype(np.float32))


def lda_statistics(data: Sequences, path: np.ndarray, states: int, reach: int) -> Arrays:
    """The scatter of the spliced frames, and each state's sum of [x, 1]."""
    frames = np.concatenate([spliced(frames, reach) for frames in data])
    rows, _, bounds = Occupancy.of_path(path, states)
    by_state = frames[rows[bounds[0] :]]
    sums = [own.sum(axis=0) for own in np.split(by_state, bounds[1:-1] - bounds[0])]
    return {"scatter": scatter_of(by_state), "sums": np.column_stack([sums, np.diff(bounds)])}
