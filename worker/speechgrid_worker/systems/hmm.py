"""What GMM-HMM systems share. A whole-word model is a phone model in which each word is its own one phone.

Training gives two models. The speaker-adaptive one knows frames with each speaker's CMVN and fMLLR, and the
speaker-independent one knows them as they come. One leads through all passes, and the other joins late.
"""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from typing import ClassVar

import numpy as np

from speechgrid_shared.results import Arrays
from speechgrid_shared.training import Pass
from speechgrid_worker.features.normalise import (
    PRIOR,
    Cmvn,
    before_adapting,
    normalised_alone,
    prior_of,
)
from speechgrid_worker.models import training
from speechgrid_worker.models.acoustic import AcousticModel
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.inventory import Lexicon
from speechgrid_worker.models.loudness import audible, endpointed
from speechgrid_worker.models.sequences import groups_of
from speechgrid_worker.models.training import Progress, Statistics
from speechgrid_worker.systems import confidence
from speechgrid_worker.systems.base import Ranking, System
from speechgrid_worker.systems.hmm_adaptation import Adapter, Rounds, Views
from speechgrid_worker.systems.isolated_words import WordScorer
from speechgrid_worker.systems.parts import INDEPENDENT, part_of, prefixed
from speechgrid_worker.systems.variety import least_variety, speaker_variety

FOLLOWER = "follower."  # the statistics of the model that does not lead
VOCABULARY_SIZE = "vocabulary_size"  # the effective one, in a model that learnt from examples of its words


def independent_model(model: Arrays) -> AcousticModel:
    """For `unadapted_clips`. A model without this part stands in for it."""
    return AcousticModel.from_arrays(part_of(INDEPENDENT, model) or model)


def unadapted_clips(model: Arrays, clips: Clips, normalise: str) -> Clips:
    """What the independent model scores: each clip with no use of the others."""
    if normalise == "speaker" and INDEPENDENT + "means" in model:
        return clips
    return normalised_alone(clips, normalise, model.get(PRIOR))


