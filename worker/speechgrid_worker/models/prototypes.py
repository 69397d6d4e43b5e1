"""Learning a few prototypes that stand for many patterns: k-means in each phone, then LVQ."""

import numpy as np

from speechgrid_worker.models.clustering import k_means
from speechgrid_worker.models.lvq import train_on_frames
from speechgrid_worker.models.patterns import THIRDS, Patterns
from speechgrid_worker.models.sequences import groups_of

SIZE_POWER = 0.3  # a phone's prototypes grow as this power of its examples
MOST_BORROWED = 2000  # of the support's examples of each phone, when the target has said nothing
OWN_PER_HALVING = 25  # each so many of the target's examples a phone, on average, halve that
LEAST_EXAMPLES = 60  # of a phone; the support makes up what a rare one lacks
MOST_CLUSTERS = 400  # so many examples cover a phone as they are, and clustering them would be slow


def prototypes(patterns: Patterns, is_own: np.ndarray, count: int, random: np.random.Generator) -> Patterns:
    """`count` of them, but one for each phone at least, and no more than there are examples worth learning.

    `is_own` marks the target's patterns.
    """
    examples = _examples(patterns.phones, is_own, random)
    sizes = apportioned(np.array([len(each) for each in examples.values()]), count)
    centres = [
        _centres(patterns.vectors[each], size, random)
        for each, size in zip(examples.values(), sizes, strict=True)
    ]
    learnt = Patterns(np.concatenate(centres), np.repeat(list(examples), sizes), np.zeros(sizes.sum(), int))
    chosen = np.concatenate(list(examples.values()))
    frames, phones = np.concatenate(patterns.vectors[chosen]), patterns.phones[chosen].repeat(THIRDS)
    train_on_frames(learnt, frames, phones, random)
    return learnt


def _examples(phones: np.ndarray, is_own: np.ndarray, random: np.random.Generator) -> dict[int, np.ndarray]:
    """Each phone's patterns from the target, then some of the support's: fewer as the target says more."""
    members, examples = groups_of(phones), {}
    borrowed = round(MOST_BORROWED * 0.5 ** (is_own.sum() / len(members) / OWN_PER_HALVING))
    for phone, of_phone in members.items():
        shuffled = random.permutation(of_phone)
        own, others = shuffled[is_own[shuffled]], shuffled[~is_own[shuffled]]
        examples[phone] = np.concatenate([own, others[: max(borrowed, LEAST_EXAMPLES - len(own))]])
    return examples


def apportioned(available: np.ndarray, count: int) -> np.ndarray:
    """Deal prototypes out to the phones: at least one each, and no more than a phone has examples."""
    phones = np.arange(len(available)).repeat(available)
    already_held = np.concatenate([np.arange(each) for each in available])
    turns = np.argsort(already_held / available[phones] ** SIZE_POWER, kind="stable")
    return np.bincount(phones[turns[: max(count, len(available))]])


def _centres(vectors: np.ndarray, size: int, random: np.random.Generator) -> np.ndarray:
    """The search finds each third's nearest separately, so each third is clustered separately."""
    if size > MOST_CLUSTERS:
        return vectors[:size]
    thirds = [k_means(vectors[:, third], size, random)[0] for third in range(THIRDS)]
    return np.stack(thirds, axis=1, dtype=np.float32)
