"""GMM-HMM recognisers. A whole-word model is a phone model in which each word is its own one phone."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shared.results import Arrays
from shared.training import PHONE_STATES, Pass, phone_passes, word_passes
from worker.models import fmllr, training
from worker.models.acoustic import AcousticModel
from worker.models.alignment import align, align_adapting
from worker.models.clips import Clips
from worker.models.inventory import SILENCE, Inventory, Lexicon
from worker.models.lattice import Chains, Moves, batches, word_scores
from worker.models.sequences import Sequences, groups_of
from worker.recognisers import Recogniser

FRAMES_PER_WORD_STATE = 3.5
SKIP = -15.0  # nats for passing over a state, so that a clip shorter than its word still gets a score
ADAPTATION_ROUNDS = 3


class _Hmm(Recogniser):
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
        return training.map_adapted(acoustic, adapted, alignment.contexts).to_arrays()

    def score(self, model: Arrays, clips: Clips, vocabulary: Sequence[str]) -> np.ndarray:
        """With fMLLR, each round takes its own guesses as transcripts and adapts to them."""
        acoustic, lexicon = AcousticModel.from_arrays(model), self._lexicon(vocabulary)
        spelt = acoustic.inventory.spell(lexicon)
        chains = Chains.of(
            [[acoustic.states_of(np.array(c)).tolist() for c in spelt.get(w, ())] for w in vocabulary]
        )
        adapted, scores = clips, self._scores(acoustic, clips.sequences, chains, len(vocabulary))
        for _ in range(ADAPTATION_ROUNDS if self.settings["fmllr"] else 0):
            guessed = replace(adapted, word=np.array(vocabulary)[scores.argmax(axis=1)])
            spoken = {word: lexicon.get(word, ()) for word in guessed.word.tolist()}
            states = acoustic.states_of(align(acoustic, guessed, spoken, self.settings["silence"]).contexts)
            adapted = fmllr.transformed(clips, fmllr.estimate(acoustic, clips, states))
            scores = self._scores(acoustic, adapted.sequences, chains, len(vocabulary))
        return scores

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


class WordHmm(_Hmm):
    def _inventory(self, examples: Clips) -> Inventory:
        lengths = examples.sequences.lengths
        return Inventory.of(
            {
                word: self.settings["states"]
                or int(np.clip(np.median(lengths[own]) / FRAMES_PER_WORD_STATE, 3, 20))
                for word, own in groups_of(examples.word).items()
            }
        )

    def _passes(self) -> list[Pass]:
        return word_passes(self.settings["mixtures"], adapt=self.settings["fmllr"])

    def _lexicon(self, words: Sequence[str]) -> Lexicon:
        return {word: [[word]] for word in words}


class PhoneHmm(_Hmm):
    def _inventory(self, examples: Clips) -> Inventory:
        return Inventory.of(dict.fromkeys(self.settings["phones"], PHONE_STATES))

    def _passes(self) -> list[Pass]:
        return phone_passes(
            self.settings["mixtures"], adapt=self.settings["fmllr"], context=self.settings["context"]
        )

    def _lexicon(self, words: Sequence[str]) -> Lexicon:
        return self.lexicon
