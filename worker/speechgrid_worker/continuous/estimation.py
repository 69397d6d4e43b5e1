"""What each kind of pass gathers from aligned frames, how that adds up, and the model that it gives."""

from dataclasses import replace

import numpy as np

from speechgrid_shared.continuous import Step
from speechgrid_shared.results import Arrays
from speechgrid_shared.training import Pass
from speechgrid_worker.continuous import covariances, projection, pronunciations
from speechgrid_worker.continuous.model import ContinuousModel, joined_levels, split_levels
from speechgrid_worker.models import training
from speechgrid_worker.models.inventory import SILENCE
from speechgrid_worker.models.mixtures import Mixtures
from speechgrid_worker.models.sequences import Sequences
from speechgrid_worker.models.training import Recipe, Statistics
from speechgrid_worker.models.tying import Limits
from speechgrid_worker.systems.base import added
from speechgrid_worker.systems.parts import INDEPENDENT, part_of, prefixed

RECIPE = Recipe(
    frames_per_state=450,
    most_states=20_000,
    splits=Limits(frames=40, gain=100),
    frames_per_gaussian=45,
    floor_share=0.02,
    smoothing_frames=30,
)
LEVELS = (0.22, 1, 3.75)  # each one's states, as a multiple of the recipe's
# Up to this many frames, about two hours, a model grows in step with them. Beyond, it grows by a power.
AMPLE_FRAMES, GROWTH_POWER = 700_000, 0.3
BROAD_WEIGHT, BROAD_VARIANCE = 0.1, 0.7  # of silence's broad Gaussian; the second is a share of all speech's


def gathered(
    step: Step,
    model: ContinuousModel,
    normal: Sequences,
    frames: np.ndarray,
    contexts: np.ndarray,
    reach: int,
) -> Arrays:
    """`normal` are the clips before the projection, and `frames` after it and the speakers' transforms."""
    acoustic = model.acoustic
    match step.goal:
        case "lda":
            return projection.lda_statistics(
                normal, acoustic.states_of(contexts), acoustic.mixtures.states, reach
            )
        case "mllt":
            path = acoustic.states_of(contexts)
            return {"scatters": covariances.state_scatters(frames, path, acoustic.mixtures.states)}
        case "tying" | "levels":
            return _as_arrays([training.by_context(frames, contexts)])
    return _as_arrays([training.by_gaussian(level, frames, contexts) for level in model.levels])


def summed(first: Arrays, second: Arrays) -> Arrays:
    """Moments and pronunciations are matched up by their rows, and the rest are plain sums."""
    matched = dict(_as_arrays([a + b for a, b in zip(_by_level(first), _by_level(second), strict=True)]))
    if part_of(INDEPENDENT, first):
        matched |= prefixed(INDEPENDENT, summed(part_of(INDEPENDENT, first), part_of(INDEPENDENT, second)))
    if pronunciations.NAMES[0] in first:
        counts = pronunciations.from_arrays(first) + pronunciations.from_arrays(second)
        matched |= pronunciations.to_arrays(counts)
    return {**matched, **added({name: first[name] for name in first if name not in matched}, second)}


def estimated(step: Step, model: ContinuousModel, statistics: Arrays) -> ContinuousModel:
    if step.goal == "lda":
        sums = statistics["sums"]
        lda = projection.lda(statistics["scatter"], sums)
        means = sums @ lda.matrix / np.maximum(sums[:, -1:], 1)
        return _in_new_space(model, lda, means, np.ones_like(means))
    if step.goal == "mllt":
        counts, means, full = covariances.gaussians_of(statistics["scatters"])
        transform, variances = covariances.mllt(counts, full)
        return _in_new_space(model, model.projection.then(transform), means @ transform.T, variances)

    moments = _by_level(statistics)
    recipe = _recipe_for(moments[0].frames)
    if step.goal == "mixtures":
        untrained = list(zip(model.levels, moments, strict=True))
    else:
        tree = training.tree_of(model.acoustic.inventory, moments[0], recipe)
        shares = LEVELS if step.goal == "levels" else (1,)
        tyings = [tree.grow(recipe.states(share * moments[0].frames)) for share in shares]
        untrained = [training.retied(model.acoustic, moments[0], tying) for tying in tyings]
    levels = [training.update(level, own, Pass(step.size), recipe)[0] for level, own in untrained]
    if step.across_words:
        levels = [replace(level, inventory=replace(level.inventory, across_words=True)) for level in levels]
    if step.broaden:
        levels = [replace(level, mixtures=with_broad_silence(level.mixtures)) for level in levels]
    return replace(model, levels=tuple(levels))


def with_broad_silence(mixtures: Mixtures) -> Mixtures:
    """Silence gets one wide Gaussian, without which an unfamiliar background is heard as fricatives."""
    states = mixtures.collapsed
    spread = states.variances.mean(axis=0) + states.means.var(axis=0)
    weights = np.append(BROAD_WEIGHT, mixtures.weights)
    weights[1 : 1 + mixtures.sizes[SILENCE]] *= 1 - BROAD_WEIGHT
    return Mixtures(
        weights,
        np.vstack([states.means[SILENCE], mixtures.means]),
        np.vstack([BROAD_VARIANCE * spread, mixtures.variances]),
        np.append(0, mixtures.bounds[1:] + 1),
    )


def _recipe_for(frames: float) -> Recipe:
    scale = max(1, frames / AMPLE_FRAMES) ** (1 - GROWTH_POWER)
    return RECIPE._replace(
        frames_per_state=scale * RECIPE.frames_per_state,
        frames_per_gaussian=scale * RECIPE.frames_per_gaussian,
    )


def _in_new_space(
    model: ContinuousModel, space: projection.Projection, means: np.ndarray, variances: np.ndarray
) -> ContinuousModel:
    acoustic = replace(model.acoustic, mixtures=Mixtures.single(means, variances))
    return replace(model, projection=space, levels=(acoustic,))


def _as_arrays(levels: list[Statistics]) -> Arrays:
    """In float32, since statistics pass through the store."""
    return joined_levels(own._replace(moments=own.moments.astype(np.float32))._asdict() for own in levels)


def _by_level(arrays: Arrays) -> list[Statistics]:
    return [
        Statistics(own["rows"], own["moments"].astype(float), own["visits"]) for own in split_levels(arrays)
    ]
