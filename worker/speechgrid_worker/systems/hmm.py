"""What GMM-HMM systems share. A whole-word model is a phone model in which each word is its own one phone."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from math import ceil

import numpy as np

from speechgrid_shared.results import Arrays
from speechgrid_shared.training import Pass
from speechgrid_worker.features.normalise import PRIOR, Cmvn, normalised, prior_of
from speechgrid_worker.models import fmllr, training
from speechgrid_worker.models.acoustic import AcousticModel
from speechgrid_worker.models.alignment import align, align_adapting
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.inventory import SILENCE, Lexicon
from speechgrid_worker.models.sequences import Sequences, groups_of
from speechgrid_worker.models.training import Progress, Statistics
from speechgrid_worker.models.trellis import Chains, Moves, batches, word_scores
from speechgrid_worker.systems.base import Ranking, System
from speechgrid_worker.systems.confidence import softened

SKIP = -25.0  # nats for passing over a state, so that a clip shorter than its word still gets a score
TRUSTED = 0.8  # share of an even part of the guesses that one word may give to adaptation


class GmmHmm(System):
    fmllr_rounds: int
    self_training_rounds: int

    @abstractmethod
    def _schedule(self) -> dict[int, Pass]:
        """The passes of Viterbi training, by their numbers."""

    @abstractmethod
    def _lexicon(self, words: Iterable[str]) -> Lexicon: ...

    def _acoustic(self, number: int, model: Arrays, width: int) -> AcousticModel:
        """The model that a pass starts from."""
        return AcousticModel.from_arrays(model)

    def _first_alignment(self, model: Arrays, acoustic: AcousticModel, clips: Clips) -> Progress:
        return training.begin(acoustic.inventory, clips, self._spoken(clips), self.settings["silence"])

    def _spoken(self, clips: Clips) -> Lexicon:
        return self._lexicon({word for words in set(clips.word.tolist()) for word in words.split("\t")})

    def accumulate(self, number: int, model: Arrays, clips: Clips, state: Arrays) -> tuple[Arrays, Arrays]:
        acoustic = self._acoustic(number, model, clips.sequences.frames.shape[1])
        if state:
            cmvn, prior = Cmvn(state["means"], state["deviations"]), state[PRIOR]
            clips = cmvn.apply(clips)
            before = Progress(state["contexts"], state["transforms"])
        else:
            cmvn, prior = Cmvn.estimate(clips, self.normalise), prior_of(clips, self.normalise)
            clips = cmvn.apply(clips)
            before = self._first_alignment(model, acoustic, clips)
        statistics, progress = training.accumulate(
            acoustic, clips, self._spoken(clips), self._schedule()[number], before, self.settings["silence"]
        )
        tally = np.array([len(clips), training.count_unaligned(clips, progress)])
        state = {**progress._asdict(), **cmvn._asdict(), PRIOR: prior}
        return {**statistics._asdict(), "tally": tally, PRIOR: prior}, state

    def combine(self, number: int, statistics: Iterable[Arrays]) -> Arrays:
        return reduce(_added, statistics)

    def update(self, number: int, model: Arrays, statistics: Arrays) -> Arrays:
        schedule = self._schedule()
        before = self._acoustic(number, model, statistics["moments"].shape[1] // 2)
        after, remarks = training.update(before, _gaussian_statistics(statistics), schedule[number])
        if number == max(schedule):
            self.remarks += [*remarks, *training.unaligned_remarks(*statistics["tally"])]
        return {**after.to_arrays(), PRIOR: statistics[PRIOR]}

    def rank(self, model: Arrays, clips: Clips, vocabulary: Sequence[str], labelled: Clips | None) -> Ranking:
        clips = normalised(clips, self.normalise, model.get(PRIOR))
        examples = normalised(labelled, self.normalise, model.get(PRIOR)) if labelled else clips.take([])
        own_examples = groups_of(examples.speaker)
        scores = np.empty((len(clips), len(vocabulary)))
        adapting = np.where(np.isin(clips.speaker, list(own_examples)), clips.speaker, "")
        for speaker, rows in groups_of(adapting).items():
            own_model = self._adapt(model, examples.take(own_examples[speaker])) if speaker else model
            scores[rows] = self._score(own_model, clips.take(rows), vocabulary)
        return Ranking(scores, scores, softened(scores))

    def _adapt(self, model: Arrays, examples: Clips) -> Arrays:
        acoustic = AcousticModel.from_arrays(model)
        lexicon, rounds = self._spoken(examples), 2 * self.settings["fmllr"]
        alignment, adapted = align_adapting(acoustic, examples, lexicon, rounds, self.settings["silence"])
        return training.map_adapted(acoustic, adapted, alignment.contexts, passes=3).to_arrays()

    def _score(self, model: Arrays, clips: Clips, vocabulary: Sequence[str]) -> np.ndarray:
        acoustic, lexicon = AcousticModel.from_arrays(model), self._lexicon(vocabulary)
        spelt = acoustic.inventory.spell(lexicon)
        chains = Chains.of(
            [[acoustic.states_of(np.array(c)).tolist() for c in spelt.get(w, ())] for w in vocabulary]
        )
        scores, lengths = np.empty((len(clips), len(vocabulary)), np.float32), clips.sequences.lengths
        unadapted = np.ones(len(clips), bool)
        for own in groups_of(clips.speaker).values():
            if lengths[own].sum() >= fmllr.LEAST_FRAMES:
                own_model, own_clips = self._self_adapted(acoustic, clips.take(own), chains, vocabulary)
                scores[own] = self._scores(own_model, own_clips.sequences, chains, len(vocabulary))
                unadapted[own] = False
        rest = np.flatnonzero(unadapted)
        scores[rest] = self._scores(acoustic, clips.sequences.take(rest), chains, len(vocabulary))
        return scores

    def _self_adapted(
        self, model: AcousticModel, clips: Clips, chains: Chains, vocabulary: Sequence[str]
    ) -> tuple[AcousticModel, Clips]:
        """One speaker's model and clips, after rounds of adapting to the surest guesses as if to labels."""
        lexicon, lengths, settings = self._lexicon(vocabulary), clips.sequences.lengths, self.settings
        rounds = [False] * self.fmllr_rounds * settings["fmllr"]
        rounds += [True] * self.self_training_rounds * settings["self_training"]
        own_model, own_clips, sketch = model, clips, self._sketch(model)
        for self_training in rounds:
            guesser = own_model if self_training else sketch
            scores = self._scores(guesser, own_clips.sequences, chains, len(vocabulary))
            guessed = replace(own_clips, word=np.array(vocabulary)[scores.argmax(axis=1)])
            spoken = {word: lexicon.get(word, ()) for word in guessed.word.tolist()}
            contexts = align(guesser, guessed, spoken, settings["silence"]).contexts
            contexts[~_trusted(scores, lengths).repeat(lengths)] = -1
            if settings["fmllr"]:
                own_clips = fmllr.transformed(clips, fmllr.estimate(model, clips, model.states_of(contexts)))
            if self_training:
                own_model = training.map_adapted(model, own_clips, contexts, passes=1)
        return own_model, own_clips

    def _sketch(self, model: AcousticModel) -> AcousticModel:
        """The model whose guesses are good enough for fMLLR."""
        return model

    def _scores(self, model: AcousticModel, data: Sequences, chains: Chains, words: int) -> np.ndarray:
        staying = np.log1p(-model.leaving)
        moves = Moves.of(len(staying), (np.log(model.leaving), staying, SKIP), (1, 1, 0))
        scores = np.empty((len(data), words), np.float32)
        for batch in batches(data.bounds):
            fits = model.mixtures.log_densities(data.frames[batch.rows.ravel()])
            pause = fits[SILENCE] + np.float32(staying[SILENCE]) if self.settings["silence"] else None
            lanes = word_scores(fits, chains, moves, batch.opening(pause), batch.finish(pause), words)
            scores[batch.clips] = lanes[: len(batch.clips)]
        return scores


def _trusted(scores: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Each word's surest guesses. A word that is guessed too often has probably swallowed another,
    and learning from all its guesses would fix that mistake for good."""
    margins = np.ptp(np.partition(scores, max(scores.shape[1] - 2, 0))[:, -2:], axis=1) / lengths
    guesses, trusted = groups_of(scores.argmax(axis=1)), np.zeros(len(scores), bool)
    for own in guesses.values():
        quota = ceil(TRUSTED * min(len(own), len(scores) / len(guesses)))
        trusted[own[np.argsort(-margins[own], kind="stable")[:quota]]] = True
    return trusted


def _gaussian_statistics(arrays: Arrays) -> Statistics:
    return Statistics(*(arrays[name] for name in Statistics._fields))


def _added(first: Arrays, second: Arrays) -> Arrays:
    total = _gaussian_statistics(first) + _gaussian_statistics(second)
    return {**total._asdict(), **{name: first[name] + second[name] for name in ("tally", PRIOR)}}
