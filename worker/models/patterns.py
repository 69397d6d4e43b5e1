"""A database of phoneme patterns, and the search for each frame's nearest pattern of every kind."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from worker.compiled import kernel, larger
from worker.models.distances import as_points, as_queries

THIRDS = 3  # a pattern keeps the middle frame of each third of a spoken phone
FAR = 1e20  # the squared distance to a pattern that may not be used
BLOCK_QUERIES, BLOCK_PATTERNS = 192, 1024


class Patterns(NamedTuple):
    vectors: np.ndarray  # [pattern, third, feature]
    phones: np.ndarray  # each pattern's phone, as an index
    clips: np.ndarray  # the clip that each pattern was cut from; never falling

    @classmethod
    def joined(cls, parts: Sequence["Patterns"], clip_counts: Sequence[int]) -> "Patterns":
        offsets = np.cumsum([0, *clip_counts])
        moved = [
            part._replace(clips=part.clips + offset) for part, offset in zip(parts, offsets, strict=False)
        ]
        return cls(*map(np.concatenate, zip(*moved, strict=True)))


class Neighbours(NamedTuple):
    """Both are indexed [model, phone, third, frame]."""

    squares: np.ndarray
    patterns: np.ndarray


def nearest(
    frames: np.ndarray, patterns: Patterns, phones: int, kept: np.ndarray, own_clips: np.ndarray | None = None
) -> Neighbours:
    """Search several models at once, each a row of `kept` that says which patterns it has.

    Every distance is computed once, whichever models need it. `own_clips` gives each frame a clip whose
    patterns it may not use; only then is it also noted which pattern was the nearest.
    """
    origin = frames.mean(axis=0)
    queries, shape = as_queries(frames - origin), (phones, THIRDS, len(kept), len(frames))
    squares = np.full(shape, FAR, np.float32)
    found = np.full(shape if own_clips is not None else (*shape[:-1], 0), -1, np.int32)
    scratch = np.empty(BLOCK_QUERIES * BLOCK_PATTERNS, np.float32)
    for phone in range(phones):
        own = np.flatnonzero((patterns.phones == phone) & kept.any(axis=0))
        for members in np.array_split(own, -(-len(own) // BLOCK_PATTERNS)) if len(own) else ():
            usable = kept[:, members]
            spans = np.column_stack(
                [usable.argmax(1), (len(members) - usable[:, ::-1].argmax(1)) * usable.any(1)]
            )
            handicaps = np.where(usable, 0, FAR).astype(np.float32, order="C")
            barred = np.zeros((len(frames), 2), np.int64)
            if own_clips is not None:
                barred[:] = np.searchsorted(patterns.clips[members], own_clips[:, None] + [0, 1])
            for third in range(THIRDS):
                points = as_points(patterns.vectors[members, third] - origin).T.copy()
                for first in range(0, len(frames), BLOCK_QUERIES):
                    block = queries[first : first + BLOCK_QUERIES]
                    distances = scratch[: len(block) * len(members)].reshape(len(block), -1)
                    np.matmul(block, points, out=distances)
                    _keep_nearest(
                        distances,
                        first,
                        barred,
                        handicaps,
                        spans,
                        members,
                        squares[phone, third],
                        found[phone, third],
                    )
    return Neighbours(squares.transpose(2, 0, 1, 3), found.transpose(2, 0, 1, 3))


@kernel
def _keep_nearest(
    distances: np.ndarray,
    first: int,
    barred: np.ndarray,
    handicaps: np.ndarray,
    spans: np.ndarray,
    members: np.ndarray,
    squares: np.ndarray,
    found: np.ndarray,
) -> None:
    for offset in range(len(distances)):
        frame = first + offset
        distances[offset, barred[frame, 0] : barred[frame, 1]] = FAR
        for model in range(len(spans)):
            low, high = spans[model, 0], spans[model, 1]
            row, handicap = distances[offset, low:high], handicaps[model, low:high]
            least = np.float32(FAR)
            for i in range(len(row)):
                least = -larger(-least, -(row[i] + handicap[i]))
            if least < squares[model, frame]:
                squares[model, frame] = least
                if found.size:
                    place = np.int32(0)
                    for i in range(len(row)):
                        place = max(place, np.int32(i) if row[i] + handicap[i] <= least else np.int32(0))
                    found[model, frame] = members[low + place]
