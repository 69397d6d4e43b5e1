"""Dynamic time warping of many queries against many templates."""

import numpy as np

from speechgrid_worker.compiled import IMPOSSIBLE, kernel
from speechgrid_worker.models.distances import as_points, as_queries
from speechgrid_worker.models.sequences import Sequences
from speechgrid_worker.models.trellis import LANES, batches


def warped_distances(queries: Sequences, templates: Sequences) -> np.ndarray:
    """For each query and template, the least sum of Euclidean distances along a warping path."""
    origin = templates.frames.mean(axis=0)
    rows = Sequences(as_queries(queries.frames - origin), queries.bounds)
    points = as_points(templates.frames - origin)
    distances = np.empty((len(queries), len(templates)), np.float32)
    for batch in batches(templates.bounds):
        # Spare columns, or rows would often lie a power of two apart and contend for the same cache lines.
        lanes = points[np.pad(batch.rows.ravel(), (0, 16))].T.copy()
        ends = (batch.lengths * LANES + np.arange(LANES))[: len(batch.clips)]
        squares = np.empty((queries.lengths.max(), lanes.shape[1]), np.float32)
        for index, query in enumerate(rows):
            np.matmul(query, lanes, out=squares[: len(query)])
            distances[index, batch.clips] = _last_row(squares[: len(query)])[ends]
    return distances


@kernel
def _last_row(squares: np.ndarray) -> np.ndarray:
    """With no constants to add, the root and the step fit one loop: twice as fast as the general trellis."""
    above = np.full(LANES + squares.shape[1], -IMPOSSIBLE, np.float32)
    row = above.copy()
    above[:LANES] = 0
    for frame in range(len(squares)):
        square = squares[frame]
        row[:LANES] = -IMPOSSIBLE
        for i in range(len(square)):  # rounding can leave a tiny square just below zero
            row[i + LANES] = min(min(above[i], above[i + LANES]), row[i]) + np.sqrt(abs(square[i]))
        above, row = row, above
    return above
