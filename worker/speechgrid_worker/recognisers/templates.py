"""Whole-word templates, matched by dynamic time warping."""

from collections.abc import Iterable, Sequence

import numpy as np

from speechgrid_shared.results import Arrays
from speechgrid_worker.compiled import IMPOSSIBLE
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.loudness import trimmed
from speechgrid_worker.models.sequences import groups_of
from speechgrid_worker.models.warping import warped_distances
from speechgrid_worker.recognisers import Recogniser

NEAREST = 3  # a word scores the mean of this many of its templates, so that one odd template cannot win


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
