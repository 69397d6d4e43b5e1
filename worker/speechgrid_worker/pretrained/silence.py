"""Whether a chunk holds no speech. Whisper would invent some: most often "you" or "Thank you"."""

import numpy as np

# The test of Whisper's authors: both must hold.
LIKELY_NO_SPEECH = 0.6
DOUBTFUL_LOG_PROBABILITY = -1.0
# That test lets silence through, as the model is confident of what it invents there.
CERTAINLY_NO_SPEECH = 0.9

SHORTEST_SECONDS = 0.05  # no word is as short
STEADY_SECONDS = 1.0  # no word is steady for as long
STRETCH_SECONDS = 0.2
BAND_HERTZ = 500
LOWEST_HERTZ = 100  # rumble is neither steady nor speech
RISE = 2  # in power, so 3 dB; speech rises further even from white noise that is 10 dB louder


def sounds_empty(samples: np.ndarray, rate: int) -> bool:
    """Too short, constant, or a steady noise from which nothing rises in any band."""
    if len(samples) < SHORTEST_SECONDS * rate or np.ptp(samples) == 0:
        return True
    if len(samples) < STEADY_SECONDS * rate:
        return False
    size = round(STRETCH_SECONDS * rate)
    starts = np.append(np.arange(0, len(samples) - size, size), len(samples) - size)
    spectra = np.fft.rfft(samples[starts[:, None] + np.arange(size)])
    edges = np.arange(LOWEST_HERTZ, rate / 2 - BAND_HERTZ, BAND_HERTZ) * size / rate
    powers = np.add.reduceat(np.abs(spectra) ** 2, edges.astype(int), axis=1)
    return bool((powers.max(axis=0) < RISE * np.median(powers, axis=0)).all())


def judged_empty(no_speech_probability: float, mean_log_probability: float) -> bool:
    """By the model's own no-speech token, and its confidence in the text."""
    doubtful = mean_log_probability < DOUBTFUL_LOG_PROBABILITY
    return no_speech_probability > (LIKELY_NO_SPEECH if doubtful else CERTAINLY_NO_SPEECH)
