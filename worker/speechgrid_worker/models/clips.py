"""Sequences of frames that know who said what, and where."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from speechgrid_shared.results import Arrays
from speechgrid_worker.models.sequences import Sequences, bounds_of, rows_of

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
        """Without an energy of their own, frames have it in their first column, as cepstra do."""
        return self.sequences.frames[:, 0] if self.energy is None else self.energy

    def columns(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in COLUMNS}

    def __len__(self) -> int:
        return len(self.sequences)

    def take(self, chosen: Iterable[int]) -> "Clips":
        rows = np.fromiter(chosen, np.int64)
        columns = {name: column[rows] for name, column in self.columns().items()}
        energy = None if self.energy is None else self.energy[rows_of(self.sequences.bounds, rows)]
        return Clips(self.sequences.take(rows), **columns, energy=energy)

    def cropped(self, starts: np.ndarray, ends: np.ndarray) -> "Clips":
        """Each clip from one of its frames up to another."""
        firsts = self.sequences.bounds[:-1]
        edges = np.column_stack([firsts + starts, firsts + ends]).ravel()
        rows = rows_of(edges, np.arange(0, len(edges), 2))
        sequences = Sequences(self.sequences.frames.take(rows, axis=0), bounds_of(ends - starts))
        return replace(self, sequences=sequences, energy=None if self.energy is None else self.energy[rows])

    def with_frames(self, frames: np.ndarray) -> "Clips":
        return replace(self, sequences=Sequences(frames, self.sequences.bounds))

    def unlabelled(self) -> "Clips":
        return replace(self, word=np.full(len(self), ""))
