"""All that training leaves for transcribing and aligning."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, pairwise, takewhile

import numpy as np

from speechgrid_shared.results import Arrays
from speechgrid_worker.continuous.projection import Projection
from speechgrid_worker.features.normalise import PRIOR, normalised
from speechgrid_worker.models.acoustic import AcousticModel
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.loudness import audible_and_times
from speechgrid_worker.systems.parts import INDEPENDENT, part_of, prefixed

BLOCK_FRAMES = 256
# The pull of a speaker's transform towards the identity. With less, a few seconds of speech do harm.
FMLLR_PRIOR_FRAMES = 300.0


@dataclass(frozen=True)
class ContinuousModel:
    """Its levels tie the states ever more finely, and a state's score is the mean of theirs.

    A coarse level has many Gaussians for each state and a fine one has few, so they err differently.
    """

    prior: np.ndarray  # for CMVN
    projection: Projection
    levels: tuple[AcousticModel, ...]

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "ContinuousModel":
        levels = tuple(map(AcousticModel.from_arrays, split_levels(arrays)))
        return cls(arrays[PRIOR], Projection(arrays["projection"]), levels)

    def to_arrays(self) -> Arrays:
        levels = joined_levels(level.to_arrays() for level in self.levels)
        return {PRIOR: self.prior, "projection": self.projection.matrix, **levels}

    @property
    def acoustic(self) -> AcousticModel:
        """The level that aligns, and that speakers' transforms are fitted to."""
        return self.levels[len(self.levels) // 2]

    def features(self, clips: Clips, normalise: str) -> tuple[Clips, np.ndarray]:
        """The clips normalised and projected, without digital silence, and each frame's former number."""
        heard, times = audible_and_times(clips)
        return self.projection(normalised(heard, normalise, self.prior)), times

    def scores(self, frames: np.ndarray) -> Iterator[np.ndarray]:
        """One clip's log-likelihoods, in blocks of frames by the states of the finest level."""
        for start in range(0, len(frames), BLOCK_FRAMES):
            block = frames[start : start + BLOCK_FRAMES]
            total = self.levels[0].mixtures.log_densities(block)
            for level, parents in zip(self.levels[1:], self._parents, strict=True):
                total = total[parents]
                total += level.mixtures.log_densities(block)
            yield (total / np.float32(len(self.levels))).T

    @cached_property
    def _parents(self) -> list[np.ndarray]:
        """For each level but the first, the state of the level before that each of its own is a part of."""
        return [
            coarse.tying[np.unique(fine.tying, return_index=True)[1]]
            for coarse, fine in pairwise(self.levels)
        ]


def independent_of(arrays: Arrays) -> ContinuousModel:
    """The model of frames without their speaker's transform. It begins as the speaker-adaptive one."""
    return ContinuousModel.from_arrays(part_of(INDEPENDENT, arrays) or arrays)


def joined_levels(levels: Iterable[Arrays]) -> Arrays:
    parts = (prefixed(f"level{number}.", level) for number, level in enumerate(levels))
    return {name: array for part in parts for name, array in part.items()}


def split_levels(arrays: Arrays) -> Iterator[Arrays]:
    return takewhile(len, (part_of(f"level{number}.", arrays) for number in count()))
