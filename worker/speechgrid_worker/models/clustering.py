"""A quick k-means, to start training from."""

import numpy as np

ROUNDS = 5
SAMPLE_PER_CLUSTER = 100  # more frames than this only refine what training is about to move anyway
BLOCK = 4096


def k_means(frames: np.ndarray, count: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The centres, and each frame's cluster. With fewer frames than clusters, some centres coincide."""
    origin = frames.mean(axis=0, dtype=float).astype(np.float32)
    points = frames - origin
    sample = points[random.permutation(len(points))[: count * SAMPLE_PER_CLUSTER]]
    centres = sample[np.arange(count) % len(sample)]
    for _ in range(ROUNDS):
        owners = _nearest(sample, centres)
        sizes = np.bincount(owners, minlength=count)[:, None]
        sums = np.column_stack([np.bincount(owners, column, count) for column in sample.T])
        centres = np.where(sizes > 0, sums / np.maximum(sizes, 1), centres).astype(np.float32)
    return (centres + origin).astype(float), _nearest(points, centres)


def _nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    half_norms = np.square(centres).sum(axis=1) / 2
    blocks = (points[start : start + BLOCK] for start in range(0, len(points), BLOCK))
    return np.concatenate([(block @ centres.T - half_norms).argmax(axis=1) for block in blocks])
