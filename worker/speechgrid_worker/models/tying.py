"""Decision trees that decide which phonetic contexts share a state."""

import heapq
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from speechgrid_worker.models.acoustic import FIRST_SPEECH_STATE
from speechgrid_worker.models.inventory import FIRST, LAST, Inventory
from speechgrid_worker.models.mixtures import split_moments

MOST_STATES = 5000
LEAST_FRAMES = 100  # in any state that a split makes
LEAST_GAIN = 200.0  # nats; about twice what splitting pure noise gains


class Leaf(NamedTuple):
    position: int
    accepted: tuple[np.ndarray, ...]  # masks of the places, of the left units and of the right units
    members: np.ndarray  # the seen contexts in it


def tie(
    inventory: Inventory, contexts: np.ndarray, moments: np.ndarray, floor: np.ndarray, states: float
) -> np.ndarray:
    """Each context's state, seen or not. The split that gains the most likelihood is always made next."""
    places, positions, lefts, rights = inventory.parts(contexts)
    unit_sets = _questions(inventory, positions, moments)
    place_sets = _place_questions(inventory.shape[0])
    questions = [
        (side, mask) for side, masks in enumerate([place_sets, unit_sets, unit_sets]) for mask in masks
    ]
    all_answers = np.hstack([place_sets.T[places], unit_sets.T[lefts], unit_sets.T[rights]])
    everything = tuple(np.ones(masks.shape[1], bool) for masks in (place_sets, unit_sets, unit_sets))
    leaves = [
        Leaf(position, everything, np.flatnonzero(positions == position))
        for position in range(inventory.positions)
    ]
    splits: list[tuple[float, int, int, int]] = []
    serial = count()

    def consider(index: int) -> None:
        members = leaves[index].members
        whole, yes = moments[members].sum(axis=0), all_answers[members].T @ moments[members]
        allowed = np.flatnonzero(np.minimum(yes[:, 0], whole[0] - yes[:, 0]) >= LEAST_FRAMES)
        if not len(allowed):
            return
        gains = _fit(yes[allowed], floor) + _fit(whole - yes[allowed], floor) - _fit(whole, floor)
        if gains.max() > LEAST_GAIN:
            heapq.heappush(splits, (-gains.max(), next(serial), index, allowed[gains.argmax()]))

    def half(leaf: Leaf, question: int, answer: bool) -> Leaf:
        side, mask = questions[question]
        accepted = list(leaf.accepted)
        accepted[side] = accepted[side] & (mask == answer)
        return Leaf(
            leaf.position, tuple(accepted), leaf.members[all_answers[leaf.members, question] == answer]
        )

    for index in range(FIRST_SPEECH_STATE, len(leaves)):
        consider(index)
    while splits and len(leaves) < min(MOST_STATES, states):
        _, _, index, question = heapq.heappop(splits)
        leaves.append(half(leaves[index], question, False))
        leaves[index] = half(leaves[index], question, True)
        consider(index)
        consider(len(leaves) - 1)

    tying = np.empty(inventory.shape, np.int16)
    for state, leaf in enumerate(leaves):
        tying[:, leaf.position][np.ix_(*leaf.accepted)] = state
    return tying.ravel()


def _place_questions(places: int) -> np.ndarray:
    """Is the unit first in its word, is it last, and is it in just this place?"""
    place = np.arange(places)
    return np.array([place & FIRST > 0, place & LAST > 0, *np.eye(places, dtype=bool)])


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
