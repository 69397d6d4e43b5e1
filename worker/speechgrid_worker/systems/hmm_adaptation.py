"""Adapting a GMM-HMM to one speaker, from labels or from its own guesses.

Every estimate is conditional on the words, so none assumes how often a word is said. First the frames move,
by CMVN and fMLLR, and then the Gaussians, by MAP.
"""

from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np

from speechgrid_worker.features.normalise import Cmvn, moments_of
from speechgrid_worker.models import fmllr, training
from speechgrid_worker.models.acoustic import FIRST_SPEECH_STATE, AcousticModel
from speechgrid_worker.models.alignment import align
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.inventory import Lexicon
from speechgrid_worker.models.sequences import groups_of
from speechgrid_worker.systems.isolated_words import WordScorer
from speechgrid_worker.systems.variety import accepted, least_variety, may_adapt, speaker_variety, trust

TRUSTED = 0.8  # share of an even part of the guesses that one word may give to fMLLR and self-training
CMVN_ROUNDS = 2  # without fMLLR
LABELLED_ROUNDS, MAP_PASSES = 2, 3


class Rounds(NamedTuple):
    cmvn: bool
    fmllr: int
    self_training: int
    sketch: bool  # guess for fMLLR with one Gaussian for each state, which is several times faster


class Views(NamedTuple):
    """The same clips, as each of the two models takes them."""

    independent: Clips
    adaptive: Clips  # before any transform of the speaker's own


class Transform(NamedTuple):
    cmvn: Cmvn = Cmvn(np.empty(0), np.empty(0))
    affine: np.ndarray = np.empty(0)

    def apply(self, clips: Clips) -> Clips:
        return fmllr.transformed(self.cmvn.apply(clips), self.affine)


@dataclass(frozen=True)
class Adapter:
    adaptive: AcousticModel
    independent: AcousticModel
    scorer: WordScorer
    rounds: Rounds
    vocabulary_size: float

    def without_labels(self, clips: Views, scores: np.ndarray) -> np.ndarray:
        """Better scores than the independent model's, or those if there is too little to go on."""
        return self._self_adapted(self.adaptive, clips.adaptive, self.independent, clips.independent, scores)

    def with_labels(self, clips: Views, examples: Views, lexicon: Lexicon) -> np.ndarray:
        contexts = align(self.independent, examples.independent, lexicon, self.scorer.silence).contexts
        if speaker_variety(examples.adaptive)[0] < least_variety(self.vocabulary_size):
            model = training.map_adapted(self.independent, examples.independent, contexts, MAP_PASSES)
            return self.scorer.scores(model, clips.independent)
        for _ in range(LABELLED_ROUNDS):
            transform = self._transform(self.adaptive, examples.adaptive, contexts, contexts)
            taught = transform.apply(examples.adaptive)
            contexts = align(self.adaptive, taught, lexicon, self.scorer.silence).contexts
        model = training.map_adapted(self.adaptive, taught, contexts, MAP_PASSES)
        seen = transform.apply(clips.adaptive)
        return self._self_adapted(model, clips.adaptive, model, seen, self.scorer.scores(model, seen))

    def _self_adapted(
        self, model: AcousticModel, clips: Clips, guesser: AcousticModel, seen: Clips, first: np.ndarray
    ) -> np.ndarray:
        """Rounds of adapting to guesses. The `first` are a `guesser`'s, from the clips as `seen`."""
        rounds, scores = self.rounds, first
        if not may_adapt(len(clips)):
            return first
        transform_rounds = rounds.fmllr or (CMVN_ROUNDS if rounds.cmvn else 0)
        for left in reversed(range(transform_rounds)):
            seen, _ = self._transformed(model, clips, self.scorer.contexts(guesser, seen, scores), scores)
            guesser = model.collapsed() if rounds.sketch and left else model
            guesses, scores = scores.argmax(axis=1), self.scorer.scores(guesser, seen)
            if guesser is model and (guesses == scores.argmax(axis=1)).all():
                break
        # MAP learns each word from its own guesses. Among few words, those of a rare one are mostly errors.
        for _ in range(rounds.self_training if trust(scores, self.vocabulary_size) else 0):
            seen, trusted = self._transformed(
                model, clips, self.scorer.contexts(guesser, seen, scores), scores
            )
            guesser = training.map_adapted(model, seen, trusted, passes=1)
            guesses, scores = scores.argmax(axis=1), self.scorer.scores(guesser, seen)
            if (guesses == scores.argmax(axis=1)).all():
                break
        return np.where(accepted(first, scores, self.vocabulary_size)[:, None], scores, first)

    def _transformed(
        self, model: AcousticModel, clips: Clips, contexts: np.ndarray, scores: np.ndarray
    ) -> tuple[Clips, np.ndarray]:
        """The clips with the transform that these guesses give, and the contexts of the surest guesses."""
        lengths = clips.sequences.lengths
        trusted = np.where(_trusted(scores, lengths).repeat(lengths), contexts, -1)
        return self._transform(model, clips, contexts, trusted).apply(clips), trusted

    def _transform(
        self, model: AcousticModel, clips: Clips, contexts: np.ndarray, for_fmllr: np.ndarray
    ) -> Transform:
        transform, states = Transform(), model.states_of(contexts)
        speech = states >= FIRST_SPEECH_STATE
        if self.rounds.cmvn and speech.any():
            occupancy = np.bincount(states[speech], minlength=model.mixtures.states)
            expected = occupancy @ model.mixtures.collapsed.expected_moments()
            transform = Transform(Cmvn.matching(moments_of(clips.sequences.frames[speech]), expected))
        if not self.rounds.fmllr:
            return transform
        return Transform(
            transform.cmvn, fmllr.estimate(model, transform.apply(clips), model.states_of(for_fmllr))
        )


def _trusted(scores: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Each word's surest guesses. No word gives more than its part, so none sways the transform."""
    margins = np.ptp(np.partition(scores, max(scores.shape[1] - 2, 0))[:, -2:], axis=1) / lengths
    guesses, trusted = groups_of(scores.argmax(axis=1)), np.zeros(len(scores), bool)
    for own in guesses.values():
        quota = ceil(TRUSTED * min(len(own), len(scores) / len(guesses)))
        trusted[own[np.argsort(-margins[own], kind="stable")[:quota]]] = True
    return trusted
