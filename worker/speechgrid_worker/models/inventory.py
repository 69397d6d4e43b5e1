"""The units of an acoustic model, phones or whole words, and words spelt in them.

Each unit is a left-to-right run of positions. A context is one number for a position together with the
units to its left and right in the word; silence stands for the word's edge.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from speechgrid_worker.models.sequences import bounds_of

SILENCE, FILLER = 0, 1  # units of one position each; the filler stands for any word without a pronunciation
LEAST_FRAMES = 3  # of a silence or a filler

Lexicon = Mapping[str, Sequence[Sequence[str]]]


@dataclass(frozen=True)
class Inventory:
    names: np.ndarray
    bounds: np.ndarray  # unit u has the positions bounds[u]:bounds[u + 1]

    @classmethod
    def of(cls, lengths: Mapping[str, int]) -> "Inventory":
        names = sorted(lengths)
        return cls(np.array(["", "spn", *names]), bounds_of([1, 1, *(lengths[name] for name in names)]))

    @property
    def positions(self) -> int:
        return int(self.bounds[-1])

    def context(self, position: int, left: int = SILENCE, right: int = SILENCE) -> int:
        return (position * len(self.names) + left) * len(self.names) + right

    def parts(self, contexts: np.ndarray) -> tuple[np.ndarray, ...]:
        """The position, left unit and right unit of each context."""
        return np.unravel_index(contexts, (self.positions, len(self.names), len(self.names)))

    def position_of(self, contexts: np.ndarray) -> np.ndarray:
        """A negative context, which marks a frame that was not aligned, stays negative."""
        return contexts // len(self.names) ** 2

    def unit_of(self, positions: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.bounds, positions, "right") - 1

    def pause(self) -> list[int]:
        return [self.context(SILENCE)] * LEAST_FRAMES

    def spell(self, lexicon: Lexicon) -> dict[str, list[list[int]]]:
        """Each word's pronunciations as contexts, but for those with a unit that the model lacks."""
        spelt = {
            word: [self._contexts(units) for units in spoken if units and self._index.keys() >= set(units)]
            for word, spoken in lexicon.items()
        }
        return {word: chains for word, chains in spelt.items() if chains}

    def filler(self) -> list[list[int]]:
        return [[self.context(FILLER)] * LEAST_FRAMES]

    def _contexts(self, names: Sequence[str]) -> list[int]:
        units = [SILENCE, *(self._index[name] for name in names), SILENCE]
        return [
            self.context(position, left, right)
            for left, unit, right in zip(units, units[1:], units[2:], strict=False)
            for position in self._runs[unit]
        ]

    @cached_property
    def _index(self) -> dict[str, int]:
        return {name: unit for unit, name in enumerate(self.names.tolist()) if unit != SILENCE}

    @cached_property
    def _runs(self) -> list[range]:
        return [range(first, last) for first, last in zip(self.bounds[:-1], self.bounds[1:], strict=True)]
