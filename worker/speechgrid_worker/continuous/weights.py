"""The language model's weight and the insertion penalty: which to try, and which to take."""

import numpy as np
from scipy.ndimage import gaussian_filter

from speechgrid_shared.hypotheses import Word
from speechgrid_worker.search.lattice import Lattice

WEIGHTS = (2.0, 3.0, 4.5, 6.0, 8.0, 10.0, 12.0, 14.0, 16.0, 18.0, 21.0, 25.0)
PENALTIES = (-2.0, -1.0, 0.0, 1.0, 2.0, 4.0)
USUAL = 14.0, 0.0


def best_weights(errors: np.ndarray) -> tuple[float, float]:
    """`errors` has a row for each weight and a column for each penalty.

    A small set's counts are noisy, so neighbours are averaged, and a tie goes to the usual values.
    """
    smoothed = gaussian_filter(errors.astype(float), 0.6, mode="nearest")
    oddness = np.add.outer(
        np.abs(np.log(np.divide(WEIGHTS, USUAL[0]))), np.abs(np.subtract(PENALTIES, USUAL[1]))
    )
    row, column = np.unravel_index((smoothed + 0.1 * oddness).argmin(), errors.shape)
    return WEIGHTS[row], PENALTIES[column]


def words_in(
    lattice: Lattice, vocabulary: np.ndarray, step: float, weight: float, penalty: float
) -> list[Word]:
    """Those of the best path. `step` is a frame's seconds."""
    best = lattice.best_path(weight, penalty)
    starts, ends = ((frames * step).round(3).tolist() for frames in (best.starts, best.ends))
    return list(map(Word, vocabulary[best.words].tolist(), starts, ends, best.confidences.tolist()))
