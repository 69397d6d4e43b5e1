"""An acoustic model: units, the state that each of their contexts uses, and a mixture for each state."""

from dataclasses import dataclass, replace

import numpy as np

from speechgrid_shared.results import Arrays
from speechgrid_worker.models.inventory import FILLER, Inventory
from speechgrid_worker.models.mixtures import Mixtures

FIRST_SPEECH_STATE = FILLER + 1  # silence and the filler are never split by context


@dataclass(frozen=True)
class AcousticModel:
    inventory: Inventory
    mixtures: Mixtures
    leaving: np.ndarray  # each state's probability of moving on after a frame
    tying: np.ndarray  # each context's state; empty if each position is a state, whatever its neighbours

    @classmethod
    def flat(cls, inventory: Inventory, mean: np.ndarray, variance: np.ndarray) -> "AcousticModel":
        shape = (inventory.positions, 1)
        mixtures = Mixtures.single(np.tile(mean, shape), np.tile(variance, shape))
        return cls(inventory, mixtures, np.full(inventory.positions, 0.25), np.empty(0, np.int16))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "AcousticModel":
        inventory = Inventory(arrays["units"], arrays["unit_bounds"], bool(arrays.get("across_words", False)))
        return cls(inventory, Mixtures.from_arrays(arrays), arrays["leaving"], arrays["tying"])

    def to_arrays(self) -> Arrays:
        own = {"units": self.inventory.names, "unit_bounds": self.inventory.bounds}
        own["across_words"] = np.array(self.inventory.across_words)
        return {**own, **self.mixtures.to_arrays(), "leaving": self.leaving, "tying": self.tying}

    def collapsed(self) -> "AcousticModel":
        """With one Gaussian for each state."""
        return replace(self, mixtures=self.mixtures.collapsed)

    def states_of(self, contexts: np.ndarray) -> np.ndarray:
        """Negative where the context is."""
        if len(self.tying):
            return np.where(contexts < 0, -1, self.tying[contexts].astype(np.int64))
        return self.inventory.position_of(contexts)
