"""Noise at a signal-to-noise ratio that is measured on the speech, and not on its pauses."""

from collections.abc import Callable, Sequence
from math import sqrt

import numpy as np
import scipy.fft

from speechgrid_shared.effects import Colour
from speechgrid_worker.compiled import kernel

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
    speech_power, noise_power = speech_powers[active].sum(), noise_powers[active].sum()
    if not noise_power:
        return speech
    return _added(speech, noise, np.float32(sqrt(speech_power / noise_power) * 10 ** (-snr / 20)))


@kernel
def speaking(powers: np.ndarray) -> np.ndarray:
    """Which frames are speech: those within a margin of the mean of such frames, and short gaps between."""
    loud, count = powers[powers > 0], 0
    while len(loud) != count:
        loud, count = loud[loud > MARGIN * loud.mean()], len(loud)
    active, last = powers >= (loud.min() if count else 1), -1
    for frame in np.flatnonzero(active):
        if last >= 0 and frame - last <= LONGEST_CLOSURE + 1:
            active[last:frame] = True
        last = int(frame)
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
    first = clip[random.integers(len(clip)) :]
    repeats, rest = divmod(length - len(first), len(clip))
    return np.concatenate([first, *[clip] * repeats, clip[:rest]])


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


@kernel
def _powers(samples: np.ndarray, size: int) -> np.ndarray:
    powers = np.empty(len(samples) // size)
    for frame in range(len(powers)):
        own, power = samples[frame * size :], np.float32(0)
        for i in range(size):
            power += own[i] * own[i]
        powers[frame] = power
    return powers


@kernel
def _added(speech: np.ndarray, noise: np.ndarray, gain: np.float32) -> np.ndarray:
    return speech + gain * noise
