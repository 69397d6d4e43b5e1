"""Whole-word templates, matched by dynamic time warping."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from speechgrid_shared.results import Arrays
from speechgrid_worker.compiled import IMPOSSIBLE
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.loudness import trimmed
from speechgrid_worker.models.sequences import groups_of
from speechgrid_worker.models.warping import Warper
from speechgrid_worker.systems.recogniser import Recogniser, RecogniserSystem

NEAREST = 3  # a word scores the mean of this many of its templates, so that one odd template cannot win


class NearestTemplates(Recogniser):
    _latest: tuple[np.ndarray, Warper] | None = None  # a model's frames, and their layout

    def train(self, examples: Clips) -> Arrays:
        return _trimmed(examples).to_arrays()

    def adapt(self, model: Arrays, examples: Clips) -> Arrays:
        return Clips.from_arrays(model, self.train(examples)).to_arrays()

    def score(self, model: Arrays, clips: Clips, vocabulary: Sequence[str]) -> np.ndarray:
        templates, clips = Clips.from_arrays(model), _trimmed(clips)
        if not self._latest or self._latest[0] is not model["frames"]:
            self._latest = model["frames"], Warper(templates.sequences)
        distances = self._latest[1].distances(clips.sequences)
        lengths = clips.sequences.lengths[:, None]
        distances *= lengths / np.maximum(
            lengths, templates.sequences.lengths
        )  # as if the path were the clip's length
        groups, scores = groups_of(templates.word), np.full((len(clips), len(vocabulary)), IMPOSSIBLE)
        for column, word in enumerate(vocabulary):
            if word in groups:
                scores[:, column] = -np.sort(distances[:, groups[word]], axis=1)[:, :NEAREST].mean(axis=1)
        return scores


class Templates(RecogniserSystem):
    recogniser_class = NearestTemplates

    def _needed(self, words: np.ndarray, turns: np.ndarray) -> np.ndarray:
        """Of a word with too many examples, the speakers give theirs in turn."""
        most = self.settings["templates"]
        kept = [own[np.argsort(turns[own], kind="stable")[:most]] for own in groups_of(words).values()]
        return np.sort(np.concatenate([np.empty(0, np.int64), *kept]))


def _trimmed(clips: Clips) -> Clips:
    """Each by its own loudness, so that a clip's score owes nothing to its fellows."""
    apart = replace(clips, speaker=np.arange(len(clips)))
    return replace(trimmed(apart), speaker=clips.speaker, energy=None)
