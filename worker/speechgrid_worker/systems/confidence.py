"""From scores to the probability of each word."""

import numpy as np

SOFTNESS = 0.1  # frames are far from independent, so raw likelihoods would make every guess look certain


def softened(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(SOFTNESS * (scores - scores.max(axis=1, keepdims=True)).astype(float))
    return odds / odds.sum(axis=1, keepdims=True)
