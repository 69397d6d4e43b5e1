"""Mel-frequency cepstra, as python_speech_features defines them."""

from functools import cache

import numpy as np
import scipy.fft

from speechgrid_shared.front_end import FrontEnd
from speechgrid_worker.compiled import kernel
from speechgrid_worker.features.cepstra import cepstra, emphasised, taper

BANDS = 26
BLOCK = 128  # frames whose spectra stay in the cache together


def fft_size(front_end: FrontEnd) -> int:
    """512 like python_speech_features, unless that would truncate the window."""
    return max(512, 1 << (front_end.window_samples - 1).bit_length())


def mfcc(samples: np.ndarray, front_end: FrontEnd) -> np.ndarray:
    window, filters = _window_and_filters(front_end)
    count, step = front_end.frames_in(len(samples)), front_end.step_samples
    signal = emphasised(samples, (count - 1) * step + len(window))
    frames = np.zeros((min(count, BLOCK), fft_size(front_end)), np.float32)
    energies = np.empty((count, BANDS + 1), np.float32)
    for first in range(0, count, BLOCK):
        block = frames[: count - first]
        _cut_frames(signal[first * step :], step, window, block)
        parts = scipy.fft.rfft(block).view(np.float32)
        np.matmul(np.square(parts, out=parts), filters, out=energies[first : first + BLOCK])
    return cepstra(energies, front_end.coefficients)


@kernel
def _cut_frames(signal: np.ndarray, step: int, window: np.ndarray, frames: np.ndarray) -> None:
    for t in range(len(frames)):
        source, frame = signal[t * step :], frames[t]
        for i in range(len(window)):
            frame[i] = source[i] * window[i]


@cache
def _window_and_filters(front_end: FrontEnd) -> tuple[np.ndarray, np.ndarray]:
    """The filters are mel triangles and a last one that passes all. Each bin's two parts get a row each."""
    size = fft_size(front_end)
    mels = np.linspace(0, 2595 * np.log10(1 + front_end.rate / 2 / 700), BANDS + 2)
    edges = np.floor((size + 1) * (700 * (10 ** (mels / 2595) - 1)) / front_end.rate)
    low, peak, high = edges[:-2], edges[1:-1], edges[2:]
    bins = np.arange(size // 2 + 1)[:, None]
    rising, falling = (bins - low) / np.maximum(peak - low, 1), (high - bins) / np.maximum(high - peak, 1)
    triangles = np.maximum(np.where(bins < peak, rising, falling), 0)
    filters = np.hstack([triangles, np.ones_like(bins)]) / size
    return taper(front_end, front_end.window_samples), filters.repeat(2, axis=0).astype(np.float32)
