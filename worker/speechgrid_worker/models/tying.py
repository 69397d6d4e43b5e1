"""Decision trees that decide which phonetic contexts share a state."""

import heapq
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from speechgrid_worker.models.acoustic import FIRST_SPEECH_STATE
from speechgrid_worker.models.inventory import Inventory
from speechgrid_worker.models.mixtures import split_moments

FRAMES_PER_STATE = 600
MOST_STATES = 5000
LEAST_FRAMES = 100  # in any state that a split makes
LEAST_GAIN = 200.0  # nats; about twice what splitting pure noise gains


class Leaf(NamedTuple):
    position: int
    neighbours: np.ndarray  # which units it accepts to its left (row 0) and to its right (row 1)
    members: np.ndarray  # the seen contexts in it


def tie(inventory: Inventory, contexts: np.ndarray, moments: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """Each context's state, seen or not. The split that gains the most likelihood is always made next."""
    units = len(inventory.names)
    positions, *neighbours = inventory.parts(contexts)
    questions = _questions(inventory, positions, moments)
    leaves = [
        Leaf(position, np.ones((2, units), bool), np.flatnonzero(positions == position))
        for position in range(inventory.positions)
    ]
    splits: list[tuple[float, int, int, tuple[Leaf, Leaf]]] = []
    serial = count()

    def consider(index: int) -> None:
        position, accepted, members = leaves[index]
        answers = np.vstack([questions[:, side[members]] for side in neighbours])
        whole, yes = moments[members].sum(axis=0), answers @ moments[members]
        gains = _fit(yes, floor) + _fit(whole - yes, floor) - _fit(whole, floor)
        gains[np.minimum(yes[:, 0], whole[0] - yes[:, 0]) < LEAST_FRAMES] = 0
        best = int(gains.argmax())
        if gains[best] > LEAST_GAIN:
            side, question = divmod(best, len(questions))
            narrowed = np.array([accepted, accepted])
            narrowed[:, side] &= [questions[question], ~questions[question]]
            halves = (
                Leaf(position, narrowed[0], members[answers[best]]),
                Leaf(position, narrowed[1], members[~answers[best]]),
            )
            heapq.heappush(splits, (-gains[best], next(serial), index, halves))

    for index in range(FIRST_SPEECH_STATE, len(leaves)):
        consider(index)
    while splits and len(leaves) < min(MOST_STATES, moments[:, 0].sum() / FRAMES_PER_STATE):
        _, _, index, (leaves[index], other) = heapq.heappop(splits)
        leaves.append(other)
        consider(index)
        consider(len(leaves) - 1)

    tying = np.empty((inventory.positions, units, units), np.int16)
    for state, leaf in enumerate(leaves):
        tying[leaf.position][np.ix_(*leaf.neighbours)] = state
    return tying.ravel()


def _fit(moments: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """The log-likelihood of frames under their own Gaussian, up to a constant for each frame."""
    frames, _, variances = split_moments(moments * (moments[..., :1] > 0.5))
    return -frames / 2 * np.log(np.maximum(variances, floor)).sum(axis=-1)


def _questions(inventory: Inventory, positions: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """Sets of units that begin alike or end alike. They come from the data, so any language will do."""
    pooled = np.zeros((inventory.positions, moments.shape[1]))
    np.add.at(pooled, positions, moments)
    _, means, _ = split_moments(pooled)
    means /= np.maximum(means.std(axis=0), 1e-6)
    edges = inventory.bounds[:-1], inventory.bounds[1:] - 1
    return np.unique([members for edge in edges for members in _clusters(means[edge])], axis=0)


def _clusters(points: np.ndarray) -> Iterator[np.ndarray]:
    """Every cluster of Ward's hierarchy, as a mask of the points."""
    from scipy.cluster.hierarchy import linkage  # slow to import, and only this one pass needs it

    clusters = list(np.eye(len(points), dtype=bool))
    for first, second, *_ in linkage(points, "ward")[:-1].astype(int):
        clusters.append(clusters[first] | clusters[second])
    return iter(clusters)
