"""Training for continuous speech: monophones, triphones, LDA, MLLT and speaker-adaptive training."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from speechgrid_shared.continuous import Step, schedule
from speechgrid_shared.errors import InputError
from speechgrid_shared.results import Arrays
from speechgrid_shared.training import Pass
from speechgrid_worker.continuous import covariances, projection, pronunciations
from speechgrid_worker.continuous.model import ContinuousModel
from speechgrid_worker.features.normalise import PRIOR, Cmvn, prior_of
from speechgrid_worker.models import fmllr, training
from speechgrid_worker.models.alignment import align, even_contexts, unaligned
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.inventory import Inventory, Lexicon
from speechgrid_worker.models.mixtures import Mixtures, Occupancy, split_moments, variance_floor
from speechgrid_worker.models.training import Sizes, Statistics
from speechgrid_worker.systems.base import Trainer

SIZES = Sizes(frames_per_state=500, frames_per_gaussian=60, floor_share=0.02)
PHONE_SECONDS, MOST_POSITIONS = 0.035, 3  # a phone has as many states as it can pass through in this time


class ContinuousHmm(Trainer):
    """The lexicon has every word of the training transcripts, and `settings["step"]` is a frame's seconds."""

    def __init__(self, settings: Mapping[str, Any], lexicon: Lexicon, normalise: str):
        self.settings, self.lexicon, self.normalise = settings, lexicon, normalise
        self.schedule = schedule(settings)
        self.remarks = []

    def accumulate(self, number: int, model: Arrays, clips: Clips, state: Arrays) -> tuple[Arrays, Arrays]:
        step = self.schedule[number]
        if step.goal == "survey":
            return self._survey(clips)
        current, state = ContinuousModel.from_arrays(model), dict(state)
        acoustic, statistics = current.acoustic, {}
        normal = Cmvn(state["means"], state["deviations"]).apply(clips)
        plain = current.projection(normal)
        if step.adapt:
            state["transforms"] = fmllr.estimate(acoustic, plain, acoustic.states_of(state["contexts"]))
        adapted = fmllr.transformed(plain, state["transforms"])
        if step.realign:
            found = align(acoustic, adapted, self._spoken(clips))
            state["contexts"] = found.contexts.astype(np.int32)
            if not any(later.realign for later in self.schedule[number + 1 :]):
                statistics |= pronunciations.to_arrays(pronunciations.count(acoustic.inventory, found, clips))

        frames, contexts = adapted.sequences.frames, state["contexts"]
        path, states = acoustic.states_of(contexts), acoustic.mixtures.states
        match step.goal:
            case "mixtures":
                statistics |= training.by_gaussian(acoustic, frames, contexts)._asdict()
            case "tying":
                statistics |= training.by_context(frames, contexts)._asdict()
            case "lda":
                statistics |= projection.lda_statistics(normal, path, states, self._reach(clips))
            case "mllt":
                statistics["scatters"] = covariances.state_scatters(frames, path, states)
        if step.independent:
            occupancy = Occupancy.of_path(path, states)
            statistics["unadapted"] = current.independent.mixtures.moments(plain.sequences.frames, occupancy)
        statistics["tally"] = np.array([len(clips), unaligned(contexts, clips).sum()])
        return statistics, state

    def combine(self, number: int, statistics: Iterable[Arrays]) -> Arrays:
        return reduce(_added, statistics)

    def update(self, number: int, model: Arrays, statistics: Arrays) -> Arrays:
        step = self.schedule[number]
        if step.goal == "survey":
            return self._untrained(statistics).to_arrays()
        clips, unused = statistics["tally"]
        if unused == clips:
            raise InputError("no training clip aligns with its transcript")
        if number == len(self.schedule) - 1:
            self.remarks += training.unaligned_remarks(clips, unused)
        said = {name: statistics[name] for name in statistics if name.startswith("said")}
        return {**model, **said, **_updated(ContinuousModel.from_arrays(model), statistics, step).to_arrays()}

    def _survey(self, clips: Clips) -> tuple[Arrays, Arrays]:
        cmvn = Cmvn.estimate(clips, self.normalise)
        contexts = even_contexts(self._inventory(), clips, self._spoken(clips)).astype(np.int32)
        scatter = projection.scatter_of(cmvn.apply(clips).sequences.frames)
        statistics = {PRIOR: prior_of(clips, self.normalise), "scatter": scatter}
        return statistics, {**cmvn._asdict(), "contexts": contexts, "transforms": np.empty(0)}

    def _untrained(self, statistics: Arrays) -> ContinuousModel:
        reach = projection.reach_of(len(statistics["scatter"]) - 1, self.settings["step"])
        first = projection.first_projection(statistics["scatter"], reach)
        return ContinuousModel(
            statistics[PRIOR], first, training.untrained(self._inventory(), first.matrix.shape[1])
        )

    def _inventory(self) -> Inventory:
        positions = int(np.clip(round(PHONE_SECONDS / self.settings["step"]), 1, MOST_POSITIONS))
        units = {unit for ways in self.lexicon.values() for way in ways for unit in way}
        return Inventory.of(dict.fromkeys(units, positions))

    def _reach(self, clips: Clips) -> int:
        return projection.reach_of(clips.sequences.frames.shape[1], self.settings["step"])

    def _spoken(self, clips: Clips) -> Lexicon:
        words = {word for transcript in clips.word.tolist() for word in transcript.split("\t")}
        return {word: self.lexicon[word] for word in words if word in self.lexicon}


def _updated(model: ContinuousModel, statistics: Arrays, step: Step) -> ContinuousModel:
    acoustic = model.acoustic
    if step.goal == "lda":
        scatter, sums = statistics["scatter"], statistics["sums"]
        lda = projection.lda(scatter, sums)
        means = sums @ lda.matrix / np.maximum(sums[:, -1:], 1)
        acoustic = replace(acoustic, mixtures=Mixtures.single(means, np.ones_like(means)))
        return replace(model, projection=lda, acoustic=acoustic)
    if step.goal == "mllt":
        counts, means, full = covariances.gaussians_of(statistics["scatters"])
        transform, variances = covariances.mllt(counts, full)
        acoustic = replace(acoustic, mixtures=Mixtures.single(means @ transform.T, variances))
        return replace(model, projection=model.projection.then(transform), acoustic=acoustic)
    if step.independent:
        _, _, variance = split_moments(statistics["unadapted"].sum(axis=0))
        floor = variance_floor(variance, SIZES.floor_share)
        model = replace(
            model, unadapted=model.independent.mixtures.updated(statistics["unadapted"], floor)[0]
        )
    acoustic, _ = training.update(
        acoustic, _gaussian(statistics), Pass(step.size, tie=step.goal == "tying"), SIZES
    )
    if step.across_words:
        acoustic = replace(acoustic, inventory=replace(acoustic.inventory, across_words=True))
    return replace(model, acoustic=acoustic)


def _gaussian(statistics: Arrays) -> Statistics:
    return Statistics(*(statistics[name] for name in Statistics._fields))


def _added(first: Arrays, second: Arrays) -> Arrays:
    total = {}
    if "rows" in first:
        total |= (_gaussian(first) + _gaussian(second))._asdict()
    if "said" in first:
        total |= pronunciations.to_arrays(
            pronunciations.from_arrays(first) + pronunciations.from_arrays(second)
        )
    return total | {name: first[name] + second[name] for name in first if name not in total}
