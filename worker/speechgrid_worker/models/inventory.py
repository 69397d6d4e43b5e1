"""The units of an acoustic model, phones or whole words, and words spelt in them.

Each unit is a left-to-right run of positions. A context is one number for a position together with the
units to its left and right. Within words, silence stands for the word's edge. Across words, the neighbours
are those that were said, and the context also has the unit's place in its word.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from speechgrid_worker.models.sequences import bounds_of

SILENCE, FILLER = 0, 1  # units of one position each; the filler stands for any word without a pronunciation
LEAST_FRAMES = 3  # of a silence or a filler
FIRST, LAST, PLACES = 1, 2, 4  # a unit's place in its word is the sum of those that it is

Lexicon = Mapping[str, Sequence[Sequence[str]]]
Units = tuple[int, ...]


@dataclass(frozen=True)
class Inventory:
    names: np.ndarray
    bounds: np.ndarray  # unit u has the positions bounds[u]:bounds[u + 1]
    across_words: bool = False

    @classmethod
    def of(cls, lengths: Mapping[str, int]) -> "Inventory":
        names = sorted(lengths)
        return cls(np.array(["", "spn", *names]), bounds_of([1, 1, *(lengths[name] for name in names)]))

    @property
    def positions(self) -> int:
        return int(self.bounds[-1])

    @property
    def shape(self) -> tuple[int, int, int, int]:
        """How many places, positions, left units and right units there are."""
        return PLACES if self.across_words else 1, self.positions, len(self.names), len(self.names)

    def context(self, position: Any, left: Any = SILENCE, right: Any = SILENCE, place: Any = 0) -> Any:
        """Of numbers, or of arrays of them."""
        return ((place * self.positions + position) * len(self.names) + left) * len(self.names) + right

    def parts(self, contexts: np.ndarray) -> tuple[np.ndarray, ...]:
        """The place, position, left unit and right unit of each context."""
        return np.unravel_index(contexts, self.shape)

    def position_of(self, contexts: np.ndarray) -> np.ndarray:
        """A negative context, which marks a frame that was not aligned, stays negative."""
        return np.where(contexts < 0, -1, contexts // len(self.names) ** 2 % self.positions)

    def unit_of(self, positions: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.bounds, positions, "right") - 1

    def pause(self) -> list[int]:
        return [self.context(SILENCE)] * LEAST_FRAMES

    def numbered(self, lexicon: Lexicon) -> dict[str, list[Units]]:
        """Each word's pronunciations as numbers of units, but for those with a unit that the model lacks."""
        index = self._index
        numbered = {
            word: [tuple(index[name] for name in way) for way in ways if way and index.keys() >= set(way)]
            for word, ways in lexicon.items()
        }
        return {word: ways for word, ways in numbered.items() if ways}

    def spell(self, lexicon: Lexicon) -> dict[str, list[list[int]]]:
        """The same as contexts within words."""
        return {word: [self._contexts(way) for way in ways] for word, ways in self.numbered(lexicon).items()}

    def filler(self) -> list[list[int]]:
        return [[self.context(FILLER)] * LEAST_FRAMES]

    def _contexts(self, spoken: Units) -> list[int]:
        units = [SILENCE, *spoken, SILENCE]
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
