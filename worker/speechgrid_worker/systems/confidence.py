"""From scores to the probability of each word, and of none of them.

Each sign that a clip is no word is a measure over its limit. At the limit the odds are even.
"""

import numpy as np

from speechgrid_worker.compiled import IMPOSSIBLE, kernel
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.loudness import spoken_lengths

# Odds fall by a power of the margin, not exponentially: a new voice makes errors at any margin.
TAIL = 6
# A GMM-HMM's scale is this times the root of the frames' width, and a power of the word's length.
HMM_SCALE, LENGTH_POWER = 7.5, 0.3
SOFTNESS = 0.1  # frames are far from independent, so raw likelihoods would make every guess look certain
STEEPNESS = 6  # the power of a measure over its limit that gives the odds of no word
LONGEST = 3.0  # times the usual length of the guessed word
MOST_MISFIT = 3.2  # nats for each frame that the word usually has, over the root of the frames' width
LEAST_SWING = 1.0  # nats between the loudest and the quietest stretch of a syllable
SYLLABLE_FRAMES, CLICK_FRAMES = 30, 5


def posteriors(scores: np.ndarray, scale: float | np.ndarray) -> np.ndarray:
    """Each word's probability, given that the clip is one of them. `scale` may be a column."""
    margins = scores.max(axis=1, keepdims=True) - scores.astype(float)
    odds = (1 + margins / scale) ** -TAIL
    return odds / odds.sum(axis=1, keepdims=True)


def softened(scores: np.ndarray) -> np.ndarray:
    """For log-likelihoods that nothing calibrates."""
    odds = np.exp(SOFTNESS * (scores - scores.max(axis=1, keepdims=True)).astype(float))
    return odds / odds.sum(axis=1, keepdims=True)


def hmm_scale(clips: Clips) -> np.ndarray:
    width = clips.sequences.frames.shape[1]
    return HMM_SCALE * np.sqrt(width) * spoken_lengths(clips)[:, None] ** LENGTH_POWER


def fitted_scale(scores: np.ndarray, right: np.ndarray) -> float:
    """The scale at which held-out guesses are as sure as they are right, by Laplace's rule of succession."""
    accuracy = (right.sum() + 1) / (len(right) + 2)
    scales = np.geomspace(1e-6, 1e9, 200)
    sureness = np.array([posteriors(scores, scale).max(axis=1).mean() for scale in scales])
    return float(scales[np.abs(sureness - accuracy).argmin()])


def rescaled(scale: float, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """A scale that was fitted to one model's scores, for another's, whose units may differ."""
    possible = (before > IMPOSSIBLE / 2) & (after > IMPOSSIBLE / 2)
    old, new = (((each.max(axis=1, keepdims=True) - each) * possible).sum(axis=1) for each in (before, after))
    return scale * np.divide(new, old, out=np.ones(len(old)), where=old * new > 0)[:, None]


def one_word(clips: Clips, usual_lengths: np.ndarray, misfits: np.ndarray | None = None) -> np.ndarray:
    """The probability, in a column, that each clip holds one word of the vocabulary.

    `usual_lengths` are those of the guessed words, in frames. `misfits` are the nats by which a free choice
    of states fits each clip better than its guess does.
    """
    data = clips.sequences
    swings = _swings(np.ascontiguousarray(clips.log_energy(), np.float32), data.bounds)
    least_swings = LEAST_SWING * np.minimum(data.lengths / SYLLABLE_FRAMES, 1) ** 2
    signs = [least_swings / np.maximum(swings, 1e-6), spoken_lengths(clips) / usual_lengths / LONGEST]
    if misfits is not None:
        signs.append(misfits / usual_lengths / np.sqrt(data.frames.shape[1]) / MOST_MISFIT)
    return np.prod(1 / (1 + np.clip(signs, 0, 1e6) ** STEEPNESS), axis=0)[:, None]


@kernel
def _swings(energy: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Speech rises and falls. Noise is steady but for its clicks, too brief to hold a level for long."""
    swings = np.empty(len(bounds) - 1)
    for clip in range(len(swings)):
        own = energy[bounds[clip] : bounds[clip + 1]]
        held = max(1, min(CLICK_FRAMES + 1, len(own) // 4))
        loudest, quietest = own.min(), own.max()
        for t in range(len(own) - held + 1):
            loudest = max(loudest, own[t : t + held].min())
            quietest = min(quietest, own[t : t + held].mean())
        swings[clip] = loudest - quietest
    return swings
