"""The two integer forms of a weight matrix, whose rows are the outputs."""

import numpy as np

LIMIT = 127
BLOCK = 32
BLOCK_ZERO = 128


def by_row(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """int8 with a scale per row: the fastest form for products with many frames."""
    levels, scales = _levels(weight)
    return levels.astype(np.int8), scales


def by_block(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """uint8 with a scale per block of a row: more exact, and as fast for one token at a time."""
    levels, scales = _levels(weight.reshape(len(weight), -1, BLOCK))
    levels += BLOCK_ZERO
    return levels.astype(np.uint8), scales


def dequantised(levels: np.ndarray, scales: np.ndarray) -> np.ndarray:
    zero = BLOCK_ZERO if levels.dtype == np.uint8 else 0
    return ((levels.astype(np.float32) - zero) * scales[..., None]).reshape(len(levels), -1)


def _levels(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scales = np.abs(weight).max(axis=-1) / LIMIT
    scales[scales == 0] = 1
    levels = weight / scales[..., None]
    return levels.round(out=levels), scales
