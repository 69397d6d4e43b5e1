"""Recognisers: each learns from labelled clips, and scores a vocabulary for unlabelled ones."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from speechgrid_shared.errors import InputError
from speechgrid_shared.results import Arrays
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.inventory import Lexicon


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
