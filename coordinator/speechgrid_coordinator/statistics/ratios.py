"""Intervals and tests for ratios of sums over independent units, such as errors over words by speaker.

The variance is the jackknife's over units, with Bell and McCaffrey's degrees of freedom, which fall
when a few units hold most of the words. Nothing is resampled, so nothing depends on a seed.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, isnan, nan, sqrt
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtr, stdtrit

ALPHA = 0.05
ROUNDING = 1e-12

# A proportion counts words, so it ends at 1. A rate counts events, such as word errors, and may pass 1.
Kind = Literal["mean", "rate", "proportion"]
RANGES = {"mean": (-inf, inf), "rate": (0.0, inf), "proportion": (0.0, 1.0)}


@dataclass(frozen=True, eq=False)
class Estimate:
    """A value with its uncertainty. `first - second` pairs the units that have the same name."""

    by_draw: np.ndarray  # the value in each repetition of the experiment
    units: np.ndarray  # their names
    influence: np.ndarray  # draws × units: how far each unit moves the value; its squares sum to the variance
    parts: np.ndarray  # what each unit adds to the value
    unit_freedom: float
    kind: Kind = "mean"
    step: float = 0.0  # what one more event adds to a rate or a proportion
    least_variance: float = 0.0  # units may agree by chance, but counts are never more certain than this
    limit: float = inf  # of a difference

    @property
    def value(self) -> float:
        value = float(self.by_draw.mean())
        return 0.0 if abs(value) < ROUNDING else value

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval, which is NaN if there is only one unit."""
        variance, freedom = self._spread
        if isnan(variance):
            return nan, nan
        t = student(freedom)
        return (self._student_interval if self.kind == "mean" else self._count_interval)(variance, t)

    @property
    def p(self) -> float:
        """The two-sided p-value against a true value of 0. It is below 0.05 when the interval excludes 0."""
        variance, freedom = self._spread
        if isnan(variance):
            return nan
        if variance == 0:
            return float(self.value == 0)
        return float(2 * stdtr(freedom, -abs(self.value) / sqrt(variance)))

    def __sub__(self, other: "Estimate") -> "Estimate":
        step = max(self.step, other.step)
        difference = replace(weighted_sum(self, 1, other, -1), step=step, limit=RANGES[self.kind][1])
        if len(difference.units) == len(self.units) + len(other.units):
            return _unpaired(difference, self, other)
        # McNemar's variance, for the words that differ by the units' totals, or that either has wrong.
        of_differing = step * float(np.abs(difference.parts).sum())
        of_wrong = 2 * (self.least_variance + other.least_variance)
        return replace(difference, least_variance=max(min(of_differing, of_wrong), step**2))

    @cached_property
    def _spread(self) -> tuple[float, float]:
        """The variance of the value, from its units and its draws, and its degrees of freedom."""
        if not self.unit_freedom:
            return nan, nan
        of_units = max(float(np.square(self.influence.mean(axis=0)).sum()), self.least_variance)
        draws = len(self.by_draw)
        if draws == 1:
            return of_units, self.unit_freedom
        # Draws add only what makes them better or worse throughout: the units already hold their scatter.
        scatter = self.influence.var(axis=0, ddof=1).sum()
        of_draws = float(self.by_draw.var(ddof=1) - scatter) / draws
        if of_draws < ROUNDING**2:
            return of_units, self.unit_freedom
        variance = of_units + of_draws
        # Satterthwaite would square these shares, which trusts two or three draws too far.
        freedom = variance / (of_units / self.unit_freedom + of_draws / (draws - 1))
        return variance, min(freedom, self.unit_freedom)

    def _student_interval(self, variance: float, t: float) -> tuple[float, float]:
        """A difference of counts is skewed away from 0, so that end allows for one more extreme unit."""
        extra = self._most_influence(np.sign(self.value)) if self.step else 0.0
        near, far = t * sqrt(variance), abs(extra) + t * sqrt(variance + extra**2)
        below, above = (far, near) if extra < 0 else (near, far)
        return max(self.value - below, -self.limit), min(self.value + above, self.limit)

    def _most_influence(self, direction: float) -> float:
        return float(direction * (np.sign(direction) * self.influence.mean(axis=0)).max())

    def _count_interval(self, variance: float, t: float) -> tuple[float, float]:
        """Wilson's interval, for as many independent words as would be this uncertain.

        A few speakers make most errors, and a small sample often has none of them. So, as Fay and Feuer
        do, the end away from the bound allows for one more unit as extreme as the most extreme one seen.
        """
        most = RANGES[self.kind][1]
        value = min(self.value, most)
        of_one_word = value * (1 - value / most)
        if of_one_word < ROUNDING:
            return _score_interval(value, t**2 * self.step, most)
        low, high = _score_interval(value, t**2 * variance / of_one_word, most)

        skew = 1 - 2 * value / most  # 0 for a proportion of a half, whose tails are alike
        extra = self._most_influence(skew)
        shifted = min(max(value + extra, 0.0), most)
        far_low, far_high = _score_interval(shifted, t**2 * (variance + extra**2) / of_one_word, most)
        return (low, max(high, far_high)) if skew > 0 else (min(low, far_low), high)


