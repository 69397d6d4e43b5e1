"""What all cepstral front ends share: from band energies to cepstra, and their deltas."""

from functools import cache

import numpy as np

from speechgrid_shared.front_end import FrontEnd
from speechgrid_worker.compiled import kernel
from speechgrid_worker.features.silence import LEAST_ENERGY, frame_kinds, log_energy

PRE_EMPHASIS = np.float32(0.97)
LIFTER = 22
FAINTEST = 1.0  # a frame with less energy is below the rounding of 16-bit samples, and is digital silence


def taper(front_end: FrontEnd, length: int) -> np.ndarray:
    return (np.hamming(length) if front_end.taper == "hamming" else np.ones(length)).astype(np.float32)


@kernel
def emphasised(samples: np.ndarray, length: int) -> np.ndarray:
    """The samples with their high frequencies lifted, padded with zeros to a length."""
    out = np.zeros(length, np.float32)
    out[: min(1, len(samples))] = samples[:1].sum()
    for i in range(len(samples) - 1):
        out[i + 1] = samples[i + 1] - PRE_EMPHASIS * samples[i]
    return out


def cepstra(energies: np.ndarray, count: int) -> np.ndarray:
    """Each row holds a frame's band energies and then their total, whose log becomes the first cepstrum."""
    heard = np.where(energies[:, -1:] < FAINTEST, np.float32(0), energies)
    return np.log(np.maximum(heard, LEAST_ENERGY)) @ _liftered_cosines(energies.shape[1] - 1, count)


@cache
def _liftered_cosines(bands: int, count: int) -> np.ndarray:
    order = np.arange(1, count)
    cosines = np.sqrt(2 / bands) * np.cos(np.pi / bands * np.outer(np.arange(bands) + 0.5, order))
    matrix = np.zeros((bands + 1, count), np.float32)
    matrix[:bands, 1:] = cosines * (1 + LIFTER / 2 * np.sin(np.pi * order / LIFTER))
    matrix[bands, 0] = 1
    return matrix


def with_deltas(
    statics: np.ndarray, orders: int, energy: np.ndarray | None = None, bounds: np.ndarray | None = None
) -> np.ndarray:
    """Append slopes fitted over five frames, then slopes of those, and so on.

    The ends repeat. Digital silence is an end too, so padding leaves the slopes of the sound as they were.
    `bounds` are the edges of several sequences.
    """
    bounds = np.array([0, len(statics)]) if bounds is None else bounds
    kinds = frame_kinds(statics, log_energy(statics, energy), bounds)
    return _with_deltas(statics, orders, np.union1d(bounds, np.flatnonzero(np.diff(kinds)) + 1))


@kernel
def _with_deltas(statics: np.ndarray, orders: int, bounds: np.ndarray) -> np.ndarray:
    count, width = statics.shape
    out = np.empty((count, width * (orders + 1)), np.float32)
    for t in range(count):
        for d in range(width):
            out[t, d] = statics[t, d]
    for source in range(0, width * orders, width):
        for run in range(len(bounds) - 1):
            first, last = bounds[run], bounds[run + 1] - 1
            for t in range(first, last + 1):
                before, after = out[max(t - 1, first)], out[min(t + 1, last)]
                earlier, later = out[max(t - 2, first)], out[min(t + 2, last)]
                for d in range(source, source + width):
                    out[t, d + width] = (after[d] - before[d] + 2 * (later[d] - earlier[d])) / 10
    return out
