"""Learning how useful each pattern is, and pruning the least useful."""

from collections.abc import Callable, Sequence

import numpy as np

from speechgrid_worker.models.decoders import Decoder
from speechgrid_worker.models.sequences import groups_of

SMOOTHING = 0.01  # added to both sides of R/P, so that it is 1 for a pattern with no record either way

FORMULAE: dict[str, Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]] = {
    "(R-P)*U": lambda r, p, u: (r - p) * u,
    "R-P": lambda r, p, u: r - p,
    "U*R/P": lambda r, p, u: u * (r + SMOOTHING) / (p + SMOOTHING),
    "R/P": lambda r, p, u: (r + SMOOTHING) / (p + SMOOTHING),
    "random": lambda r, p, u: np.zeros_like(r),
}


def learn(
    decoder: Decoder,
    fits: np.ndarray,
    found: np.ndarray,
    bounds: np.ndarray,
    words: np.ndarray,
    patterns: int,
) -> np.ndarray:
    """Rows R, P and U. The patterns behind each winning word earn their likelihood as reward or penalty.

    `found` names the pattern behind each fit, and is indexed [phone, third, frame].
    """
    record = np.zeros((3, patterns + 1))  # the last column takes what had no pattern
    hypotheses = decoder.hypotheses(fits, bounds)
    guesses = decoder.scores(hypotheses).argmax(axis=1)
    for first, last, steps, guess, word in zip(
        bounds[:-1], bounds[1:], hypotheses, guesses, words, strict=True
    ):
        frames, phones, thirds = decoder.sources(fits[first:last], *decoder.path(steps, guess))
        used = found[phones, thirds, first + frames]
        np.add.at(record[int(guess != word)], used, np.exp(fits[first + frames, phones, thirds]))
        np.add.at(record[2], used, 1)
    return record[:, :-1]


def survivors(
    record: np.ndarray, phones: np.ndarray, formula: str, share: float | Sequence[float], seed: int
) -> np.ndarray:
    """What is kept after removing a share of the patterns. Several shares give a row each."""
    removed = np.round(np.multiply(share, len(phones)))
    return _turns(FORMULAE[formula](*record), phones, seed) >= removed[..., None]


def not_negative(record: np.ndarray, phones: np.ndarray, seed: int) -> np.ndarray:
    """What Gałka et al.'s own rule keeps: the patterns whose penalty does not exceed their reward."""
    grades = FORMULAE["R-P"](*record)
    return (grades >= 0) | (_turns(grades, phones, seed) == len(phones))


def _turns(grades: np.ndarray, phones: np.ndarray, seed: int) -> np.ndarray:
    """How many patterns go before each: the worst first and ties by lot. A phone's best never goes."""
    order = np.lexsort((np.random.default_rng(seed).random(len(phones)), grades))
    best_of_phone = [places[-1] for places in groups_of(phones[order]).values()]
    removable = np.delete(order, best_of_phone)
    turns = np.full(len(phones), len(phones))
    turns[removable] = np.arange(len(removable))
    return turns
