"""Taking a speaker's or a recording's mean and variance out of its frames."""

import numpy as np

from speechgrid_worker.models.mixtures import split_moments

SPEECH_RANGE = 8.0  # nats of energy below the loud frames, about 35 dB
TYPICAL_FRAMES = 200  # the weight of typical speech, which steadies a speaker who said only a few words
MOST_DEVIATIONS = 8.0  # digital silence would otherwise lie so far out that it set every variance floor


def speech_moments(frames: np.ndarray) -> np.ndarray:
    """Summed [1, x, x²] without the silences, so that words measure alike cut out or within a recording."""
    energy = frames[:, 0]
    speech = frames[energy >= np.quantile(energy, 0.95) - SPEECH_RANGE].astype(float)
    return np.concatenate([[len(speech)], speech.sum(axis=0), np.einsum("td,td->d", speech, speech)])


def normalised(frames: np.ndarray, own: np.ndarray, typical: np.ndarray | None) -> np.ndarray:
    if typical is not None and own[0] < 5 * TYPICAL_FRAMES:
        own = own + (TYPICAL_FRAMES - own[0] / 5) * typical / typical[0]
    _, mean, variance = split_moments(own)
    spread = np.sqrt(np.where(variance > 1e-10, variance, 1))
    standard = (frames - mean.astype(np.float32)) / spread.astype(np.float32)
    return standard.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS, out=standard)
