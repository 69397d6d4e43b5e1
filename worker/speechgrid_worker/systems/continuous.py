"""Training for continuous speech: monophones, triphones, LDA, MLLT and speaker-adaptive training."""

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from speechgrid_shared.continuous import Step, schedule
from speechgrid_shared.errors import InputError
from speechgrid_shared.results import Arrays
from speechgrid_worker.continuous import estimation, projection, pronunciations
from speechgrid_worker.continuous.model import FMLLR_PRIOR_FRAMES, ContinuousModel, independent_of
from speechgrid_worker.features.normalise import PRIOR, Cmvn, prior_of
from speechgrid_worker.models import fmllr, training
from speechgrid_worker.models.acoustic import AcousticModel
from speechgrid_worker.models.alignment import Alignment, align, even_contexts, unaligned
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.inventory import Inventory, Lexicon
from speechgrid_worker.models.loudness import audible
from speechgrid_worker.models.sequences import rows_of
from speechgrid_worker.systems.base import Trainer
from speechgrid_worker.systems.parts import INDEPENDENT, part_of, prefixed

PHONE_SECONDS, MOST_POSITIONS = 0.035, 3  # a phone has as many states as it can pass through in this time
BRIEF_SECONDS = 200.0  # of each set, which is enough for monophones


class ContinuousHmm(Trainer):
    """The lexicon has every word of the training transcripts, and `settings["step"]` is a frame's seconds."""

    def __init__(self, settings: Mapping[str, Any], lexicon: Lexicon, normalise: str):
        self.settings, self.lexicon, self.normalise = settings, lexicon, normalise
        self.schedule = self._schedule()
        self.remarks = []

    def accumulate(self, number: int, model: Arrays, clips: Clips, state: Arrays) -> tuple[Arrays, Arrays]:
        step, clips = self.schedule[number], audible(clips)
        if step.goal == "survey":
            return self._survey(clips)
        current, state = ContinuousModel.from_arrays(model), dict(state)
        acoustic = current.acoustic
        statistics: dict[str, np.ndarray] = {}
        if number == 1:  # the survey knew only its own set's prior
            state |= Cmvn.estimate(clips, self.normalise, current.prior)._asdict()
        normal = Cmvn(state["means"], state["deviations"]).apply(clips)
        plain = current.projection(normal)
        if step.adapt:
            path = acoustic.states_of(state["contexts"])
            state["transforms"] = fmllr.estimate(acoustic, plain, path, FMLLR_PRIOR_FRAMES)
        adapted = fmllr.transformed(plain, state["transforms"])
        if step.brief:
            state["contexts"] = self._brief_contexts(acoustic, adapted)
        elif step.realign:
            found = self._align(acoustic, adapted)
            state["contexts"] = found.contexts
            if not any(later.realign for later in self.schedule[number + 1 :]):
                statistics |= pronunciations.to_arrays(pronunciations.count(acoustic.inventory, found, clips))
        frames, reach = adapted.sequences.frames, self._reach(normal.sequences.frames.shape[1])
        statistics |= estimation.gathered(step, current, normal.sequences, frames, state["contexts"], reach)
        if step.both:
            own = estimation.gathered(
                step,
                independent_of(model),
                normal.sequences,
                plain.sequences.frames,
                state["contexts"],
                reach,
            )
            statistics |= prefixed(INDEPENDENT, own)
        statistics["tally"] = np.array([len(clips), unaligned(state["contexts"], clips).sum()])
        return statistics, state

    def combine(self, number: int, statistics: Iterable[Arrays]) -> Arrays:
        return reduce(estimation.summed, statistics)

    def update(self, number: int, model: Arrays, statistics: Arrays) -> Arrays:
        step = self.schedule[number]
        if step.goal == "survey":
            return self._untrained(statistics).to_arrays()
        clips, unused = statistics["tally"]
        if unused == clips:
            raise InputError(
                f"no training clip aligns with its transcript: a clip needs {self._positions()} frames of "
                "sound for each phone"
            )
        if number == len(self.schedule) - 1:
            self.remarks += training.unaligned_remarks(clips, unused)
        said = {name: statistics[name] for name in pronunciations.NAMES if name in statistics}
        after = estimation.estimated(step, ContinuousModel.from_arrays(model), statistics)
        arrays = {**model, **said, **after.to_arrays()}
        if step.both:
            own = estimation.estimated(
                step._replace(size=1), independent_of(model), part_of(INDEPENDENT, statistics)
            )
            arrays |= prefixed(INDEPENDENT, own.to_arrays())
        return arrays

    def _schedule(self) -> list[Step]:
        return schedule(self.settings)

    def _reach(self, width: int) -> int:
        return projection.reach_of(width, self.settings["step"])

    def _positions(self) -> int:
        return int(np.clip(round(PHONE_SECONDS / self.settings["step"]), 1, MOST_POSITIONS))

    def _inventory(self) -> Inventory:
        units = {unit for ways in self.lexicon.values() for way in ways for unit in way}
        return Inventory.of(dict.fromkeys(units, self._positions()))

    def _spoken(self, clips: Clips) -> Lexicon:
        words = {word for transcript in clips.word.tolist() for word in transcript.split("\t")}
        return {word: self.lexicon[word] for word in words if word in self.lexicon}

    def _align(self, acoustic: AcousticModel, clips: Clips) -> Alignment:
        return align(acoustic, clips, self._spoken(clips))

    def _survey(self, clips: Clips) -> tuple[Arrays, Arrays]:
        scatter = projection.scatter_of(Cmvn.estimate(clips, self.normalise).apply(clips).sequences.frames)
        contexts = even_contexts(self._inventory(), clips, self._spoken(clips))
        statistics = {PRIOR: prior_of(clips, self.normalise), "scatter": scatter}
        return statistics, {"contexts": contexts, "transforms": np.empty(0)}

    def _untrained(self, statistics: Arrays) -> ContinuousModel:
        scatter = statistics["scatter"]
        first = projection.first_projection(scatter, self._reach(len(scatter) - 1))
        acoustic = training.untrained(self._inventory(), first.matrix.shape[1])
        return ContinuousModel(statistics[PRIOR], first, (acoustic,))

    def _brief_contexts(self, acoustic: AcousticModel, clips: Clips) -> np.ndarray:
        """The alignment of a sample of the clips."""
        data = clips.sequences
        order = np.random.default_rng(0).permutation(len(data))
        before = np.cumsum(data.lengths[order]) - data.lengths[order]
        chosen = order[before * self.settings["step"] < BRIEF_SECONDS]
        contexts = np.full(len(data.frames), -1)
        contexts[rows_of(data.bounds, chosen)] = self._align(acoustic, clips.take(chosen)).contexts
        return contexts