def ratio(
    numerators: ArrayLike, denominators: ArrayLike, kind: Kind = "mean", units: ArrayLike | None = None
) -> Estimate:
    """The sum of the numerators over the sum of the denominators, which have a value for each unit.

    Given a row for each draw, it is the mean of the draws' ratios. `units` defaults to their positions.
    """
    above, below = (np.atleast_2d(np.asarray(sums, dtype=float)) for sums in (numerators, denominators))
    names = np.arange(above.shape[1]) if units is None else np.asarray(units)
    totals = below.sum(axis=1, keepdims=True)
    totals[totals == 0] = nan
    by_draw = above.sum(axis=1) / totals[:, 0]
    sizes = (below / totals).mean(axis=0)
    inflation, freedom = _small_sample_correction(sizes)
    value = float(by_draw.mean())
    within_draws = (above - by_draw[:, None] * below) / totals
    between_draws = ((by_draw[:, None] - value) * below / totals).mean(
        axis=0
    )  # if draws test different units
    influence = inflation * (within_draws + between_draws)

    step = 0.0 if kind == "mean" else 1 / float(totals.mean())
    least_variance = step * value * (1 - value if kind == "proportion" else 1)
    parts = (above / totals).mean(axis=0)
    return Estimate(by_draw, names, influence, parts, freedom, kind, step, max(least_variance, 0.0))


def weighted_sum(first: Estimate, first_weight: float, second: Estimate, second_weight: float) -> Estimate:
    """Their units may be the same, overlap, or be disjoint. Draws pair in order."""
    draws = max(len(first.by_draw), len(second.by_draw))
    first, second = _with_draws(first, draws), _with_draws(second, draws)
    units, places = np.unique(np.concatenate([first.units, second.units]), return_inverse=True)

    def by_unit(of_first: np.ndarray, of_second: np.ndarray) -> np.ndarray:
        return np.bincount(places, np.concatenate([first_weight * of_first, second_weight * of_second]))

    return Estimate(
        first_weight * first.by_draw + second_weight * second.by_draw,
        units,
        np.array([by_unit(*rows) for rows in zip(first.influence, second.influence, strict=True)]),
        by_unit(first.parts, second.parts),
        min(first.unit_freedom, second.unit_freedom),
        least_variance=first_weight**2 * first.least_variance + second_weight**2 * second.least_variance,
    )


def student(freedom: float) -> float:
    """The number of standard errors in half of a 95% interval."""
    return float(stdtrit(freedom, 1 - ALPHA / 2))


def wilson(hits: float, trials: float) -> tuple[float, float]:
    """The 95% interval of a proportion of independent trials."""
    return _score_interval(hits / trials, float(ndtri(ALPHA / 2)) ** 2 / trials, 1.0)


def holm(p_values: ArrayLike) -> np.ndarray:
    """The p-values, corrected for their number. A test that is missing stays NaN, and still counts."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1.0)


def _small_sample_correction(sizes: np.ndarray) -> tuple[np.ndarray, float]:
    """A factor for each unit's residual, and the degrees of freedom. `sizes` are shares of the words.

    If units are equally variable, the squares of the inflated residuals sum to the variance on average.
    For n units of one size this is Student's interval, with n - 1 degrees of freedom.
    """
    if np.count_nonzero(sizes > 0) < 2:
        return np.zeros_like(sizes), 0.0
    # The jackknife's residuals have the covariance a_i a_j (δ_ij + h_i + h_j). Its traces need no matrix.
    concentration = np.square(sizes).sum()
    a_squared = np.square(sizes / (1 - sizes))
    h = concentration / 2 - sizes
    trace = (a_squared * (1 + 2 * h)).sum()
    trace_of_square = (
        (a_squared**2 * (1 + 4 * h)).sum()
        + 2 * a_squared.sum() * (a_squared * h**2).sum()
        + 2 * (a_squared * h).sum() ** 2
    )
    freedom = min(max(trace**2 / trace_of_square, 1.0), np.count_nonzero(sizes) - 1.0)
    return sqrt(concentration / trace) / (1 - sizes), float(freedom)


def _with_draws(estimate: Estimate, draws: int) -> Estimate:
    """If it has fewer, its mean stands for each."""
    if len(estimate.by_draw) == draws:
        return estimate
    influence = np.tile(estimate.influence.mean(axis=0), (draws, 1))
    return replace(estimate, by_draw=np.full(draws, estimate.value), influence=influence)


def _unpaired(difference: Estimate, *groups: Estimate) -> Estimate:
    """Welch's test, but no bolder than if the groups varied alike: a small group's spread may be luck."""
    if not difference.unit_freedom:
        return difference
    freedoms = np.array([group.unit_freedom for group in groups])
    variances = np.array([group._spread[0] + group.step**2 for group in groups])
    if not variances.any():
        return difference
    of_one_unit = np.average((freedoms + 1) * variances, weights=freedoms)
    pooled = of_one_unit * (1 / (freedoms + 1)).sum()
    welch = variances.sum() ** 2 / (variances**2 / freedoms).sum()
    return replace(difference, least_variance=float(max(pooled, variances.sum())), unit_freedom=float(welch))


def _score_interval(value: float, pull: float, most: float) -> tuple[float, float]:
    """Each x for which (x - value)² is at most pull · x · (1 - x / most)."""
    centre = value + pull / 2
    reach = sqrt(pull * value * (1 - value / most) + pull**2 / 4)
    low, high = ((centre + sign * reach) / (1 + pull / most) for sign in (-1, 1))
    return max(0.0, min(value, low)), min(most, max(value, high))
