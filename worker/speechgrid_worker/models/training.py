"""Viterbi training of an acoustic model, with statistics that add up across shards, and MAP adaptation."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from speechgrid_shared.training import Pass
from speechgrid_worker.models import fmllr
from speechgrid_worker.models.acoustic import FIRST_SPEECH_STATE, AcousticModel
from speechgrid_worker.models.alignment import align, even_contexts, unaligned
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.inventory import Inventory, Lexicon
from speechgrid_worker.models.mixtures import Mixtures, Occupancy, split_moments, variance_floor
from speechgrid_worker.models.tying import Limits, Tree

MAP_PRIOR_FRAMES = 15.0  # how many frames each Gaussian of the unadapted model is worth


class Recipe(NamedTuple):
    """How a model grows with its data, and how its variances are held back."""

    frames_per_state: float
    most_states: int
    splits: Limits
    frames_per_gaussian: float
    floor_share: float  # of the variance of all frames, below which no Gaussian's falls
    smoothing_frames: float = 0  # the weight in each variance of its state's, and of the whole model's

    def states(self, frames: float) -> float:
        return min(self.most_states, frames / self.frames_per_state)


FOR_WORDS = Recipe(600, 5000, Limits(frames=100, gain=200), frames_per_gaussian=60, floor_share=0.15)


class Progress(NamedTuple):
    """What one pass over a shard hands to the next."""

    contexts: np.ndarray
    transforms: np.ndarray  # empty until a pass has adapted


class Statistics(NamedTuple):
    """Rows are Gaussians; in a pass that ties, they are the contexts that were seen."""

    rows: np.ndarray
    moments: np.ndarray
    visits: np.ndarray  # how often each row was entered; a state's first Gaussian counts for the state

    @property
    def frames(self) -> float:
        return float(self.moments[:, 0].sum())

    def __add__(self, other: "Statistics") -> "Statistics":  # type: ignore[override]
        if np.array_equal(self.rows, other.rows):
            return Statistics(self.rows, self.moments + other.moments, self.visits + other.visits)
        rows = np.union1d(self.rows, other.rows)
        moments, visits = np.zeros((len(rows), self.moments.shape[1])), np.zeros(len(rows))
        for part in (self, other):
            places = np.searchsorted(rows, part.rows)
            moments[places] += part.moments
            visits[places] += part.visits
        return Statistics(rows, moments, visits)


def begin(inventory: Inventory, clips: Clips, lexicon: Lexicon, silence: bool = True) -> Progress:
    return Progress(even_contexts(inventory, clips, lexicon, silence), np.empty(0))


def untrained(inventory: Inventory, width: int) -> AcousticModel:
    return AcousticModel.flat(inventory, np.zeros(width), np.ones(width))


def accumulate(
    model: AcousticModel,
    clips: Clips,
    lexicon: Lexicon,
    step: Pass,
    before: Progress,
    silence: bool = True,
    varied: np.ndarray | None = None,
) -> tuple[Statistics, Progress]:
    """If `varied` is given, only the clips that it marks take part in fMLLR."""
    contexts, transforms = before
    adapted = fmllr.transformed(clips, transforms)
    if step.realign:
        contexts = align(model, adapted, lexicon, silence).contexts
    if step.adapt:
        states = model.states_of(contexts)
        if varied is not None:
            states = np.where(varied.repeat(clips.sequences.lengths), states, -1)
        transforms = fmllr.estimate(model, clips, states)
        adapted = fmllr.transformed(clips, transforms)
    frames = adapted.sequences.frames
    statistics = by_context(frames, contexts) if step.tie else by_gaussian(model, frames, contexts)
    return statistics, Progress(contexts, transforms)


def update(
    model: AcousticModel, statistics: Statistics, step: Pass, recipe: Recipe = FOR_WORDS
) -> tuple[AcousticModel, list[str]]:
    """The next model, and what its user should know."""
    if step.tie:
        tying = tree_of(model.inventory, statistics, recipe).grow(recipe.states(statistics.frames))
        model, statistics = retied(model, statistics, tying)
    _, moments, visits = statistics
    _, mean, variance = split_moments(moments.sum(axis=0))
    floor, mixtures = variance_floor(variance, recipe.floor_share), model.mixtures
    if mixtures.sizes.max() == 1:  # so that a state with no frames is speech at large
        shape = (len(moments), 1)
        mixtures = Mixtures.single(np.tile(mean, shape), np.tile(np.maximum(variance, floor), shape))

    mixtures, _ = mixtures.updated(moments, floor)
    if recipe.smoothing_frames:
        mixtures = mixtures.smoothed(moments[:, 0], recipe.smoothing_frames)
    frames = mixtures.per_state(moments[:, 0])
    leaving = np.clip((mixtures.per_state(visits) + 1) / (frames + 4), 0.05, 0.9)
    grown = mixtures.split(np.minimum(step.size, frames // recipe.frames_per_gaussian))
    idle = int((frames[FIRST_SPEECH_STATE:] == 0).sum())
    remarks = [f"{idle} states saw no frames, and stand for speech at large"] if idle else []
    return replace(model, mixtures=grown, leaving=leaving), remarks


def tree_of(inventory: Inventory, statistics: Statistics, recipe: Recipe) -> Tree:
    _, _, variance = split_moments(statistics.moments.sum(axis=0))
    floor = variance_floor(variance, recipe.floor_share)
    return Tree(inventory, statistics.rows, statistics.moments, floor, recipe.splits)


def retied(
    model: AcousticModel, statistics: Statistics, tying: np.ndarray
) -> tuple[AcousticModel, Statistics]:
    """An untrained model with these states, and the contexts' statistics pooled for it."""
    states, count = tying[statistics.rows], int(tying.max()) + 1
    moments = np.column_stack([np.bincount(states, column, count) for column in statistics.moments.T])
    pooled = Statistics(np.arange(count), moments, np.bincount(states, statistics.visits, count))
    ones = np.ones((count, model.mixtures.means.shape[1]))
    return AcousticModel(model.inventory, Mixtures.single(ones, ones), np.full(count, 0.25), tying), pooled


