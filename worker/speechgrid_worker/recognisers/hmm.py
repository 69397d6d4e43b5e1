"""GMM-HMM recognisers. A whole-word model is a phone model in which each word is its own one phone."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from speechgrid_shared.results import Arrays
from speechgrid_shared.training import PHONE_STATES, Pass, phone_passes, word_passes
from speechgrid_worker.models import fmllr, training
from speechgrid_worker.models.acoustic import AcousticModel
from speechgrid_worker.models.alignment import align, align_adapting
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.inventory import SILENCE, Inventory, Lexicon
from speechgrid_worker.models.sequences import Sequences, groups_of
from speechgrid_worker.models.trellis import Chains, Moves, batches, word_scores
from speechgrid_worker.recognisers import Recogniser

# A word has this many states times the root of its usual frames: long words shrink the most when hurried.
STATES_PER_ROOT_FRAME = 1.8
SKIP = -25.0  # nats for passing over a state, so that a clip shorter than its word still gets a score
TRUSTED = 0.8  # share of an even part of the guesses that one word may give to adaptation


class _Hmm(Recogniser):
    fmllr_rounds: int
    self_training_rounds: int

    @abstractmethod
    def _inventory(self, examples: Clips) -> Inventory: ...

    @abstractmethod
    def _passes(self) -> list[Pass]: ...

    @abstractmethod
    def _lexicon(self, words: Sequence[str]) -> Lexicon: ...

    def train(self, examples: Clips) -> Arrays:
        inventory, silence = self._inventory(examples), self.settings["silence"]
        lexicon = self._lexicon(inventory.names.tolist())
        start = training.begin(inventory, examples, lexicon, silence)
        model, self.remarks = training.train(inventory, examples, lexicon, self._passes(), start, silence)
        return model.to_arrays()

    def adapt(self, model: Arrays, examples: Clips) -> Arrays:
        acoustic = AcousticModel.from_arrays(model)
        lexicon, rounds = self._lexicon(acoustic.inventory.names.tolist()), 2 * self.settings["fmllr"]
        alignment, adapted = align_adapting(acoustic, examples, lexicon, rounds, self.settings["silence"])
        return training.map_adapted(acoustic, adapted, alignment.contexts, passes=3).to_arrays()

    def score(self, model: Arrays, clips: Clips, vocabulary: Sequence[str]) -> np.ndarray:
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


class WordHmm(_Hmm):
    fmllr_rounds, self_training_rounds = 3, 2

    def _inventory(self, examples: Clips) -> Inventory:
        usual = {
            word: np.median(examples.sequences.lengths[own]) for word, own in groups_of(examples.word).items()
        }
        states = {word: int(STATES_PER_ROOT_FRAME * np.sqrt(frames)) for word, frames in usual.items()}
        return Inventory.of(
            dict.fromkeys(states, self.settings["states"]) if self.settings["states"] else states
        )

    def _passes(self) -> list[Pass]:
        return word_passes(self.settings["mixtures"], adapt=self.settings["fmllr"])

    def _lexicon(self, words: Sequence[str]) -> Lexicon:
        return {word: [[word]] for word in words}


class PhoneHmm(_Hmm):
    fmllr_rounds, self_training_rounds = 2, 1  # words share their phones, so adaptation settles sooner

    def _inventory(self, examples: Clips) -> Inventory:
        return Inventory.of(dict.fromkeys(self.settings["phones"], PHONE_STATES))

    def _passes(self) -> list[Pass]:
        return phone_passes(
            self.settings["mixtures"], adapt=self.settings["fmllr"], context=self.settings["context"]
        )

    def _lexicon(self, words: Sequence[str]) -> Lexicon:
        return self.lexicon

    def _sketch(self, model: AcousticModel) -> AcousticModel:
        """One Gaussian a state scores several times faster, and leads to as good a transform."""
        return replace(model, mixtures=model.mixtures.collapsed())
