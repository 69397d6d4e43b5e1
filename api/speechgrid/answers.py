"""What each kind of model makes of new audio. The steps are those of the jobs that tested it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from speechgrid.new_audio import LONGEST_RECORDING, Recording
from speechgrid_coordinator.models.file import ModelFile
from speechgrid_shared.cuts import LONGEST_WORD
from speechgrid_shared.errors import InputError
from speechgrid_shared.front_end import FrontEnd
from speechgrid_shared.hypotheses import Word
from speechgrid_worker.features.embedding import embedding
from speechgrid_worker.features.frames import clips_with_deltas, static_frames
from speechgrid_worker.features.normalise import normalised
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.hmm import Hmm
from speechgrid_worker.models.sequences import Sequences, groups_of
from speechgrid_worker.pretrained import load_embedder
from speechgrid_worker.pretrained.chunks import first_chunk_length
from speechgrid_worker.systems import make_system
from speechgrid_worker.systems.pca import projected

LISTED = 10  # words for each clip
LONGEST_CHUNK = 60  # seconds of running speech that are decoded at once

Columns = dict[str, Any]


class Answerer(ABC):
    """It keeps all that does not depend on the audio, such as a decoding graph."""

    longest = LONGEST_WORD

    def __init__(self, model: ModelFile):
        self._model, features = model, model.card.features
        if not features["sample_rate"]:
            raise InputError(
                "the release that trained this model did not record its sample rate; submit again"
            )
        settings = {name: features[name] for name in FrontEnd._fields if name != "rate"}
        self.front_end = FrontEnd(rate=features["sample_rate"], **settings)
        self._normalise: str = features["normalise"]
        self._embedder = load_embedder(model.parts["weights"]) if "weights" in model.parts else None

    @abstractmethod
    def answer(self, recordings: Sequence[Recording], speakers: np.ndarray) -> Columns:
        """`speakers` has a name for each recording."""

    def _clips(self, sounds: Sequence[np.ndarray], speakers: np.ndarray) -> Clips:
        seconds, count = np.array(list(map(len, sounds))) / self.front_end.rate, len(sounds)
        statics, energy = self._statics(sounds)
        names = np.arange(count).astype(str)
        clips = Clips(statics, names, np.zeros(count), seconds, speakers, np.full(count, ""), energy)
        return clips_with_deltas(clips, self.front_end.deltas)

    def _statics(self, sounds: Sequence[np.ndarray]) -> tuple[Sequences, np.ndarray | None]:
        if not self._embedder:
            return Sequences.of(static_frames(samples, self.front_end) for samples in sounds), None
        layer, projection = self._model.card.features["layer"], self._model.parts["projection"]
        frames, energies = [], []
        for samples in sounds:
            wide, energy = embedding(samples, self._embedder, layer)
            frames.append(projected(wide, projection))
            energies.append(energy)
        return Sequences.of(frames), np.concatenate(energies)

    def _whole(self, recordings: Sequence[Recording], speakers: np.ndarray) -> Clips:
        return self._clips([each.samples for each in recordings], speakers)


class WordRanker(Answerer):
    def __init__(self, model: ModelFile):
        super().__init__(model)
        self._system = make_system(model.card.system, model.card.settings, model.lexicon, self._normalise)
        self._words = np.array(model.card.vocabulary)

    def answer(self, recordings: Sequence[Recording], speakers: np.ndarray) -> Columns:
        clips, model = self._whole(recordings, speakers), self._model
        ranking = self._system.rank(model.parts["model"], clips, model.card.vocabulary, None)
        best = np.argsort(-ranking.scores, axis=1, kind="stable")[:, :LISTED]
        listed = best.shape[1]
        return {
            "file": np.repeat([each.name for each in recordings], listed),
            "rank": np.tile(np.arange(1, listed + 1), len(clips)),
            "word": self._words[best].ravel(),
            "probability": np.take_along_axis(ranking.probabilities, best, axis=1).ravel(),
            "none_of_these": (1 - ranking.probabilities.sum(axis=1)).clip(0, 1).repeat(listed),
        }


class LikelihoodScorer(Answerer):
    def answer(self, recordings: Sequence[Recording], speakers: np.ndarray) -> Columns:
        frames = normalised(self._whole(recordings, speakers), self._normalise).sequences
        log_likelihoods, _ = Hmm.from_arrays(self._model.parts["model"]).score(frames)
        return {"file": [each.name for each in recordings], "score": log_likelihoods / frames.lengths}


class SpeechTranscriber(Answerer):
    longest = LONGEST_RECORDING

    def __init__(self, model: ModelFile):
        from speechgrid_worker.continuous.transcriber import SEARCH, Transcriber
        from speechgrid_worker.language.ngrams import LanguageModel

        super().__init__(model)
        self._ngrams = LanguageModel.from_arrays(model.parts["language_model"])
        self._search = SEARCH._replace(**model.card.settings)
        self._transcriber = Transcriber(
            model.parts["model"], model.lexicon, self._ngrams, self._normalise, self._search
        )

    def answer(self, recordings: Sequence[Recording], speakers: np.ndarray) -> Columns:
        heard: list[list[Word]] = [[] for _ in recordings]
        for own in groups_of(speakers).values():
            chunks = [(at, *chunk) for at in own for chunk in self._chunks(recordings[at].samples)]
            places, offsets, sounds = zip(*chunks, strict=True)
            clips = replace(self._clips(sounds, speakers[list(places)]), recording=np.array(places, str))
            for at, offset, words in zip(places, offsets, self._words(clips), strict=True):
                heard[at] += [_later(word, offset) for word in words]
        texts = [" ".join(word.text for word in words) for words in heard]
        return {"file": [each.name for each in recordings], "text": texts, "words": heard}

    def _words(self, clips: Clips) -> Iterator[list[Word]]:
        from speechgrid_worker.continuous.weights import words_in

        weights = self._search.lm_weight, self._search.insertion_penalty
        for lattice in self._transcriber.transcribe(clips).adapted:
            yield words_in(lattice, self._ngrams.words, self.front_end.step, *weights)

    def _chunks(self, samples: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
        """Cut at pauses, and each with the second at which it starts."""
        rate, step, start = self.front_end.rate, self.front_end.step_samples, 0
        while start < len(samples):
            length = first_chunk_length(samples[start:], rate, LONGEST_CHUNK * rate, step)
            yield start / rate, samples[start : start + length]
            start += length


def _later(word: Word, seconds: float) -> Word:
    assert word.start is not None and word.end is not None
    return word._replace(start=round(word.start + seconds, 3), end=round(word.end + seconds, 3))


ANSWERERS: dict[str, type[Answerer]] = {
    "recognition": WordRanker,
    "gibberish": LikelihoodScorer,
    "transcription": SpeechTranscriber,
}
