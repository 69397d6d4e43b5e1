"""A trained model, out of the store or out of a file."""

import os
import warnings
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from speechgrid_coordinator.models.file import ModelFile, read_model, write_model
from speechgrid_coordinator.models.stored import plugins_of
from speechgrid_shared import plugins
from speechgrid_shared.errors import InputError, suggestion

if TYPE_CHECKING:
    import pandas as pd
    from hmmlearn.hmm import GMMHMM

    from speechgrid.answers import Answerer
    from speechgrid.new_audio import Audio
    from speechgrid_worker.models.hmm import Hmm


def load_model(file: str | os.PathLike[str]) -> "Model":
    """A model that `Model.save`, `coordinator export` or `coordinator align --save` wrote."""
    return Model(read_model(Path(file)))


class Model:
    def __init__(self, file: ModelFile):
        self._file = file
        self.task: str = file.card.task
        self.labels = file.card.labels
        self.vocabulary = file.card.vocabulary or list(file.lexicon)
        self.origin: dict[str, Any] = file.card.origin
        self.arrays: dict[str, np.ndarray] = dict(file.parts["model"])

    def save(self, file: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the file that `load_model` reads. Only `force` replaces one that exists."""
        write_model(self._file, Path(file), force=force)

    def recognise(
        self, files: "Audio | Iterable[Audio]", *, same_speaker: bool = False, sample_rate: int | None = None
    ) -> "pd.DataFrame":
        """What the model hears in audio files, or in arrays of samples at `sample_rate`.

        A model of isolated words gives rows of file, rank, word, probability and none_of_these. A model of
        running speech gives file, text and words, and a gibberish task's model gives file and score.
        With `same_speaker`, one person says them all, and the model adapts to that voice.
        """
        import pandas as pd

        from speechgrid.new_audio import read_recordings

        answerer = self._answerer
        recordings = read_recordings(files, sample_rate, answerer.front_end.rate, answerer.longest)
        speakers = np.zeros(len(recordings), int) if same_speaker else np.arange(len(recordings))
        return pd.DataFrame(answerer.answer(recordings, speakers.astype(str)))

    def to_hmmlearn(self, word: str | None = None) -> "GMMHMM":
        """A gibberish task's model, or one word's states in a word-hmm or phone-hmm recogniser."""
        from speechgrid_worker.models.hmm import Hmm
        from speechgrid_worker.models.reference import to_hmmlearn

        gibberish, system = self.task == "gibberish", self._file.card.system
        if not gibberish and (self.task != "recognition" or system not in ("word-hmm", "phone-hmm")):
            raise InputError(f"this {system} is not one of our GMM-HMMs of isolated words")
        if gibberish != (word is None):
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
        whole_words = {known: [[known]] for known in self.vocabulary}
        spelt = model.inventory.spell(
            whole_words if self._file.card.system == "word-hmm" else self._file.lexicon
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

    @cached_property
    def _answerer(self) -> "Answerer":
        from speechgrid.answers import ANSWERERS

        if self.task not in ANSWERERS:
            raise InputError("this model is an aligner; use it with `coordinator align --model`")
        self._check_plugins()
        return ANSWERERS[self.task](self._file)

    def _check_plugins(self) -> None:
        """A plugin's code is not in the file."""
        card = self._file.card
        for group, name in plugins_of(card):
            if name not in plugins.names(group):
                packages = " and ".join(map("==".join, card.packages.items())) or "its package"
                raise InputError(f"this model needs the plugin '{name}'; install {packages}")
            for package, release in plugins.packages(group, name):
                if (exported := card.packages.get(package, release)) != release:
                    warnings.warn(f"this model is of {package} {exported}, not {release}", stacklevel=5)