class GmmHmm(System):
    fmllr_rounds: ClassVar[int]
    self_training_rounds: ClassVar[int]
    independent_leads: ClassVar[bool]
    sketches: ClassVar[bool] = False  # whether one Gaussian for each state guesses well enough for fMLLR

    @abstractmethod
    def _schedule(self) -> dict[int, Pass]:
        """The passes of Viterbi training, by their numbers."""

    @abstractmethod
    def _lexicon(self, words: Iterable[str]) -> Lexicon: ...

    @abstractmethod
    def _vocabulary_size(self, model: Arrays, acoustic: AcousticModel) -> float: ...

    @abstractmethod
    def _check(self, acoustic: AcousticModel, statistics: Arrays) -> None:
        """Refuse to go on if too little has aligned."""

    def _acoustic(self, number: int, model: Arrays, width: int) -> AcousticModel:
        """The model that a pass starts from."""
        return AcousticModel.from_arrays(model)

    def _first_alignment(self, model: Arrays, acoustic: AcousticModel, clips: Clips) -> Progress:
        return training.begin(acoustic.inventory, clips, self._spoken(clips), self.settings["silence"])

    def _spoken(self, clips: Clips) -> Lexicon:
        return self._lexicon({word for words in set(clips.word.tolist()) for word in words.split("\t")})

    def _sides(self, step: Pass) -> dict[str, bool]:
        """For each model that a pass trains, its statistics' prefix and whether it is the independent one."""
        differ = self.normalise == "speaker" or self.settings["fmllr"]
        follower = {FOLLOWER: not self.independent_leads} if step.both and differ else {}
        return {"": self.independent_leads, **follower}

    def _side(self, model: Arrays, main: AcousticModel, prefix: str, independent: bool) -> AcousticModel:
        """The follower begins as the leader, moved to where its own frames lie."""
        if INDEPENDENT + "means" in model:
            return independent_model(model) if independent else main
        if prefix != FOLLOWER or self.normalise != "speaker":
            return main
        mean, deviation = (row[0].astype(float) for row in Cmvn.of_moments(model[PRIOR]))
        scale, shift = (deviation, mean) if independent else (1 / deviation, -mean / deviation)
        return replace(main, mixtures=main.mixtures.rescaled(scale, shift))

    def accumulate(self, number: int, model: Arrays, clips: Clips, state: Arrays) -> tuple[Arrays, Arrays]:
        clips, step = audible(clips), self._schedule()[number]
        adaptive = self._acoustic(number, model, clips.sequences.frames.shape[1])
        prior = model[PRIOR] if number else prior_of(clips, self.normalise)
        if number <= 1:  # pass 0 knows only its own shard's prior
            varied = speaker_variety(clips) >= least_variety(self._vocabulary_size(model, adaptive))
            state = {
                **state,
                "varied": varied,
                **Cmvn.estimate(clips, self.normalise, prior, varied)._asdict(),
            }

        statistics: dict[str, np.ndarray] = {}
        state = dict(state)
        for prefix, independent in self._sides(step).items():
            as_they_come = independent and self.normalise == "speaker"
            seen = clips if as_they_come else Cmvn(state["means"], state["deviations"]).apply(clips)
            if "contexts" not in state:
                state |= self._first_alignment(model, adaptive, seen)._asdict()
            own, progress = training.accumulate(
                self._side(model, adaptive, prefix, independent),
                seen,
                self._spoken(clips) if step.realign else {},
                step._replace(realign=step.realign and not prefix, adapt=step.adapt and not independent),
                Progress(state["contexts"], np.empty(0) if independent else state["transforms"]),
                self.settings["silence"],
                state["varied"],
            )
            state |= {"contexts": progress.contexts} if independent else progress._asdict()
            statistics |= prefixed(prefix, own._asdict())
        counts = {
            "clips": np.array(len(clips)),
            "unaligned": np.array(training.count_unaligned(clips, progress)),
        }
        return {**statistics, **counts, **({} if number else {PRIOR: prior})}, state

    def combine(self, number: int, statistics: Iterable[Arrays]) -> Arrays:
        return reduce(_added, statistics)

    def update(self, number: int, model: Arrays, statistics: Arrays) -> Arrays:
        schedule = self._schedule()
        adaptive = self._acoustic(number, model, statistics["moments"].shape[1] // 2)
        sides, updated = self._sides(schedule[number]), {PRIOR: (model if number else statistics)[PRIOR]}
        for prefix, independent in sides.items():
            before = self._side(model, adaptive, prefix, independent)
            if statistics["unaligned"] and not prefix:
                self._check(before, statistics)
            after, remarks = training.update(before, _statistics(prefix, statistics), schedule[number])
            updated |= prefixed(INDEPENDENT if independent and len(sides) > 1 else "", after.to_arrays())
        if number == max(schedule):
            self.remarks += [
                *remarks,
                *training.unaligned_remarks(int(statistics["clips"]), int(statistics["unaligned"])),
            ]
        return updated

    def rank(self, model: Arrays, clips: Clips, vocabulary: Sequence[str], labelled: Clips | None) -> Ranking:
        clips, prior, independent = endpointed(clips), model.get(PRIOR), independent_model(model)
        scorer = WordScorer(independent, self._lexicon(vocabulary), vocabulary, self.settings["silence"])
        free = np.empty(len(clips))
        unadapted = scorer.scores(independent, unadapted_clips(model, clips, self.normalise), free)
        scores = unadapted.copy()

        def views(own: Clips) -> Views:
            for_adaptive = before_adapting(own, self.normalise, prior)
            alone = unadapted_clips(model, own, "speaker") if self.normalise == "speaker" else for_adaptive
            return Views(alone, for_adaptive)

        tested = views(clips)
        if self.normalise == "recording" and len(set(clips.recording.tolist())) < len(clips):
            scores = scorer.scores(independent, tested.independent)
        size = float(model.get(VOCABULARY_SIZE, len(vocabulary)))
        adapter = Adapter(AcousticModel.from_arrays(model), independent, scorer, self._rounds(), size)
        own_examples = groups_of(labelled.speaker) if labelled else {}
        for speaker, rows in groups_of(clips.speaker).items():
            own = Views(*(view.take(rows) for view in tested))
            if labelled and speaker in own_examples:
                examples = audible(labelled.take(own_examples[speaker]))
                scores[rows] = adapter.with_labels(own, views(examples), self._spoken(examples))
            else:
                scores[rows] = adapter.without_labels(own, scores[rows])

        usual_lengths = scorer.usual_lengths(independent)[scores.argmax(axis=1)]
        one_word = confidence.one_word(clips, usual_lengths, misfits=free - unadapted.max(axis=1))
        return Ranking(
            scores, unadapted, one_word * confidence.posteriors(scores, confidence.hmm_scale(clips))
        )

    def _rounds(self) -> Rounds:
        return Rounds(
            cmvn=self.normalise == "speaker",
            fmllr=self.fmllr_rounds if self.settings["fmllr"] else 0,
            self_training=self.self_training_rounds if self.settings["self_training"] else 0,
            sketch=self.sketches,
        )


def _statistics(prefix: str, arrays: Arrays) -> Statistics:
    return Statistics(*(arrays[prefix + name] for name in Statistics._fields))


def _added(first: Arrays, second: Arrays) -> Arrays:
    total = {name: first[name] + second[name] for name in ("clips", "unaligned", PRIOR) if name in first}
    for prefix in ("", FOLLOWER):
        if prefix + "moments" in first:
            total |= prefixed(prefix, (_statistics(prefix, first) + _statistics(prefix, second))._asdict())
    return total
