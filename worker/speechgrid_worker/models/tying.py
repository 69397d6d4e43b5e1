"""Decision trees that decide which phonetic contexts share a state."""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from speechgrid_worker.models.acoustic import FIRST_SPEECH_STATE
from speechgrid_worker.models.inventory import FIRST, LAST, Inventory
from speechgrid_worker.models.mixtures import split_moments


class Leaf(NamedTuple):
    position: int
    accepted: tuple[np.ndarray, ...]  # masks of the places, of the left units and of the right units
    members: np.ndarray  # the seen contexts in it


class Limits(NamedTuple):
    frames: float  # the fewest in any state that a split makes
    gain: float  # the least, in nats; splitting pure noise gains about 100


class Tree:
    """The split that gains the most likelihood is always made next, so a larger tree refines a smaller."""

    def __init__(
        self,
        inventory: Inventory,
        contexts: np.ndarray,
        moments: np.ndarray,
        floor: np.ndarray,
        limits: Limits,
    ):
        self._inventory, self._moments, self._floor, self._limits = inventory, moments, floor, limits
        places, positions, lefts, rights = inventory.parts(contexts)
        unit_sets = _questions(inventory, positions, moments)
        sides = _place_questions(inventory.shape[0]), unit_sets, unit_sets
        self._questions = [(side, mask) for side, masks in enumerate(sides) for mask in masks]
        self._answers = np.hstack([sides[0].T[places], unit_sets.T[lefts], unit_sets.T[rights]])
        everything = tuple(np.ones(masks.shape[1], bool) for masks in sides)
        self._leaves = [
            Leaf(position, everything, np.flatnonzero(positions == position))
            for position in range(inventory.positions)
        ]
        self._splits: list[tuple[float, int, int]] = []  # a heap of minus the gain, the leaf and the question
        for index in range(FIRST_SPEECH_STATE, len(self._leaves)):
            self._consider(index)

    def grow(self, states: float) -> np.ndarray:
        """Split until there are this many leaves, and give each context's state, seen or not."""
        leaves = self._leaves
        while self._splits and len(leaves) < states:
            _, index, question = heapq.heappop(self._splits)
            leaves.append(self._half(leaves[index], question, False))
            leaves[index] = self._half(leaves[index], question, True)
            self._consider(index)
            self._consider(len(leaves) - 1)
        tying = np.empty(self._inventory.shape, np.int16)
        for state, (position, (places, lefts, rights), _) in enumerate(leaves):
            tying[:, position][places[:, None, None] & lefts[:, None] & rights] = state
        return tying.ravel()

    def _consider(self, index: int) -> None:
        members = self._leaves[index].members
        moments, answers = self._moments[members], self._answers[members].T
        whole, frames = moments.sum(axis=0), answers @ moments[:, 0]
        allowed = np.flatnonzero(np.minimum(frames, whole[0] - frames) >= self._limits.frames)
        if not len(allowed):
            return
        yes = answers[allowed] @ moments
        fits = _fit(np.vstack([whole, yes, whole - yes]), self._floor)
        gains = fits[1:].reshape(2, -1).sum(axis=0) - fits[0]
        best = gains.argmax()
        if gains[best] > self._limits.gain:
            heapq.heappush(self._splits, (-gains[best], index, allowed[best]))

    def _half(self, leaf: Leaf, question: int, answer: bool) -> Leaf:
        side, mask = self._questions[question]
        accepted = list(leaf.accepted)
        accepted[side] = accepted[side] & (mask == answer)
        members = leaf.members[self._answers[leaf.members, question] == answer]
        return Leaf(leaf.position, tuple(accepted), members)


def _place_questions(places: int) -> np.ndarray:
    """Is the unit first in its word, is it last, and is it in just this place?"""
    place = np.arange(places)
    return np.array([place & FIRST > 0, place & LAST > 0, *np.eye(places, dtype=bool)])


def _fit(moments: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """The log-likelihood of frames under their own Gaussian, up to a constant for each frame."""
    frames, _, variances = split_moments(moments)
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
