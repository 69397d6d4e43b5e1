"""Many sequences of frames in one array."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np


def bounds_of(lengths: "Iterable[int] | np.ndarray") -> np.ndarray:
    """Where each of several runs starts when they are laid end to end, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(np.fromiter(lengths, np.int64))])


def rows_of(bounds: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The indices inside the chosen runs, in the order chosen."""
    lengths = bounds[chosen + 1] - bounds[chosen]
    return np.repeat(bounds[chosen] + lengths - np.cumsum(lengths), lengths) + np.arange(lengths.sum())


def groups_of(labels: np.ndarray) -> dict:
    """The indices at which each label stands, in the labels' sorted order."""
    order = np.argsort(labels, kind="stable")
    distinct, starts = np.unique(labels[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts)[1:], strict=True))


@dataclass(frozen=True)
class Sequences:
    frames: np.ndarray  # float32, a row for each frame
    bounds: np.ndarray  # sequence i is frames[bounds[i]:bounds[i + 1]], and is never empty

    @classmethod
    def of(cls, sequences: Iterable[np.ndarray]) -> "Sequences":
        parts = list(sequences)
        return cls(np.concatenate(parts, dtype=np.float32), bounds_of(map(len, parts)))

    @classmethod
    def joined(cls, parts: "list[Sequences]") -> "Sequences":
        frames = parts[0].frames if len(parts) == 1 else np.concatenate([part.frames for part in parts])
        return cls(frames, bounds_of(np.concatenate([part.lengths for part in parts])))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self.frames[start:end] for start, end in pairwise(self.bounds.tolist()))

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.bounds)

    def take(self, chosen: np.ndarray) -> "Sequences":
        frames = self.frames.take(rows_of(self.bounds, chosen), axis=0)
        return Sequences(frames, bounds_of(self.bounds[chosen + 1] - self.bounds[chosen]))

    def blocks(self, most_frames: int) -> Iterator["Sequences"]:
        """Views of whole sequences. Only a sequence that is longer by itself makes a longer block."""
        first = 0
        while first < len(self):
            start = self.bounds[first]
            last = max(first + 1, int(np.searchsorted(self.bounds, start + most_frames, "right")) - 1)
            yield Sequences(self.frames[start : self.bounds[last]], self.bounds[first : last + 1] - start)
            first = last

    def progress(self) -> np.ndarray:
        """How far through its sequence each frame is, between 0 and 1."""
        within = np.arange(len(self.frames)) - self.bounds[:-1].repeat(self.lengths)
        return (within + 0.5) / self.lengths.repeat(self.lengths)
