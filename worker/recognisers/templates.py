"""Whole-word templates, matched by dynamic time warping."""

from collections.abc import Iterable, Sequence

import numpy as np

from shared.results import Arrays
from worker.compiled import IMPOSSIBLE
from worker.models.clips import Clips
from worker.models.distances import as_points, as_queries, negated_roots
from worker.models.lattice import Chains, Moves, batches, word_scores
from worker.models.loudness import trimmed
from worker.models.sequences import Sequences, groups_of
from worker.recognisers import Recogniser

NEAREST = 3  # a word scores the mean of this many of its templates, so that one odd template cannot win


def warped_distances(queries: Sequences, templates: Sequences) -> np.ndarray:
    """For each query and template, the least sum of Euclidean distances along a warping path."""
    origin = templates.frames.mean(axis=0)
    rows = Sequences(as_queries(queries.frames - origin), queries.bounds)
    points = as_points(templates.frames - origin)
    moves = Moves.of(queries.lengths.max(), (0, 0, 0), (1, 1, 1))
    chains = {length: Chains.of([[range(length)]]) for length in set(queries.lengths.tolist())}
    distances = np.empty((len(queries), len(templates)), np.float32)
    for batch in batches(templates.bounds):
        lanes, opening, finish = points[batch.rows.ravel()].T.copy(), batch.opening(), batch.finish()
        for index, query in enumerate(rows):
            scores = word_scores(negated_roots(query @ lanes), chains[len(query)], moves, opening, finish, 1)
            distances[index, batch.clips] = -scores[: len(batch.clips), 0]
    return distances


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
