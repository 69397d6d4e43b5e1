"""The simple interface that plugins implement, and the system that runs one."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from speechgrid_shared.errors import InputError
from speechgrid_shared.results import Arrays
from speechgrid_worker.compiled import IMPOSSIBLE
from speechgrid_worker.features.normalise import PRIOR, normalised, prior_of
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.inventory import Lexicon
from speechgrid_worker.models.sequences import groups_of
from speechgrid_worker.systems.base import Ranking, System
from speechgrid_worker.systems.confidence import softened


class Recogniser(ABC):
    def __init__(self, settings: Mapping[str, Any], lexicon: Lexicon):
        self.settings = settings  # a plugin's are the experiment's `options`, as text
        self.lexicon = lexicon  # empty but for recognisers of phones
        self.remarks: list[str] = []  # for the report

    @abstractmethod
    def train(self, examples: Clips) -> Arrays:
        """The model, as plain arrays."""

    @abstractmethod
    def score(self, model: Arrays, clips: Clips, vocabulary: Sequence[str]) -> np.ndarray:
        """A row for each clip and a column for each word; higher is better, best on a log scale."""

    def adapt(self, model: Arrays, examples: Clips) -> Arrays:
        """The model for one speaker, from that speaker's labelled clips."""
        raise InputError(f"the recogniser {type(self).__name__} cannot adapt: take 'adapt' out of the split")


class RecogniserSystem(System):
    """Trains in one pass, whose statistics are the clips themselves."""

    recogniser_class: type[Recogniser]

    def __init__(self, settings: Mapping[str, Any], lexicon: Lexicon, normalise: str):
        super().__init__(settings, lexicon, normalise)
        self.recogniser = self.recogniser_class(settings, lexicon)
        self.remarks = self.recogniser.remarks

    def accumulate(self, number: int, model: Arrays, clips: Clips, state: Arrays) -> tuple[Arrays, Arrays]:
        examples = self._needed(normalised(clips, self.normalise))
        return {**examples.to_arrays(), PRIOR: prior_of(clips, self.normalise)}, {}

    def combine(self, number: int, statistics: Iterable[Arrays]) -> Arrays:
        parts = [dict(part) for part in statistics]
        examples = self._needed(Clips.from_arrays(*parts))
        return {**examples.to_arrays(), PRIOR: np.sum([part[PRIOR] for part in parts], axis=0)}

    def update(self, number: int, model: Arrays, statistics: Arrays) -> Arrays:
        return {**self.recogniser.train(Clips.from_arrays(statistics)), PRIOR: statistics[PRIOR]}

    def rank(self, model: Arrays, clips: Clips, vocabulary: Sequence[str], labelled: Clips | None) -> Ranking:
        clips = normalised(clips, self.normalise, model[PRIOR])
        examples = normalised(labelled, self.normalise, model[PRIOR]) if labelled else clips.take([])
        own_examples = groups_of(examples.speaker)
        scores = np.empty((len(clips), len(vocabulary)))
        for speaker, rows in groups_of(clips.speaker).items():
            own_model = model
            if speaker in own_examples:
                own_model = self.recogniser.adapt(model, examples.take(own_examples[speaker]))
            scores[rows] = self._scores(own_model, clips.take(rows), vocabulary)
        return Ranking(scores, scores, softened(scores))

    def _needed(self, examples: Clips) -> Clips:
        """Those that training needs."""
        return examples

    def _scores(self, model: Arrays, clips: Clips, vocabulary: Sequence[str]) -> np.ndarray:
        scores = np.asarray(self.recogniser.score(model, clips, vocabulary))
        if scores.shape != (len(clips), len(vocabulary)) or np.isnan(scores).any():
            name = self.recogniser_class.__name__
            raise InputError(f"the recogniser {name} gave no score for some clip and word")
        return np.clip(scores, IMPOSSIBLE, -IMPOSSIBLE)


def adapted(recogniser_class: type[Recogniser]) -> type[System]:
    """The system that runs a plugin's recogniser."""
    return type(recogniser_class.__name__, (RecogniserSystem,), {"recogniser_class": recogniser_class})
