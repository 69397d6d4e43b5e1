"""Cepstral mean and variance normalisation (CMVN), of each speaker's frames or of each recording's."""

from dataclasses import replace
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
    """Each has a row for each clip, one row for all, or none if the frames stay as they are."""

    means: np.ndarray
    deviations: np.ndarray

    @classmethod
    def estimate(
        cls, clips: Clips, scope: str, prior: np.ndarray | None = None, varied: np.ndarray | None = None
    ) -> "Cmvn":
        """Of a speaker's clips, those that are not marked as `varied` get the prior alone."""
        if scope == "none":
            return cls(np.empty(0), np.empty(0))
        moments = moments_by(clips, scope)
        _, groups = np.unique(getattr(clips, scope), return_inverse=True)
        if scope == "recording":
            return cls.of_moments(moments[groups])
        return cls.of_speakers(moments[groups], moments.sum(axis=0) if prior is None else prior, varied)

    @classmethod
    def of_speakers(cls, moments: np.ndarray, prior: np.ndarray, varied: np.ndarray | None) -> "Cmvn":
        """From the moments of each clip's speaker."""
        own = moments if varied is None else moments * varied[:, None]
        return cls.of_moments(_smoothed(own, prior))

    @classmethod
    def of_moments(cls, moments: np.ndarray) -> "Cmvn":
        _, means, variances = split_moments(np.atleast_2d(moments))
        deviations = np.sqrt(np.where(variances > 1e-10, variances, 1))
        return cls(means.astype(np.float32), deviations.astype(np.float32))

    @classmethod
    def matching(cls, observed: np.ndarray, expected: np.ndarray) -> "Cmvn":
        """What gives a speaker's frames the mean and variance that are expected of the words that they say.

        Plain CMVN expects 0 and 1 of any words, which holds only for the mix that a model learnt from.
        Both are moments, of frames that the prior has normalised.
        """
        standard = standard_moments(len(observed) // 2)
        own = cls.of_moments(_smoothed(observed, standard))
        wanted = cls.of_moments(_smoothed(expected * observed[0] / expected[0], standard))
        deviations = own.deviations / wanted.deviations
        return cls(own.means - deviations * wanted.means, deviations)

    def apply(self, clips: Clips) -> Clips:
        """The clips keep their energy as it was."""
        if not len(self.means):
            return clips
        frames, bounds = clips.sequences.frames, clips.sequences.bounds
        standard = Sequences(_standardised(frames, bounds, self.means, self.deviations), bounds)
        return replace(clips, sequences=standard, energy=clips.log_energy())


def normalised(clips: Clips, scope: str, prior: np.ndarray | None = None) -> Clips:
    """`scope` is speaker, recording or none. Without a prior, these clips' speech as a whole is it."""
    return Cmvn.estimate(clips, scope, prior).apply(clips)


def normalised_alone(clips: Clips, scope: str, prior: np.ndarray | None) -> Clips:
    """With no use of other clips: the prior stands for a clip's speaker, and the clip for its recording."""
    if scope == "speaker" and prior is not None:
        return Cmvn.of_moments(prior).apply(clips)
    return Cmvn.estimate(replace(clips, recording=np.arange(len(clips))), scope).apply(clips)


def before_adapting(clips: Clips, scope: str, prior: np.ndarray | None) -> Clips:
    """As `normalised`, but with a speaker's own CMVN left to an estimate that knows the words."""
    return normalised_alone(clips, scope, prior) if scope == "speaker" else normalised(clips, scope)


def prior_of(clips: Clips, scope: str) -> np.ndarray:
    """What a model keeps of its training speech, so that a single new word can be normalised like it."""
    return np.empty(0) if scope == "none" else moments_by(clips, scope).sum(axis=0)


def speech_frames(clips: Clips) -> np.ndarray:
    """Which frames CMVN by speaker measures."""
    energy = clips.log_energy()
    speech = np.empty(len(energy), bool)
    for members in groups_of(clips.speaker).values():
        rows = rows_of(clips.sequences.bounds, members)
        speech[rows] = _is_speech(energy[rows])
    return speech


def standard_moments(width: int) -> np.ndarray:
    """Of one frame with mean 0 and variance 1."""
    return np.concatenate([[1], np.zeros(width), np.ones(width)])


def moments_of(frames: np.ndarray) -> np.ndarray:
    """Summed [1, x, x²]."""
    return _moments(frames, np.arange(len(frames)))


def moments_by(clips: Clips, scope: str) -> np.ndarray:
    """A row of speech moments for each speaker or recording, in sorted order."""
    data, energy = clips.sequences, clips.log_energy()
    groups = (rows_of(data.bounds, members) for members in groups_of(getattr(clips, scope)).values())
    return np.array([_moments(data.frames, rows[_is_speech(energy[rows])]) for rows in groups])


def _is_speech(energy: np.ndarray) -> np.ndarray:
    """Leaving out silences makes words measure alike, cut out or within a recording."""
    return energy >= np.quantile(energy, 0.95) - SPEECH_RANGE


def _smoothed(moments: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The prior's weight fades to nothing as a speaker's own frames grow to five times as many."""
    return moments + np.maximum(PRIOR_FRAMES - moments[..., :1] / 5, 0) * prior / prior[0]


@kernel
def _moments(frames: np.ndarray, rows: np.ndarray) -> np.ndarray:
    sums, squares = np.zeros((2, frames.shape[1]))
    for row in rows:
        frame = frames[row]
        for d in range(len(frame)):
            sums[d] += frame[d]
            squares[d] += np.float64(frame[d]) ** 2
    return np.concatenate((np.full(1, float(len(rows))), sums, squares))


@kernel
def _standardised(
    frames: np.ndarray, bounds: np.ndarray, means: np.ndarray, deviations: np.ndarray
) -> np.ndarray:
    out, most = np.empty_like(frames), np.float32(MOST_DEVIATIONS)
    for clip in range(len(bounds) - 1):
        mean, scale = means[clip % len(means)], np.float32(1) / deviations[clip % len(means)]
        for t in range(bounds[clip], bounds[clip + 1]):
            for d in range(len(mean)):
                out[t, d] = min(max((frames[t, d] - mean[d]) * scale[d], -most), most)
    return out
