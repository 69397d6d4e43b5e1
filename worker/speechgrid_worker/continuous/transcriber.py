"""Transcribing one speaker: a first pass, a transform fitted to its words, and a second pass."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from speechgrid_shared.results import Arrays
from speechgrid_worker.continuous import pronunciations
from speechgrid_worker.continuous.model import FMLLR_PRIOR_FRAMES, ContinuousModel, independent_of
from speechgrid_worker.language.ngrams import LanguageModel
from speechgrid_worker.models import fmllr
from speechgrid_worker.models.alignment import align_adapting
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.inventory import FIRST, LAST, LEAST_FRAMES, SILENCE, Lexicon
from speechgrid_worker.models.sequences import Sequences
from speechgrid_worker.search.decoder import Decoder
from speechgrid_worker.search.graph import Graph
from speechgrid_worker.search.lattice import Lattice
from speechgrid_worker.search.network import Hmms
from speechgrid_worker.search.tokens import Settings
from speechgrid_worker.systems.parts import INDEPENDENT, part_of

SEARCH = Settings(lm_weight=15)


def graph_of(model: Arrays, lexicon: Lexicon, language_model: LanguageModel) -> Graph:
    acoustic, counts = ContinuousModel.from_arrays(model).levels[-1], pronunciations.from_arrays(model)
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
        self.independent, self.adapts = independent_of(model), bool(part_of(INDEPENDENT, model))
        self.decoder = Decoder(graph_of(model, lexicon, language_model), search)

    def transcribe(self, clips: Clips) -> Lattices:
        """Clips of one speaker. Their transcripts are not read."""
        plain, times = self.model.features(clips, self.normalise)
        first = self._decode(self.independent, plain)
        adapted = self._adapted(plain, first) if self.adapts else None
        second = self._decode(self.model, adapted) if adapted else first
        own_times = list(Sequences(times, plain.sequences.bounds))
        return Lattices(*(list(map(_retimed, lattices, own_times)) for lattices in (first, second)))

    def _adapted(self, plain: Clips, lattices: list[Lattice]) -> Clips | None:
        """None if the first pass heard too little speech."""
        if len(plain.sequences.frames) < fmllr.LEAST_FRAMES:
            return None
        search, vocabulary = self.decoder.settings, self.decoder.graph.language_model.words
        best = [
            vocabulary[each.best_words(search.lm_weight, search.insertion_penalty)].tolist()
            for each in lattices
        ]
        guessed = replace(plain, word=np.array(["\t".join(words) for words in best]))
        lexicon = {word: self.lexicon[word] for words in best for word in words}
        found, adapted = align_adapting(
            self.model.acoustic, guessed, lexicon, 2, prior_frames=FMLLR_PRIOR_FRAMES
        )
        return adapted if (found.words >= 0).sum() >= fmllr.LEAST_FRAMES else None

    def _decode(self, model: ContinuousModel, clips: Clips) -> list[Lattice]:
        return [self.decoder.decode(model.scores(frames)) for frames in clips.sequences]


def _retimed(lattice: Lattice, times: np.ndarray) -> Lattice:
    """With the frames numbered as they were before digital silence was taken out."""
    edges = np.append(times, times[-1] + 1).astype(np.int32)
    return Lattice(edges[lattice.frames], lattice.arcs._replace(word_end=edges[lattice.arcs.word_end]))
