"""A trained model, out of the store."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from speechgrid_coordinator.outcome import Cell, Outcome
from speechgrid_shared.errors import InputError, suggestion
from speechgrid_shared.jobs import Input
from speechgrid_shared.lexicons import Lexicon, read_lexicon
from speechgrid_shared.store import Store

if TYPE_CHECKING:
    import pandas as pd
    from hmmlearn.hmm import GMMHMM

    from speechgrid_worker.models.hmm import Hmm

LISTED = 10


class Model:
    def __init__(self, outcome: Outcome, cell: Cell, store: Store):
        self.labels = cell.labels
        self.arrays: dict[str, np.ndarray] = dict(store.arrays(str(cell.model)))
        self._about: Mapping[str, Any] = outcome.details.get("models", {}).get(cell.model, {})
        self._vocabulary: list[str] = outcome.details["vocabulary"] if self._about else []
        key = self._about.get("lexicon")
        self._lexicon: Lexicon = (
            read_lexicon(store, Input(key)) if key else outcome.details.get("lexicon", {})
        )

    def recognise(
        self, files: str | os.PathLike[str] | Iterable[str | os.PathLike[str]], *, same_speaker: bool = False
    ) -> "pd.DataFrame":
        """The best words for files of one word each, as rows of file, rank, word and probability.

        With `same_speaker`, one person says them all, and the model adapts to that voice.
        """
        import pandas as pd

        from speechgrid.new_audio import read_clips
        from speechgrid_coordinator.systems.features import Features
        from speechgrid_coordinator.systems.frames import front_end_of
        from speechgrid_worker.systems import make_system

        if not self._about:
            raise InputError("only a recognition experiment's models rank words")
        paths = [Path(files)] if isinstance(files, str | os.PathLike) else list(map(Path, files))
        features = Features.model_validate(self._about["features"])
        name, settings = str(self.labels["recogniser"]), self._about["settings"]
        system = make_system(name, settings, self._lexicon, features.normalise)
        clips = read_clips(paths, front_end_of(features), same_speaker=same_speaker)
        ranking = system.rank(self.arrays, clips, self._vocabulary, None)
        rows = [
            (str(file), rank, self._vocabulary[column], float(probabilities[column]))
            for file, scores, probabilities in zip(paths, ranking.scores, ranking.probabilities, strict=True)
            for rank, column in enumerate(np.argsort(-scores, kind="stable")[:LISTED], 1)
        ]
        return pd.DataFrame(rows, columns=["file", "rank", "word", "probability"])

    def to_hmmlearn(self, word: str | None = None) -> "GMMHMM":
        """A gibberish task's model, or one word's states in a word-hmm or phone-hmm recogniser."""
        from speechgrid_worker.models.hmm import Hmm
        from speechgrid_worker.models.reference import to_hmmlearn

        recogniser = self.labels.get("recogniser")
        if recogniser not in (None, "word-hmm", "phone-hmm"):
            raise InputError(f"{recogniser} is not one of our GMM-HMMs")
        if (recogniser is None) != (word is None):
            raise InputError("name a word for a recogniser's model, and none for a gibberish task's")
        return to_hmmlearn(Hmm.from_arrays(self.arrays) if word is None else self._word_model(word))

    def __repr__(self) -> str:
        return f"<Model {', '.join(f'{label}={value!r}' for label, value in self.labels.items())}>"

    def _word_model(self, word: str) -> "Hmm":
        """Its usual pronunciation, left to right, without the silence around it."""
        from speechgrid_worker.models.acoustic import AcousticModel
        from speechgrid_worker.models.hmm import Hmm
        from speechgrid_worker.models.mixtures import Mixtures
        from speechgrid_worker.models.sequences import bounds_of, rows_of
        from speechgrid_worker.models.topology import Topology

        model = AcousticModel.from_arrays(self.arrays)
        whole_words = {known: [[known]] for known in self._vocabulary}
        spelt = model.inventory.spell(
            whole_words if self.labels["recogniser"] == "word-hmm" else self._lexicon
        )
        if word not in spelt:
            raise InputError(f"the model does not know '{word}'{suggestion(word, spelt)}")
        states, pool = model.states_of(np.array(spelt[word][0])), model.mixtures
        own = rows_of(pool.bounds, states)
        mixtures = Mixtures(
            pool.weights[own], pool.means[own], pool.variances[own], bounds_of(pool.sizes[states])
        )
        leaving = model.leaving[states[:-1]].astype(float)
        transitions = np.diag([*(1 - leaving), 1]) + np.diag(leaving, 1)
        plain = Topology.left_to_right(len(states))
        return Hmm(Topology(plain.start, transitions, plain.final), mixtures)
