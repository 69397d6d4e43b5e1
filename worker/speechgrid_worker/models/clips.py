"""Sequences of frames that know who said what, and where."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from speechgrid_shared.results import Arrays
from speechgrid_worker.features.silence import log_energy
from speechgrid_worker.models.sequences import Sequences, rows_of

COLUMNS = ("recording", "start", "end", "speaker", "word")


@dataclass(frozen=True)
class Clips:
    sequences: Sequences
    recording: np.ndarray
    start: np.ndarray  # seconds into the audio file
    end: np.ndarray
    speaker: np.ndarray
    word: np.ndarray  # a clip of several words has tabs between them
    energy: np.ndarray | None = None  # the natural log of each frame's, from samples on the 16-bit scale

    @classmethod
    def from_arrays(cls, *parts: Arrays) -> "Clips":
        sequences = Sequences.joined([Sequences(part["frames"], part["bounds"]) for part in parts])
        shared = [name for name in (*COLUMNS, "energy") if all(name in part for part in parts)]
        return cls(sequences, **{name: np.concatenate([part[name] for part in parts]) for name in shared})

    def to_arrays(self) -> Arrays:
        energy = {} if self.energy is None else {"energy": self.energy}
        return {**vars(self.sequences), **self.columns(), **energy}

    def log_energy(self) -> np.ndarray:
        return log_energy(self.sequences.frames, self.energy)

    def columns(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in COLUMNS}

    def __len__(self) -> int:
        return len(self.sequences)

    def take(self, chosen: Iterable[int]) -> "Clips":
        rows = np.fromiter(chosen, np.int64)
        columns = {name: column[rows] for name, column in self.columns().items()}
        energy = None if self.energy is None else self.energy[rows_of(self.sequences.bounds, rows)]
        return Clips(self.sequences.take(rows), **columns, energy=energy)

    def keeping(self, kept: np.ndarray) -> "Clips":
        """With only the frames that a mask marks, of which each clip must have one."""
        if kept.all():
            return self
        bounds = np.append(0, np.cumsum(kept))[self.sequences.bounds]
        energy = None if self.energy is None else self.energy[kept]
        return replace(self, sequences=Sequences(self.sequences.frames[kept], bounds), energy=energy)

    def with_frames(self, frames: np.ndarray) -> "Clips":
        return replace(self, sequences=Sequences(frames, self.sequences.bounds))

    def unlabelled(self) -> "Clips":
        return replace(self, word=np.full(len(self), ""))
