"""Squared Euclidean distances as one matrix product: as_queries(x) @ as_points(y).T."""

import numpy as np


def as_queries(vectors: np.ndarray) -> np.ndarray:
    return np.column_stack([-2 * vectors, _norms(vectors), np.ones(len(vectors), np.float32)])


def as_points(vectors: np.ndarray) -> np.ndarray:
    return np.column_stack([vectors, np.ones(len(vectors), np.float32), _norms(vectors)])


def _norms(vectors: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", vectors, vectors)
