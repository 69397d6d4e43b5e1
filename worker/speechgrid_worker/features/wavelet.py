"""Perceptual wavelet cepstra: a Meyer wavelet-packet tree whose bands widen like the ear's."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pywt

from speechgrid_shared.front_end import FrontEnd
from speechgrid_worker.compiled import kernel
from speechgrid_worker.features.cepstra import cepstra, emphasised, taper

WAVELET = "dmey"
NARROWEST = 125.0  # Hz; a narrower band would need filters longer than a phone
RELATIVE_WIDTH = 0.25  # a band is halved while it is wider than this share of its lower edge
TAPS = pywt.Wavelet(WAVELET).dec_len

Band = tuple[int, int]  # its depth in the tree, and its place at that depth from the lowest frequency up


def is_leaf(band: Band, rate: int) -> bool:
    depth, place = band
    return rate / 2 ** (depth + 2) < 0.75 * NARROWEST or place * RELATIVE_WIDTH >= 1


def wavelet_cepstra(samples: np.ndarray, front_end: FrontEnd) -> np.ndarray:
    count, step, window = front_end.frames_in(len(samples)), front_end.step_samples, front_end.window_samples
    signal = emphasised(samples, (count - 1) * step + window)
    bands = [
        _frame_energies(coefficients, _weights(front_end, depth), 1 << depth, step, count)
        for (depth, _), coefficients in leaves(signal, front_end.rate)
    ]
    return cepstra(np.column_stack([*bands, sum(bands)]), front_end.coefficients)


def leaves(signal: np.ndarray, rate: int, band: Band = (0, 0)) -> Iterator[tuple[Band, np.ndarray]]:
    """Each band's coefficients, from the lowest frequency up."""
    if is_leaf(band, rate):
        yield band, signal
        return
    depth, place = band
    halves = _halve(signal, _filters())
    # Decimating a high band mirrors its spectrum, so at odd places the filters swap roles.
    for offset, half in enumerate(halves[::-1] if place % 2 else halves):
        yield from leaves(half, rate, (depth + 1, 2 * place + offset))


@cache
def _filters() -> np.ndarray:
    wavelet = pywt.Wavelet(WAVELET)
    return np.array([wavelet.dec_lo[::-1], wavelet.dec_hi[::-1]], np.float32)


@cache
def _weights(front_end: FrontEnd, depth: int) -> np.ndarray:
    """The window on energy, at a band's own rate."""
    return taper(front_end, max(3, round(front_end.window_samples / (1 << depth)))) ** 2


@kernel
def _halve(signal: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """The low and the high half of the band at half the rate, centred so that the bands stay in step."""
    count, lead = (len(signal) + 1) // 2, TAPS // 2 - 1
    phases = np.zeros((2, count + TAPS // 2), np.float32)  # even and odd samples apart, to read both in order
    for i in range(len(signal)):
        phases[(i + lead) & 1, (i + lead) >> 1] = signal[i]
    halves = np.zeros((2, count), np.float32)
    low, high = halves[0], halves[1]
    for first in range(0, count, 1024):
        lows, highs = low[first : first + 1024], high[first : first + 1024]
        for tap in range(0, TAPS, 2):
            even, odd = phases[0, first + tap // 2 :], phases[1, first + tap // 2 :]
            a, b, c, d = filters[0, tap], filters[0, tap + 1], filters[1, tap], filters[1, tap + 1]
            for i in range(len(lows)):
                lows[i] += a * even[i] + b * odd[i]
                highs[i] += c * even[i] + d * odd[i]
    return halves


@kernel
def _frame_energies(
    coefficients: np.ndarray, weights: np.ndarray, stride: int, step: int, count: int
) -> np.ndarray:
    energies = np.empty(count, np.float32)
    for t in range(count):
        window = coefficients[(t * step + stride // 2) // stride :]
        energy = np.float32(0)
        for i in range(min(len(weights), len(window))):
            energy += weights[i] * window[i] * window[i]
        energies[t] = energy
    return energies
