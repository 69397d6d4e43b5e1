"""Scoring each word of a vocabulary for each clip, with a GMM-HMM."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from speechgrid_worker.models.acoustic import AcousticModel
from speechgrid_worker.models.alignment import align
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.inventory import SILENCE, Lexicon
from speechgrid_worker.models.trellis import FEW, LANES, Chains, Moves, batches, word_scores

SKIP = -25.0  # nats for passing over a state, so that a clip shorter than its word still gets a score


class WordScorer:
    """For any model that has the states of the one that it was made with."""

    def __init__(self, model: AcousticModel, lexicon: Lexicon, vocabulary: Sequence[str], silence: bool):
        self.lexicon, self.vocabulary, self.silence = lexicon, np.array(vocabulary), silence
        spelt = model.inventory.spell(lexicon)
        chains = Chains.of(
            [[model.states_of(np.array(way)).tolist() for way in spelt.get(word, ())] for word in vocabulary]
        )
        # A small vocabulary uses few of a large model's states. Silence is the first of those too.
        self._states = np.union1d(chains.units, [SILENCE])
        self._chains = chains._replace(units=np.searchsorted(self._states, chains.units))

    def scores(self, model: AcousticModel, clips: Clips, free: np.ndarray | None = None) -> np.ndarray:
        """If `free` is given, it is filled with each clip's score when every frame takes its best state."""
        data, words, leaving = clips.sequences, len(self.vocabulary), model.leaving[self._states]
        staying = np.log1p(-leaving)
        moves = Moves.of(len(staying), (np.log(leaving), staying, SKIP), (1, 1, 0))
        scores = np.empty((len(data), words), np.float32)
        for batch in batches(data.bounds, LANES if len(data) > FEW else 1):
            rows, padded = np.unique(batch.rows.ravel(), return_inverse=True)
            if free is None:
                fits = model.mixtures.log_densities(data.frames[rows], self._states)
            else:
                fits = model.mixtures.log_densities(data.frames[rows])
                free[batch.clips] = batch.finish(fits.max(axis=0)[padded])[0, : len(batch.clips)]
                fits = fits[self._states]
            fits = fits.take(padded, axis=1)
            pause = fits[SILENCE] + np.float32(staying[SILENCE]) if self.silence else None
            lanes = word_scores(fits, self._chains, moves, batch.opening(pause), batch.finish(pause), words)
            scores[batch.clips] = lanes[: len(batch.clips)]
        return scores

    def usual_lengths(self, model: AcousticModel) -> np.ndarray:
        """The frames that each word is expected to last, in its longest pronunciation."""
        elapsed = np.append(0, np.cumsum(1 / model.leaving[self._states[self._chains.units]]))
        lengths = np.ones(len(self.vocabulary))
        np.maximum.at(lengths, self._chains.words, np.diff(elapsed[self._chains.bounds]))
        return lengths

    def contexts(self, model: AcousticModel, clips: Clips, scores: np.ndarray) -> np.ndarray:
        """Each frame's context, in the word that scores best."""
        guessed = replace(clips, word=self.vocabulary[scores.argmax(axis=1)])
        spoken = {word: self.lexicon.get(word, ()) for word in guessed.word.tolist()}
        return align(model, guessed, spoken, self.silence).contexts
