"""Noise at a signal-to-noise ratio that is measured on the speech, and not on its pauses."""

from collections.abc import Callable, Sequence

import numpy as np
import scipy.fft

from speechgrid_shared.effects import Colour

FRAME = 0.01  # seconds
MARGIN = 10**-2.5  # a frame with this share of the speech's mean power is speech
LONGEST_CLOSURE = 15  # frames of quiet that still belong to the speech around them
PINK_FROM = 20.0  # Hz; pink noise would otherwise spend its power on what nobody hears
EQUALISER_BANDS, EQUALISER_DEVIATION = 6, 6.0  # dB


def mixed(speech: np.ndarray, noise: np.ndarray, snr: float, rate: int) -> np.ndarray:
    """Both powers are those of the frames in which someone speaks."""
    size = max(1, min(len(speech), round(FRAME * rate)))
    speech_powers, noise_powers = _powers(speech, size), _powers(noise, size)
    active = speaking(speech_powers)
    if not active.any() or not noise_powers[active].any():
        return speech
    gain = np.sqrt(speech_powers[active].mean() / noise_powers[active].mean()) * 10 ** (-snr / 20)
    return speech + np.float32(gain) * noise


def speaking(powers: np.ndarray) -> np.ndarray:
    """Which frames are speech: those within a margin of the mean of such frames, and short gaps between."""
    ordered = np.sort(powers)[::-1]
    means = np.cumsum(ordered, dtype=float) / np.arange(1, len(ordered) + 1)
    count = np.count_nonzero(ordered > MARGIN * means)
    loud = np.flatnonzero(powers >= ordered[count - 1]) if count else np.empty(0, int)
    active = np.zeros(len(powers), bool)
    active[loud] = True
    gaps = np.diff(loud)
    for before in np.flatnonzero((gaps > 1) & (gaps <= LONGEST_CLOSURE + 1)):
        active[loud[before] : loud[before + 1]] = True
    return active


def coloured(colour: Colour, length: int, rate: int, random: np.random.Generator) -> np.ndarray:
    if colour == "white":
        return random.standard_normal(length, np.float32)
    white = random.standard_normal(length, np.float32)
    return _filtered(white, rate, lambda hertz: 1 / np.sqrt(np.maximum(hertz, PINK_FROM)))


def recoloured(noise: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
    """Through an equaliser with random gains, whose bands are evenly spaced in mels."""
    centres = np.geomspace(700, 700 + rate / 2, EQUALISER_BANDS) - 700
    gains = random.normal(0, EQUALISER_DEVIATION, EQUALISER_BANDS)
    return _filtered(noise, rate, lambda hertz: 10 ** (np.interp(hertz, centres, gains) / 20))


def looped(clip: np.ndarray, length: int, random: np.random.Generator) -> np.ndarray:
    """A stretch from a random place, which wraps around only if the clip is too short."""
    if len(clip) >= length:
        start = random.integers(len(clip) - length + 1)
        return clip[start : start + length]
    return np.resize(np.roll(clip, -random.integers(len(clip))), length)


def babble(talkers: Sequence[np.ndarray], length: int, random: np.random.Generator) -> np.ndarray:
    """All at once, and equally loud."""
    return np.sum([looped(talker, length, random) / talker.std() for talker in talkers], axis=0)


def without_silence(clip: np.ndarray) -> np.ndarray:
    """Collections of noise often pad their clips with zeros, which no gain can bring to a ratio."""
    if len(clip) < 256:
        return clip
    blocks = clip[: len(clip) // 256 * 256].reshape(-1, 256)
    sounding = blocks[np.ptp(blocks, axis=1) > 2]
    return clip if len(sounding) in (0, len(blocks)) else sounding.ravel()


def _filtered(samples: np.ndarray, rate: int, response: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    size = scipy.fft.next_fast_len(len(samples), real=True)
    gains = response(scipy.fft.rfftfreq(size, 1 / rate)).astype(np.float32)
    return scipy.fft.irfft(scipy.fft.rfft(samples, size) * gains, size)[: len(samples)]


def _powers(samples: np.ndarray, size: int) -> np.ndarray:
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    return np.einsum("ij,ij->i", frames, frames)
