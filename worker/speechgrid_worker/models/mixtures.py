"""A diagonal Gaussian mixture for each state: its densities, its statistics and its update.

A Gaussian's log density is linear in [1, x, x²], so a block of frames meets a group of Gaussians in one
float32 product, and the statistics that training needs are a second product with the same terms.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from speechgrid_shared.results import Arrays
from speechgrid_worker.compiled import kernel, larger
from speechgrid_worker.models.sequences import bounds_of, rows_of

# A block of scores is this many frames by about this many Gaussians, and stays in the cache.
BLOCK_FRAMES, BLOCK_GAUSSIANS = 1024, 96
LEAST_WEIGHT = 1e-8
LEAST_COUNT = 1e-3  # frames; a Gaussian that saw fewer has nothing to learn from
SPLIT_DEVIATIONS = 0.2  # how far each half of a split Gaussian moves


class Occupancy(NamedTuple):
    """Which frames each state takes, and what share of each."""

    rows: np.ndarray
    shares: np.ndarray  # float32
    bounds: np.ndarray  # state s has the entries bounds[s]:bounds[s + 1]

    @classmethod
    def of_path(cls, path: np.ndarray, states: int) -> "Occupancy":
        """Each frame belongs wholly to its state in the path, or to none if that is negative."""
        order = np.argsort(path.astype(np.min_scalar_type(-states)), kind="stable")  # radix sort, in 16 bits
        bounds = np.searchsorted(path[order], np.arange(states + 1))
        return cls(order, np.ones(len(order), np.float32), bounds)


class Repairs(NamedTuple):
    """What an update could not take from the data alone."""

    floored_variances: int = 0
    idle_gaussians: int = 0
    idle_states: int = 0

    def remarks(self) -> list[str]:
        wording = (
            "variances were raised to the floor",
            "Gaussians saw no frames and were left as they were",
            "states saw no frames",
        )
        return [f"{count} {what}" for count, what in zip(self, wording, strict=True) if count]


def variance_floor(variance: np.ndarray, share: float) -> np.ndarray:
    """A share of the data's variance. A feature that never varies is treated as if its variance were 1."""
    return share * np.where(variance > 1e-10, variance, 1.0)


