"""How far to trust adaptation, by how many different things a speaker says.

From a few words, a voice cannot be told from what it says: a speaker of one word has that word's mean, and
some transform turns any word into another.
"""

import numpy as np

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


def speaker_variety(clips: Clips) -> np.ndarray:
    """For each labelled clip, the variety of all that its speaker says."""
    varieties = np.empty(len(clips))
    for members in groups_of(clips.speaker).values():
        varieties[members] = variety(np.array("\t".join(clips.word[members].tolist()).split("\t")))
    return varieties


def least_variety(vocabulary_size: int) -> float:
    """What a labelled speaker needs for a transform of their own."""
    return float(_variety_range(vocabulary_size)[0])


def may_adapt(clips: int) -> bool:
    """Whether so many clips could ever allow a guess to change."""
    return _allowed(clips, trust=_trust_in(clips)) > 0


def accepted(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Which of one speaker's clips take their scores from after adaptation.

    The less trust there is, the fewer guesses may change, which bounds what adaptation can lose. Those change
    first that were the least sure before.
    """
    old, new, rows = before.argmax(axis=1), after.argmax(axis=1), np.arange(len(before))
    in_variety = np.interp(variety(new), _variety_range(before.shape[1]), (0, 1))
    allowed = _allowed(len(rows), trust=min(float(in_variety), _trust_in(len(rows))))
    changed = np.flatnonzero(old != new)
    margins = (before[rows, old] - before[rows, new])[changed]
    refused = changed[np.argsort(margins, kind="stable")[allowed:]]
    return ~np.isin(rows, refused)


def _variety_range(vocabulary_size: int) -> np.ndarray:
    return np.minimum(VARIETY, VARIETY_SHARE * vocabulary_size)


def _trust_in(clips: int) -> float:
    return float(np.interp(clips, CLIPS, (0, 1)))


def _allowed(clips: int, trust: float) -> int:
    return int(clips * max(ALWAYS_ALLOWED, trust**2))