def count_unaligned(clips: Clips, progress: Progress) -> int:
    return int(unaligned(progress.contexts, clips).sum())


def unaligned_remarks(clips: int, unused: int) -> list[str]:
    return [f"Left out: {unused} of {clips} training clips, which did not align"] if unused else []


def map_adapted(model: AcousticModel, clips: Clips, contexts: np.ndarray, passes: int) -> AcousticModel:
    """Move each Gaussian towards one speaker's aligned frames, the further the more of them it sees."""
    prior, mixtures = model.mixtures, model.mixtures
    counts = MAP_PRIOR_FRAMES * prior.weights * prior.sizes.repeat(prior.sizes)
    prior_moments = counts[:, None] * prior.expected_moments()
    occupancy = Occupancy.of_path(model.states_of(contexts), prior.states)
    for _ in range(passes):
        moments = mixtures.moments(clips.sequences.frames, occupancy)
        mixtures, _ = mixtures.updated(prior_moments + moments, prior.variances.min(axis=0))
    return replace(model, mixtures=mixtures)


def _entries(contexts: np.ndarray) -> np.ndarray:
    return (np.diff(contexts, prepend=-1) != 0) & (contexts >= 0)


def by_gaussian(model: AcousticModel, frames: np.ndarray, contexts: np.ndarray) -> Statistics:
    mixtures, states = model.mixtures, model.states_of(contexts)
    moments = mixtures.moments(frames, Occupancy.of_path(states, mixtures.states))
    visits = np.bincount(mixtures.bounds[states[_entries(contexts)]], minlength=len(moments))
    return Statistics(np.arange(len(moments)), moments, visits)


def by_context(frames: np.ndarray, contexts: np.ndarray) -> Statistics:
    aligned = contexts >= 0
    seen, rows = np.unique(contexts[aligned], return_inverse=True)
    columns = frames[aligned].T
    sums = [np.bincount(rows, column.astype(float) ** power) for power in (1, 2) for column in columns]
    return Statistics(
        seen, np.column_stack([np.bincount(rows), *sums]), np.bincount(rows, _entries(contexts)[aligned])
    )
