"""What every system is to the jobs that train and run it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from speechgrid_shared.results import Arrays
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.inventory import Lexicon


class Ranking(NamedTuple):
    """Each has a row for each clip and a column for each word of the vocabulary."""

    scores: np.ndarray  # higher is better
    unadapted: np.ndarray  # the same from each clip alone, with no use of its speaker's other clips
    probabilities: np.ndarray  # what a row lacks of 1 is the probability of none of these words


class Trainer(ABC):
    """Training in passes whose statistics add up, so that a pass may be spread over many workers."""

    remarks: list[str]  # for the report

    @abstractmethod
    def accumulate(self, number: int, model: Arrays, clips: Clips, state: Arrays) -> tuple[Arrays, Arrays]:
        """One shard's statistics in a pass, and the state, such as its alignment, that its next pass gets.

        In pass 0, the model and the state are empty.
        """

    @abstractmethod
    def combine(self, number: int, statistics: Iterable[Arrays]) -> Arrays:
        """Several shards' statistics as one, which may be combined further. They are read one at a time."""

    @abstractmethod
    def update(self, number: int, model: Arrays, statistics: Arrays) -> Arrays:
        """The model after a pass."""


def added(first: Arrays, second: Arrays) -> Arrays:
    """For statistics that are plain sums."""
    return {name: first[name] + second[name] for name in first}


class System(Trainer):
    """Clips come as the front end made them, with deltas. `normalise` is the experiment's kind of CMVN."""

    def __init__(self, settings: Mapping[str, Any], lexicon: Lexicon, normalise: str):
        self.settings, self.lexicon, self.normalise = settings, lexicon, normalise
        self.remarks = []

    @abstractmethod
    def rank(self, model: Arrays, clips: Clips, vocabulary: Sequence[str], labelled: Clips | None) -> Ranking:
        """Clips of one word each, without their labels. `labelled` are other clips of the same speakers."""
