"""Intervals and tests on plain arrays. scipy.stats has most of them, but takes longer to load than we run."""

from math import erfc, lgamma, log, sqrt
from statistics import NormalDist

import numpy as np

ALPHA = 0.05
Z = NormalDist().inv_cdf(1 - ALPHA / 2)
MOST_EXACT_SUMS = 20_000


def t_quantile(freedom: float) -> float:
    """Student's counterpart of Z, by the series of Abramowitz and Stegun 26.7.5."""
    terms = (
        Z,
        (Z**3 + Z) / 4,
        (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
        (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
        (79 * Z**9 + 776 * Z**7 + 1482 * Z**5 - 1920 * Z**3 - 945 * Z) / 92160,
    )
    return sum(term / freedom**power for power, term in enumerate(terms))


def wilson(share: float, trials: float) -> tuple[float, float]:
    """The score interval of a share, which keeps its width at 0 and at 1."""
    pull = Z**2 / trials
    centre = (share + pull / 2) / (1 + pull)
    reach = sqrt(pull * max(0.0, share * (1 - share)) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(share, centre - reach)), min(1.0, max(share, centre + reach))


def widened_percentiles(estimate: float, resampled: np.ndarray, units: int) -> tuple[float, float]:
    """The percentile bootstrap, stretched as Student's t stretches Z: with few units it is too narrow."""
    resampled = resampled[np.isfinite(resampled)]
    if units < 2 or not len(resampled):
        return np.nan, np.nan
    stretch = t_quantile(units - 1) / Z * sqrt(units / (units - 1))
    low, high = np.quantile(resampled, [ALPHA / 2, 1 - ALPHA / 2]) - estimate
    return estimate + stretch * min(low, 0.0), estimate + stretch * max(high, 0.0)


def sign_flip_p(differences: np.ndarray, observed: float) -> float:
    """The chance of a sum as far from 0 as `observed`, if each difference were as likely to be negated.

    With one word to a unit this is McNemar's exact test.
    """
    sizes = np.abs(differences)
    if sizes.max(initial=0) < 1e-12:
        return 1.0
    observed, sizes = abs(observed) / sizes.max(), sizes / sizes.max()
    sizes = sizes[sizes > 1e-9]
    _, first, counts = np.unique(sizes.round(9), return_index=True, return_counts=True)
    sums = np.zeros(1)
    chances: np.ndarray = np.ones(1)
    for size, count in zip(sizes[first], counts, strict=True):
        if len(sums) * (count + 1) > MOST_EXACT_SUMS:
            return erfc(observed / sqrt(2 * np.square(sizes).sum()))
        reached = np.add.outer(sums, size * np.arange(-count, count + 1, 2)).ravel()
        _, first_of_each, merged = np.unique(reached.round(7), return_index=True, return_inverse=True)
        sums, chances = reached[first_of_each], np.bincount(merged, np.outer(chances, _tosses(count)).ravel())
    return min(1.0, float(chances[np.abs(sums) >= observed - 1e-6].sum()))


def _tosses(count: int) -> np.ndarray:
    """The chance of each number of heads."""
    log_factorials = np.array([lgamma(heads + 1) for heads in range(count + 1)])
    return np.exp(log_factorials[-1] - log_factorials - log_factorials[::-1] - count * log(2))


def holm(p_values: np.ndarray) -> np.ndarray:
    """Corrected for their number. A test that is missing stays NaN, and still counts."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1.0)
