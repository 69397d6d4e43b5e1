"""A database of phoneme patterns, and the search for each frame's nearest pattern of every kind."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from speechgrid_worker.compiled import kernel, larger
from speechgrid_worker.models.distances import as_points, as_queries

THIRDS = 3  # a pattern keeps the middle frame of each third of a spoken phone
FAR = np.float32(1e20)  # the squared distance to a pattern that may not be used
BLOCK_QUERIES, BLOCK_PATTERNS = 192, 1024
MOST_DIMENSIONS = 26


class Patterns(NamedTuple):
    vectors: np.ndarray  # [pattern, third, feature]
    phones: np.ndarray  # each pattern's phone, as an index
    clips: np.ndarray  # the clip that each pattern was cut from; never falling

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


def nearest(
    frames: np.ndarray,
    patterns: Patterns,
    phones: int,
    handicaps: np.ndarray,
    own_clips: np.ndarray | None = None,
) -> Neighbours:
    """Search several models at once, so that each distance is computed once, whichever models need it.

    A model is a row of `handicaps`: what it adds to each pattern's squared distance, FAR if it lacks it.
    `own_clips` gives each frame a clip whose patterns it may not use; only then is it also noted which
    pattern was the nearest.
    """
    origin, kept = frames.mean(axis=0), handicaps < FAR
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
            added = np.ascontiguousarray(handicaps[:, members])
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
                        added,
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
            least = FAR
            for i in range(len(row)):
                least = -larger(-least, -(row[i] + handicap[i]))
            if least < squares[model, frame]:
                squares[model, frame] = least
                if found.size:
                    place = np.int32(0)
                    for i in range(len(row)):
                        place = max(place, np.int32(i) if row[i] + handicap[i] <= least else np.int32(0))
                    found[model, frame] = members[low + place]
