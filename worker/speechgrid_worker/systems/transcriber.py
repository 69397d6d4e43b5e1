"""Systems that take audio and give words: pretrained models, and plugins."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from speechgrid_shared.hypotheses import Word
from speechgrid_shared.results import Arrays


class Transcriber(ABC):
    """A worker makes one, and then calls `transcribe` for many utterances."""

    Settings: ClassVar[Any] = None  # a pydantic model, which checks the experiment's `options`
    sample_rate = 16000

    def __init__(self, settings: Any):
        self.settings = settings

    @abstractmethod
    def transcribe(self, samples: np.ndarray) -> str | Sequence[str | Word]:
        """The samples are float32 and mono, between -1 and 1."""


class Pretrained(Transcriber):
    def __init__(self, settings: Mapping[str, Any], model: Arrays):
        from speechgrid_worker.pretrained import load_transcriber

        self.settings, self._model = settings, load_transcriber(model)
        self.sample_rate, self.size_mb = self._model.rate, self._model.size_mb

    def transcribe(self, samples: np.ndarray) -> list[Word]:
        ((words, starts, ends, confidences),) = self._model.transcribe([samples], self.settings["language"])
        unknown = [None] * len(words)
        return list(map(Word, words, starts or unknown, ends or unknown, confidences))
