"""How well a threshold on the score tells wanted words from the others."""

import numpy as np


def histograms(scores: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Counts of the wanted words and of the others at each distinct score, from the lowest."""
    _, levels = np.unique(scores, return_inverse=True)
    return np.bincount(levels, wanted), np.bincount(levels, ~wanted)


def auc(wanted: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The chance that a wanted word outscores another, from histograms along the last axis."""
    return (_shares(wanted) * _share_below(others)).sum(axis=-1)


def eer(wanted: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The rate at which misses equal false alarms, interpolated between the two nearest thresholds."""
    missed, rejected = _shares(wanted), _shares(others)
    misses = missed.cumsum(axis=-1)
    excess = misses - (1 - rejected.cumsum(axis=-1))
    crossing = (excess >= 0).argmax(axis=-1)[..., None]
    overshoot = np.divide(missed * excess, missed + rejected, out=np.zeros_like(excess), where=missed > 0)
    return np.take_along_axis(misses - overshoot, crossing, axis=-1)[..., 0]


def auc_by_word(scores: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Values whose mean is the AUC and whose spread is DeLong's, so that AUCs pair like other means."""
    _, levels = np.unique(scores, return_inverse=True)
    of_wanted, of_others = histograms(scores, wanted)
    placements = np.where(wanted, _share_below(of_others)[levels], 1 - _share_below(of_wanted)[levels])
    area = auc(of_wanted, of_others)
    return area + (placements - area) / np.where(wanted, wanted.mean(), 1 - wanted.mean())


def _shares(counts: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):  # no words at all give NaN
        return counts / counts.sum(axis=-1, keepdims=True)


def _share_below(counts: np.ndarray) -> np.ndarray:
    shares = _shares(counts)
    return shares.cumsum(axis=-1) - shares / 2
