"""Whole-word templates, matched by dynamic time warping."""

from collections.abc import Iterable, Sequence

import numpy as np

from speechgrid_shared.results import Arrays
from speechgrid_worker.compiled import IMPOSSIBLE, kernel
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.distances import as_points, as_queries
from speechgrid_worker.models.loudness import trimmed
from speechgrid_worker.models.sequences import Sequences, groups_of
from speechgrid_worker.models.trellis import LANES, batches
from speechgrid_worker.recognisers import Recogniser

NEAREST = 3  # a word scores the mean of this many of its templates, so that one odd template cannot win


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


class Templates(Recogniser):
    def train(self, examples: Clips) -> Arrays:
        """Of a word with too many examples, an even spread is kept, which covers the speakers."""
        most = self.settings["templates"]
        groups: Iterable[np.ndarray] = groups_of(examples.word).values()
        kept = [own[np.linspace(0, len(own) - 1, min(len(own), most)).astype(int)] for own in groups]
        return trimmed(examples).take(np.concatenate(kept)).to_arrays()

    def adapt(self, model: Arrays, examples: Clips) -> Arrays:
        return Clips.from_arrays(model, self.train(examples)).to_arrays()

    def score(self, model: Arrays, clips: Clips, vocabulary: Sequence[str]) -> np.ndarray:
        templates, clips = Clips.from_arrays(model), trimmed(clips)
        distances = warped_distances(clips.sequences, templates.sequences)
        lengths = clips.sequences.lengths[:, None]
        distances *= lengths / np.maximum(
            lengths, templates.sequences.lengths
        )  # as if the path were the clip's length
        groups, scores = groups_of(templates.word), np.full((len(clips), len(vocabulary)), IMPOSSIBLE)
        for column, word in enumerate(vocabulary):
            if word in groups:
                scores[:, column] = -np.sort(distances[:, groups[word]], axis=1)[:, :NEAREST].mean(axis=1)
        return scores
