"""Cepstral mean and variance normalisation (CMVN), of each speaker's frames or of each recording's."""

from dataclasses import replace
from functools import singledispatch
from typing import NamedTuple

import numpy as np

from speechgrid_worker.compiled import kernel
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.mixtures import split_moments
from speechgrid_worker.models.sequences import Sequences, groups_of, rows_of

PRIOR = "typical"  # the name under which a model keeps the moments of its training speech
SPEECH_RANGE = 8.0  # nats of energy below the loud frames, about 35 dB
PRIOR_FRAMES = 200  # the weight of the prior, which steadies a speaker who said only a few words
MOST_DEVIATIONS = 8.0  # an outlier would otherwise set every variance floor


class Cmvn(NamedTuple):
    """Each has a row for each clip, or none if the frames stay as they are."""

    means: np.ndarray
    deviations: np.ndarray

    @classmethod
    def estimate(cls, clips: Clips, scope: str, prior: np.ndarray | None = None) -> "Cmvn":
        if scope == "none":
            return cls(np.empty(0), np.empty(0))
        moments = _moments_by(clips, scope)
        if scope == "speaker":
            moments = _smoothed(moments, moments.sum(axis=0) if prior is None else prior)
        _, groups = np.unique(getattr(clips, scope), return_inverse=True)
        return cls.of_moments(moments[groups])

    @classmethod
    def of_moments(cls, moments: np.ndarray) -> "Cmvn":
        _, means, variances = split_moments(moments)
        deviations = np.sqrt(np.where(variances > 1e-10, variances, 1))
        return cls(means.astype(np.float32), deviations.astype(np.float32))

    def apply(self, clips: Clips) -> Clips:
        """The clips keep their energy as it was."""
        if not len(self.means):
            return clips
        frames, bounds = clips.sequences.frames, clips.sequences.bounds
        standard = Sequences(_standardised(frames, bounds, self.means, self.deviations), bounds)
        return replace(clips, sequences=standard, energy=clips.log_energy())


@singledispatch
def normalised(clips: Clips, scope: str, prior: np.ndarray | None = None) -> Clips:
    """`scope` is speaker, recording or none. Without a prior, these clips' speech as a whole is it."""
    return Cmvn.estimate(clips, scope, prior).apply(clips)


def prior_of(clips: Clips, scope: str) -> np.ndarray:
    """What a model keeps of its training speech, so that a single new word can be normalised like it."""
    return np.empty(0) if scope == "none" else _moments_by(clips, scope).sum(axis=0)


def speech_moments(frames: np.ndarray, energy: np.ndarray | None = None) -> np.ndarray:
    """Summed [1, x, x²] without the silences, so that words measure alike cut out or within a recording."""
    energy = frames[:, 0] if energy is None else energy
    speech = frames[energy >= np.quantile(energy, 0.95) - SPEECH_RANGE].astype(float)
    return np.concatenate([[len(speech)], speech.sum(axis=0), np.einsum("td,td->d", speech, speech)])


def _moments_by(clips: Clips, scope: str) -> np.ndarray:
    data, energy = clips.sequences, clips.log_energy()
    groups = (rows_of(data.bounds, members) for members in groups_of(getattr(clips, scope)).values())
    return np.array([speech_moments(data.frames[rows], energy[rows]) for rows in groups])


def _smoothed(moments: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The prior's weight fades to nothing as a speaker's own frames grow to five times as many."""
    return moments + np.maximum(PRIOR_FRAMES - moments[..., :1] / 5, 0) * prior / prior[0]


@kernel
def _standardised(
    frames: np.ndarray, bounds: np.ndarray, means: np.ndarray, deviations: np.ndarray
) -> np.ndarray:
    out, most = np.empty_like(frames), np.float32(MOST_DEVIATIONS)
    for clip in range(len(means)):
        mean, deviation = means[clip], deviations[clip]
        for t in range(bounds[clip], bounds[clip + 1]):
            for d in range(len(mean)):
                out[t, d] = min(max((frames[t, d] - mean[d]) / deviation[d], -most), most)
    return out


@normalised.register
def _for_gather(frames: np.ndarray, own: np.ndarray, prior: np.ndarray | None) -> np.ndarray:
    """Only the `gather` job calls this form, and it goes when that does."""
    cmvn = Cmvn.of_moments((own if prior is None else _smoothed(own, prior))[None])
    return _standardised(frames, np.array([0, len(frames)]), *cmvn)
