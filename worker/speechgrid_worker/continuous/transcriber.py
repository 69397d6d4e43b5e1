"""Transcribing one speaker: a first pass, a transform fitted to its words, and a second pass."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from speechgrid_shared.results import Arrays
from speechgrid_worker.continuous import pronunciations
from speechgrid_worker.continuous.model import ContinuousModel
from speechgrid_worker.features.normalise import normalised
from speechgrid_worker.language.ngrams import LanguageModel
from speechgrid_worker.models import fmllr
from speechgrid_worker.models.acoustic import AcousticModel
from speechgrid_worker.models.alignment import align
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.inventory import FIRST, LAST, LEAST_FRAMES, SILENCE, Lexicon
from speechgrid_worker.search.decoder import Decoder
from speechgrid_worker.search.graph import Graph
from speechgrid_worker.search.lattice import Lattice
from speechgrid_worker.search.network import Hmms
from speechgrid_worker.search.tokens import Settings

SEARCH = Settings(lm_weight=15)


def graph_of(model: Arrays, lexicon: Lexicon, language_model: LanguageModel) -> Graph:
    acoustic, counts = AcousticModel.from_arrays(model), pronunciations.from_arrays(model)
    known = {word: lexicon[word] for word in language_model.index if word in lexicon}
    weighted = pronunciations.weighted(acoustic.inventory, known, counts)
    # The search knows nothing of places in a word, so each unit becomes one for each place.
    inventory, tying = acoustic.inventory, acoustic.tying.reshape(acoustic.inventory.shape)
    places, _, units, _ = tying.shape
    plain = np.tile(np.arange(units), places)
    bounds = np.append(0, np.cumsum(np.diff(inventory.bounds)[plain]))
    table = tying.reshape(-1, units, units)[:, plain][:, :, plain]
    hmms = Hmms(table, bounds, acoustic.leaving, [SILENCE] * LEAST_FRAMES)

    def placed(way: tuple[int, ...]) -> tuple[int, ...]:
        marked = list(way)
        marked[0] += FIRST * units
        marked[-1] += LAST * units
        return tuple(marked)

    marked = {
        word: [way._replace(units=placed(way.units)) for way in ways] for word, ways in weighted.items()
    }
    return Graph.of(hmms, marked, language_model, pronunciations.pause_probability(counts))


class Lattices(NamedTuple):
    """One for each clip."""

    unadapted: list[Lattice]
    adapted: list[Lattice]


class Transcriber:
    """Keep one for many speakers, since it builds the decoding graph."""

    def __init__(
        self,
        model: Arrays,
        lexicon: Lexicon,
        language_model: LanguageModel,
        normalise: str,
        search: Settings = SEARCH,
    ):
        self.model = ContinuousModel.from_arrays(model)
        self.lexicon, self.normalise = lexicon, normalise
        self.decoder = Decoder(graph_of(model, lexicon, language_model), search)

    def transcribe(self, clips: Clips) -> Lattices:
        """Clips of one speaker. Their transcripts are not read."""
        model = self.model
        plain = model.projection(normalised(clips, self.normalise, model.prior))
        first = self._decode(model.independent, plain)
        if model.unadapted is None:
            return Lattices(first, first)
        return Lattices(first, self._decode(model.acoustic, self._adapted(plain, first)))

    def _adapted(self, plain: Clips, lattices: list[Lattice]) -> Clips:
        search, vocabulary = self.decoder.settings, self.decoder.graph.language_model.words
        best = [
            vocabulary[each.best_words(search.lm_weight, search.insertion_penalty)].tolist()
            for each in lattices
        ]
        guessed = replace(plain, word=np.array(["\t".join(words) for words in best]))
        lexicon = {word: self.lexicon[word] for words in best for word in words}
        acoustic, aligner, adapted = self.model.acoustic, self.model.independent, guessed
        for _ in range(2):
            path = acoustic.states_of(align(aligner, adapted, lexicon).contexts)
            aligner, adapted = acoustic, fmllr.transformed(guessed, fmllr.estimate(acoustic, guessed, path))
        return adapted

    def _decode(self, acoustic: AcousticModel, clips: Clips) -> list[Lattice]:
        return [self.decoder.decode(_blocks(acoustic, frames)) for frames in clips.sequences]


def _blocks(acoustic: AcousticModel, frames: np.ndarray) -> Iterator[np.ndarray]:
    for start in range(0, len(frames), 1024):
        yield acoustic.mixtures.log_densities(frames[start : start + 1024]).T
