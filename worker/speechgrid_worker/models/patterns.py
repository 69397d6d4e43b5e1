"""A database of phoneme patterns, and the search for each frame's nearest pattern of every kind."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from speechgrid_worker.compiled import kernel, larger
from speechgrid_worker.models.distances import as_points, as_queries

THIRDS = 3  # a pattern keeps the middle frame of each third of a spoken phone
FAR = np.float32(1e20)  # the squared distance to a pattern that may not be used
BLOCK_QUERIES, BLOCK_PATTERNS = 512, 256
MOST_DIMENSIONS = 26


class Patterns(NamedTuple):
    vectors: np.ndarray  # [pattern, third, feature]
    phones: np.ndarray  # each pattern's phone, as an index
    clips: np.ndarray  # the clip that each pattern was cut from

    @classmethod
    def joined(cls, parts: Sequence["Patterns"], first_clips: np.ndarray) -> "Patterns":
        moved = [
            part._replace(clips=part.clips + first) for part, first in zip(parts, first_clips, strict=False)
        ]
        return cls(*map(np.concatenate, zip(*moved, strict=True)))


def metric(patterns: Patterns) -> np.ndarray:
    """A projection in which distance tells phones apart: linear discriminants, weighted by their worth.

    It is scaled so that a frame lies about 1 from the mean of its kind, whatever the features.
    """
    vectors = patterns.vectors.reshape(-1, patterns.vectors.shape[-1]).astype(float)
    kinds = (patterns.phones[:, None] * THIRDS + np.arange(THIRDS)).ravel()
    means = (
        np.column_stack([np.bincount(kinds, column)[kinds] for column in vectors.T])
        / np.bincount(kinds)[kinds, None]
    )
    within, between = (np.atleast_2d(np.cov(part.T, bias=True)) for part in (vectors - means, means))
    ridge = 1e-3 * np.diag(np.diag(within + between) + 1e-6)
    whitening = np.linalg.inv(np.linalg.cholesky(within + ridge)).T
    ratios, directions = np.linalg.eigh(whitening.T @ (between + ridge) @ whitening)
    weights = (ratios / (1 + ratios))[-MOST_DIMENSIONS:] ** 0.25
    return (whitening @ directions[:, -MOST_DIMENSIONS:] * weights / np.linalg.norm(weights)).astype(
        np.float32
    )


class Neighbours(NamedTuple):
    """Both are indexed [model, phone, third, frame]."""

    squares: np.ndarray
    patterns: np.ndarray


class PatternIndex:
    """Searches several models at once, so that each distance is computed once, whichever models need it.

    A model is a row of `handicaps`: what it adds to each pattern's squared distance, FAR if it lacks it.
    Patterns that every model treats alike form a group, and the models see only each group's nearest.
    """

    def __init__(self, patterns: Patterns, phones: int, handicaps: np.ndarray):
        used = np.flatnonzero((handicaps < FAR).any(axis=0))
        columns = np.ascontiguousarray(handicaps.T[used])
        as_bytes = columns.view(f"V{columns.itemsize * len(handicaps)}").ravel()
        _, examples, groups = np.unique(as_bytes, return_index=True, return_inverse=True)
        self._handicaps, self._shape = columns[examples], (len(handicaps), phones, THIRDS)

        # A point is one third of one pattern, and a unit is one third of one phone.
        units = patterns.phones[used, None] * THIRDS + np.arange(THIRDS)
        places, thirds = np.divmod(
            np.argsort(units * len(examples) + groups[:, None], None, "stable"), THIRDS
        )
        owners = used[places]
        vectors = patterns.vectors[owners, thirds]
        self._origin = vectors.mean(axis=0)
        self._points = as_points(vectors - self._origin)
        labels = [units[places, thirds], groups[places], owners, patterns.clips[owners]]
        self._labels = np.column_stack(labels).astype(np.int32)

    def nearest(self, frames: np.ndarray, own_clips: np.ndarray | None = None) -> Neighbours:
        """`own_clips` gives each frame a clip whose patterns it may not use.

        Only then is it also noted which pattern was the nearest.
        """
        models, phones, _ = self._shape
        clips = np.empty(0, np.int32) if own_clips is None else own_clips.astype(np.int32)
        squares = np.full((models, phones * THIRDS, len(frames)), FAR, np.float32)
        found = np.full((models, phones * THIRDS, len(clips)), -1, np.int32)
        scratch = np.empty(BLOCK_PATTERNS * BLOCK_QUERIES, np.float32)
        for first in range(0, len(frames), BLOCK_QUERIES):
            here = slice(first, first + BLOCK_QUERIES)
            queries = as_queries(frames[here] - self._origin).T.copy()
            for start in range(0, len(self._points), BLOCK_PATTERNS):
                points = self._points[start : start + BLOCK_PATTERNS]
                distances = scratch[: len(points) * queries.shape[1]].reshape(len(points), -1)
                np.matmul(points, queries, out=distances)
                labels = self._labels[start : start + BLOCK_PATTERNS]
                _keep_nearest(distances, labels, self._handicaps, clips[here], first, squares, found)
        return Neighbours(squares.reshape(*self._shape, len(frames)), found.reshape(*self._shape, len(clips)))


def nearest(
    frames: np.ndarray,
    patterns: Patterns,
    phones: int,
    handicaps: np.ndarray,
    own_clips: np.ndarray | None = None,
) -> Neighbours:
    """One search of patterns that will not be searched again."""
    return PatternIndex(patterns, phones, handicaps).nearest(frames, own_clips)


@kernel
def _keep_nearest(
    distances: np.ndarray,
    labels: np.ndarray,
    handicaps: np.ndarray,
    own_clips: np.ndarray,
    first: int,
    squares: np.ndarray,
    found: np.ndarray,
) -> None:
    """`distances` is indexed [point, frame from `first`], so every inner loop runs along the frames."""
    points, frames = distances.shape
    least, winners = np.full(frames, FAR), np.zeros(frames, np.int32)
    for point in range(points):
        unit, group, pattern, clip = labels[point, 0], labels[point, 1], labels[point, 2], labels[point, 3]
        if len(own_clips):
            for i in range(frames):
                square = FAR if own_clips[i] == clip else distances[point, i]
                winners[i] += np.int32(square < least[i]) * (pattern - winners[i])
                least[i] = -larger(-least[i], -square)
        else:
            for i in range(frames):
                least[i] = -larger(-least[i], -distances[point, i])
        if point + 1 < points and labels[point + 1, 0] == unit and labels[point + 1, 1] == group:
            continue
        for model in range(len(squares)):
            handicap = handicaps[group, model]
            if handicap < FAR:
                best = squares[model, unit, first:]
                if len(own_clips):
                    behind = found[model, unit, first:]
                    for i in range(frames):
                        behind[i] += np.int32(least[i] + handicap < best[i]) * (winners[i] - behind[i])
                for i in range(frames):
                    best[i] = -larger(-best[i], -(least[i] + handicap))
        least[:] = FAR
