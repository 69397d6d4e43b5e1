"""Sequences of frames that know who said what, and where."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from speechgrid_shared.results import Arrays
from speechgrid_worker.models.sequences import Sequences

COLUMNS = ("recording", "start", "end", "speaker", "word")


@dataclass(frozen=True)
class Clips:
    sequences: Sequences
    recording: np.ndarray
    start: np.ndarray  # seconds into the audio file
    end: np.ndarray
    speaker: np.ndarray
    word: np.ndarray  # a clip of several words has tabs between them

    @classmethod
    def from_arrays(cls, *parts: Arrays) -> "Clips":
        sequences = Sequences.joined([Sequences(part["frames"], part["bounds"]) for part in parts])
        return cls(sequences, *(np.concatenate([part[name] for part in parts]) for name in COLUMNS))

    def to_arrays(self) -> Arrays:
        return {**vars(self.sequences), **self.columns()}

    def columns(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in COLUMNS}

    def __len__(self) -> int:
        return len(self.sequences)

    def take(self, chosen: Iterable[int]) -> "Clips":
        rows = np.fromiter(chosen, np.int64)
        return Clips(self.sequences.take(rows), *(column[rows] for column in self.columns().values()))

    def with_frames(self, frames: np.ndarray) -> "Clips":
        return replace(self, sequences=Sequences(frames, self.sequences.bounds))

    def unlabelled(self) -> "Clips":
        return replace(self, word=np.full(len(self), ""))
