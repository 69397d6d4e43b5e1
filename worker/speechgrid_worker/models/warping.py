"""Dynamic time warping of many queries against many templates."""

import numpy as np

from speechgrid_worker.compiled import IMPOSSIBLE, kernel
from speechgrid_worker.models.distances import as_points, as_queries
from speechgrid_worker.models.sequences import Sequences
from speechgrid_worker.models.trellis import LANES, batches


class Warper:
    """Templates side by side. Laying them out takes longer than warping one query."""

    def __init__(self, templates: Sequences):
        self._origin, self._count = templates.frames.mean(axis=0), len(templates)
        points = as_points(templates.frames - self._origin)
        self._batches = []
        for batch in batches(templates.bounds):
            # Spare columns, or rows would often lie a power of two apart and contend for cache lines.
            lanes = points[np.pad(batch.rows.ravel(), (0, 16))].T.copy()
            ends = (batch.lengths * LANES + np.arange(LANES))[: len(batch.clips)]
            self._batches.append((batch.clips, lanes, ends))

    def distances(self, queries: Sequences) -> np.ndarray:
        rows = Sequences(as_queries(queries.frames - self._origin), queries.bounds)
        distances = np.empty((len(queries), self._count), np.float32)
        for members, lanes, ends in self._batches:
            squares = np.empty((queries.lengths.max(), lanes.shape[1]), np.float32)
            for index, query in enumerate(rows):
                np.matmul(query, lanes, out=squares[: len(query)])
                distances[index, members] = _last_row(squares[: len(query)])[ends]
        return distances


def warped_distances(queries: Sequences, templates: Sequences) -> np.ndarray:
    """For each query and template, the least sum of Euclidean distances along a warping path."""
    return Warper(templates).distances(queries)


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