def split_moments(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The count, mean and variance behind rows of summed [1, x, x²]."""
    width = moments.shape[-1] // 2
    averages = moments / np.maximum(moments[..., :1], 1e-300)
    mean = averages[..., 1 : 1 + width]
    return moments[..., 0], mean, averages[..., 1 + width :] - mean**2


@dataclass(frozen=True)
class Mixtures:
    weights: np.ndarray  # one for each Gaussian; a state's add up to 1
    means: np.ndarray
    variances: np.ndarray
    bounds: np.ndarray  # state s has the Gaussians bounds[s]:bounds[s + 1]

    @classmethod
    def single(cls, means: np.ndarray, variances: np.ndarray) -> "Mixtures":
        return cls(np.ones(len(means)), means, variances, np.arange(len(means) + 1))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Mixtures":
        return cls(arrays["weights"], arrays["means"], arrays["variances"], arrays["gaussian_bounds"])

    def to_arrays(self) -> Arrays:
        return {
            "weights": self.weights,
            "means": self.means,
            "variances": self.variances,
            "gaussian_bounds": self.bounds,
        }

    @property
    def states(self) -> int:
        return len(self.bounds) - 1

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.bounds)

    def per_state(self, values: np.ndarray) -> np.ndarray:
        """Add up rows that belong to Gaussians into rows that belong to states."""
        return np.add.reduceat(values, self.bounds[:-1])

    def log_densities(self, frames: np.ndarray, states: np.ndarray | None = None) -> np.ndarray:
        """A row for each state, or for each of those given, and a column for each frame."""
        coefficients, bounds = self._coefficients, self.bounds
        if states is not None:
            coefficients, bounds = coefficients[rows_of(bounds, states)], bounds_of(self.sizes[states])
        groups = list(_state_groups(bounds))
        out = np.empty((len(bounds) - 1, len(frames)), np.float32)
        for start in range(0, len(frames), BLOCK_FRAMES):
            terms = _terms(frames, np.arange(start, min(start + BLOCK_FRAMES, len(frames))), self._centre).T
            peaks, totals = np.empty((2, len(out), terms.shape[1]), np.float32)
            for group, gaussians, within in groups:
                _exponentiate(coefficients[gaussians] @ terms, within, peaks[group], totals[group])
            np.add(peaks, np.log(totals, out=totals), out=out[:, start : start + BLOCK_FRAMES])
        return out

    def moments(self, frames: np.ndarray, occupancy: Occupancy) -> np.ndarray:
        """Each Gaussian's weighted sum of [1, x, x²]. Those of different frames simply add up.

        A frame occupies few states, so scoring just those again costs less than keeping all the scores.
        """
        sums = np.zeros(self._coefficients.shape)
        for state in np.flatnonzero(np.diff(occupancy.bounds)):
            gaussians = slice(self.bounds[state], self.bounds[state + 1])
            coefficients, last = self._coefficients[gaussians], occupancy.bounds[state + 1]
            for start in range(occupancy.bounds[state], last, BLOCK_FRAMES):
                entries = slice(start, min(start + BLOCK_FRAMES, last))
                terms = _terms(frames, occupancy.rows[entries], self._centre)
                shares = occupancy.shares[entries]
                if len(coefficients) > 1:
                    shares = _shared_out(coefficients @ terms.T, shares)
                sums[gaussians] += shares @ terms
        count, linear, squared = np.split(sums, [1, 1 + len(self._centre)], axis=1)
        centre = self._centre.astype(np.float64)
        squared += centre * (2 * linear + count * centre)
        linear += count * centre
        return sums

    def updated(self, moments: np.ndarray, floor: np.ndarray) -> tuple["Mixtures", Repairs]:
        """The textbook maximum-likelihood update."""
        counts, means, variances = split_moments(moments)
        seen, state_counts = counts > LEAST_COUNT, self.per_state(counts)
        weights = np.where(state_counts.repeat(self.sizes) > LEAST_COUNT, counts, self.weights)
        updated = Mixtures(
            self._normalised(np.maximum(self._normalised(weights), LEAST_WEIGHT)),
            np.where(seen[:, None], means, self.means),
            np.where(seen[:, None], np.maximum(variances, floor), self.variances),
            self.bounds,
        )
        floored = int((variances < floor)[seen].sum())
        return updated, Repairs(floored, int((~seen).sum()), int((state_counts <= LEAST_COUNT).sum()))

    def smoothed(self, counts: np.ndarray, frames: float) -> "Mixtures":
        """Each variance drawn towards its state's and the model's, each worth this many frames."""
        counts = counts[:, None] + LEAST_COUNT
        sums = counts * self.variances
        of_state = (self.per_state(sums) / self.per_state(counts)).repeat(self.sizes, axis=0)
        of_model = sums.sum(axis=0) / counts.sum()
        variances = (sums + frames * (of_state + of_model)) / (counts + 2 * frames)
        return Mixtures(self.weights, self.means, variances, self.bounds)

    def expected_moments(self) -> np.ndarray:
        """The moments of one frame drawn from each Gaussian."""
        return np.hstack([np.ones((len(self.means), 1)), self.means, self.variances + self.means**2])

    @cached_property
    def collapsed(self) -> "Mixtures":
        """Each state as the one Gaussian that has its mean and variance."""
        _, means, variances = split_moments(self.per_state(self.weights[:, None] * self.expected_moments()))
        return Mixtures.single(means, variances)

    def rescaled(self, scale: np.ndarray, shift: np.ndarray) -> "Mixtures":
        """The same model of frames that have become `scale * x + shift`."""
        return Mixtures(self.weights, scale * self.means + shift, scale**2 * self.variances, self.bounds)

    def split(self, sizes: np.ndarray) -> "Mixtures":
        """Halve each state's heaviest Gaussians, to grow it towards a size. It can at most double."""
        state = np.arange(self.states).repeat(self.sizes)
        order = np.lexsort((-self.weights, state))
        halved = np.empty(len(order), bool)
        halved[order] = np.arange(len(order)) - self.bounds[state] < (sizes - self.sizes)[state]
        source = np.arange(len(order)).repeat(1 + halved)
        side = halved[source] * np.where(np.diff(source, prepend=-1), 1, -1)
        means = self.means[source] + SPLIT_DEVIATIONS * side[:, None] * np.sqrt(self.variances[source])
        bounds = np.searchsorted(source, self.bounds)
        return Mixtures((self.weights / (1 + halved))[source], means, self.variances[source], bounds)

    def _normalised(self, weights: np.ndarray) -> np.ndarray:
        return weights / self.per_state(weights).repeat(self.sizes)

    @cached_property
    def _centre(self) -> np.ndarray:
        """Frames are measured from here, or float32 would lose the small difference of two large terms."""
        return np.average(self.means, axis=0, weights=self.weights).astype(np.float32)

    @cached_property
    def _coefficients(self) -> np.ndarray:
        means, precisions = self.means - self._centre, 1 / self.variances
        spread = (np.log(2 * np.pi * self.variances) + means**2 * precisions).sum(axis=1)
        constants = np.log(self.weights) - spread / 2
        return np.column_stack([constants, means * precisions, -precisions / 2]).astype(np.float32)


def _state_groups(bounds: np.ndarray) -> Iterator[tuple[slice, slice, np.ndarray]]:
    """Runs of whole states with about a block of Gaussians: the states, their Gaussians and their bounds."""
    starts = np.flatnonzero(np.diff(bounds[:-1] // BLOCK_GAUSSIANS, prepend=-1))
    for first, last in pairwise([*starts, len(bounds) - 1]):
        yield slice(first, last), slice(bounds[first], bounds[last]), bounds[first : last + 1] - bounds[first]


@kernel
def _terms(frames: np.ndarray, rows: np.ndarray, centre: np.ndarray) -> np.ndarray:
    width = len(centre)
    terms = np.empty((len(rows), 1 + 2 * width), np.float32)
    for t in range(len(rows)):
        frame, linear, squared = frames[rows[t]], terms[t, 1:], terms[t, 1 + width :]
        terms[t, 0] = 1
        for d in range(width):
            offset = frame[d] - centre[d]
            linear[d], squared[d] = offset, offset * offset
    return terms


@kernel
def _exponentiate(scores: np.ndarray, bounds: np.ndarray, peaks: np.ndarray, totals: np.ndarray) -> None:
    """Turn each state's scores into exp(score - peak), and note their peak and total in each frame."""
    for state in range(len(bounds) - 1):
        peak, total = peaks[state], totals[state]
        for t in range(len(peak)):
            peak[t], total[t] = scores[bounds[state], t], 0
        for gaussian in range(bounds[state] + 1, bounds[state + 1]):
            row = scores[gaussian]
            for t in range(len(row)):
                peak[t] = larger(peak[t], row[t])
        for gaussian in range(bounds[state], bounds[state + 1]):
            row = scores[gaussian]
            for t in range(len(row)):
                row[t] = _exp(row[t] - peak[t])
                total[t] += row[t]


@kernel
def _shared_out(scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Turn one state's scores into each Gaussian's part of the state's share of each frame."""
    peaks, totals = np.empty((1, len(shares)), np.float32), np.empty((1, len(shares)), np.float32)
    _exponentiate(scores, np.array([0, len(scores)]), peaks, totals)
    scale = totals[0]
    for t in range(len(shares)):
        scale[t] = shares[t] / scale[t]
    for gaussian in range(len(scores)):
        row = scores[gaussian]
        for t in range(len(row)):
            row[t] *= scale[t]
    return scores


@kernel
def _exp(x: np.float32) -> np.float32:
    """exp(x) to three parts in a million for x <= 0, in a form that vectorises and never goes denormal."""
    single = np.float32
    power = max(x * single(1 / np.log(2)), single(-58))
    whole = np.floor(power)
    r = power - whole
    # A minimax fit of 2**r between 0 and 1, times 2**whole written straight into the exponent's bits.
    fit = single(0.24144276) + r * (single(0.052011464) + r * single(0.013534167))
    fit = single(1.0000026) + r * (single(0.69300383) + r * fit)
    return fit * np.int32((whole + single(127)) * single(1 << 23)).view(np.float32)
