"""How far to trust adaptation, by how many different things a speaker says.

From a few words, a voice cannot be told from what it says: a speaker of one word has that word's mean, and
some transform turns any word into another.
"""

import numpy as np

from speechgrid_worker.compiled import IMPOSSIBLE
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.sequences import groups_of

# Trust in adaptation grows from the first of each pair to the second.
VARIETY = np.array([5.0, 7.0])
VARIETY_SHARE = np.array([0.65, 0.85])  # of a vocabulary that is too small for that
CLIPS = 15, 40
ALWAYS_ALLOWED = 0.05  # the share of a speaker's guesses that adaptation may change without any trust


def variety(words: np.ndarray) -> float:
    """The effective number of words (inverse Simpson index): n for n equally frequent, 1.2 for 90/10."""
    _, counts = np.unique(words, return_counts=True)
    return float(counts.sum() ** 2 / (counts**2).sum())


def effective_size(words: np.ndarray) -> float:
    """Of a vocabulary, from its training examples. If they are lopsided, a speaker may be somewhat so too."""
    size = len(np.unique(words))
    return max(variety(words), 2 / 3 * size, min(2, size))


def speaker_variety(clips: Clips) -> np.ndarray:
    """For each labelled clip, the variety of all that its speaker says."""
    varieties = np.empty(len(clips))
    for members in groups_of(clips.speaker).values():
        varieties[members] = variety(np.array("\t".join(clips.word[members].tolist()).split("\t")))
    return varieties


def least_variety(vocabulary_size: float) -> float:
    """What a labelled speaker needs for a transform of their own."""
    return float(_variety_range(vocabulary_size)[0])


def may_adapt(clips: int) -> bool:
    """Whether so many clips could ever allow a guess to change."""
    return clips * max(ALWAYS_ALLOWED, _trust_in(clips) ** 2) >= 1


def trust(scores: np.ndarray, vocabulary_size: float | None = None) -> float:
    """From 0 to 1, by the number and the variety of one speaker's guesses."""
    edges = _variety_range(vocabulary_size or scores.shape[1])
    in_variety = np.interp(variety(scores.argmax(axis=1)), edges, (0, 1))
    return min(float(in_variety), _trust_in(len(scores)))


def accepted(before: np.ndarray, after: np.ndarray, vocabulary_size: float | None = None) -> np.ndarray:
    """Which of one speaker's clips take their scores from after adaptation.

    The less trust there is, the fewer guesses may change, which bounds what adaptation can lose. With none,
    a guess changes only if the new one is surer than the old one was.
    """
    changed = np.flatnonzero(before.argmax(axis=1) != after.argmax(axis=1))
    gains = _lead(after[changed], before[changed]) - _lead(before[changed], after[changed])
    trusted = trust(after, vocabulary_size)
    convincing = min(int((gains > 0).sum()), int(ALWAYS_ALLOWED * len(before)))
    allowed = max(convincing, int(trusted**2 * len(before)))
    refused = changed[np.argsort(-gains, kind="stable")[allowed:]]
    return ~np.isin(np.arange(len(before)), refused)


def _lead(scores: np.ndarray, rival: np.ndarray) -> np.ndarray:
    """Of each guess over the rival's, as a share of its lead over all words, since units may differ."""
    margins = scores.max(axis=1, keepdims=True) - scores.astype(float)
    totals = margins.sum(axis=1, where=scores > IMPOSSIBLE / 2)
    return margins[np.arange(len(scores)), rival.argmax(axis=1)] / np.maximum(totals, 1e-30)


def _variety_range(vocabulary_size: float) -> np.ndarray:
    return np.minimum(VARIETY, VARIETY_SHARE * vocabulary_size)


def _trust_in(clips: int) -> float:
    return float(np.interp(clips, CLIPS, (0, 1)))
