"""Reverberation. The direct sound keeps its place in time, and the speech its level."""

import numpy as np
import scipy.fft

VOLUME, DISTANCE = 100.0, 1.5  # of the simulated room in cubic metres, and to its talker in metres
FIRST_REFLECTION = 0.003  # seconds after the direct sound


def simulated_response(decay: float, rate: int, random: np.random.Generator) -> np.ndarray:
    """Polack's model: the direct sound, then noise that falls by 60 dB in `decay` seconds.

    Unlike image sources with Sabine's formula, it gives the decay that is asked for.
    """
    time = np.arange(round((FIRST_REFLECTION + decay) * rate)) / rate
    tail = random.standard_normal(len(time)) * 10 ** (-3 * time / decay) * (time >= FIRST_REFLECTION)
    critical_distance = 0.057 * np.sqrt(VOLUME / decay)  # where the tail has the direct sound's energy
    response = tail / np.linalg.norm(tail) * DISTANCE / critical_distance
    response[0] = 1
    return response.astype(np.float32)


def reverberated(speech: np.ndarray, response: np.ndarray) -> np.ndarray:
    """What comes in the response before the direct sound is the time of flight, and is taken off."""
    direct = _direct_sound(np.abs(response))
    size = scipy.fft.next_fast_len(len(speech) + len(response), real=True)
    wet = scipy.fft.irfft(scipy.fft.rfft(speech, size) * scipy.fft.rfft(response, size), size)
    wet = wet[direct : direct + len(speech)]
    energy = np.linalg.norm(wet)
    return wet * (np.linalg.norm(speech) / energy) if energy else speech


def _direct_sound(levels: np.ndarray) -> int:
    """The first strong peak: an early reflection may be the strongest."""
    at = int(np.argmax(levels >= levels.max() / 2))
    while at + 1 < len(levels) and levels[at + 1] > levels[at]:
        at += 1
    return at
