"""Three states for each phone, learnt from transcripts and composed into words through the lexicon."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from speechgrid_shared.results import Arrays
from speechgrid_shared.training import PHONE_STATES, Pass, phone_schedule
from speechgrid_worker.features.normalise import PRIOR, normalised
from speechgrid_worker.models import training
from speechgrid_worker.models.acoustic import AcousticModel
from speechgrid_worker.models.alignment import Alignment, align_adapting, mistranscribed
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.inventory import SILENCE, Inventory, Lexicon
from speechgrid_worker.models.training import Progress
from speechgrid_worker.systems.hmm import GmmHmm


class PhoneHmm(GmmHmm):
    """With the setting `guided`, training starts from the alignment of the model that pass 0 is given."""

    fmllr_rounds, self_training_rounds = 2, 1  # words share their phones, so adaptation settles sooner

    def align(self, model: Arrays, clips: Clips) -> Arrays:
        """Which clips failed, and rows of [clip, label, first frame, end frame] for the words and phones."""
        acoustic, clips = (
            AcousticModel.from_arrays(model),
            normalised(clips, self.normalise, model.get(PRIOR)),
        )
        found, _ = align_adapting(acoustic, clips, self._spoken(clips), rounds=1)
        bounds = clips.sequences.bounds
        failed = mistranscribed(found, clips)
        dropped = failed.repeat(clips.sequences.lengths)
        found = Alignment(
            np.where(dropped, -1, found.contexts), np.where(dropped, -1, found.words), found.misfit
        )

        inventory = acoustic.inventory
        positions = inventory.position_of(found.contexts)
        units = inventory.unit_of(positions)
        new_word = np.diff(found.words, prepend=-2) != 0
        new_phone = new_word | (
            (np.diff(found.contexts, prepend=-2) != 0) & (positions == inventory.bounds[units])
        )
        return {
            "failed": failed,
            "units": inventory.names,
            "words": _segments(found.words, new_word, bounds),
            "phones": _segments(np.where(units > SILENCE, units, -1), new_phone, bounds),
        }

    def _schedule(self) -> dict[int, Pass]:
        return dict(enumerate(phone_schedule(self.settings)))

    def _lexicon(self, words: Iterable[str]) -> Lexicon:
        return {word: self.lexicon[word] for word in words if word in self.lexicon}

    def _acoustic(self, number: int, model: Arrays, width: int) -> AcousticModel:
        if number > 0:
            return AcousticModel.from_arrays(model)
        if self.settings.get("guided"):
            return training.untrained(AcousticModel.from_arrays(model).inventory, width)
        phones = {phone for ways in self.lexicon.values() for way in ways for phone in way}
        return training.untrained(Inventory.of(dict.fromkeys(phones, PHONE_STATES)), width)

    def _first_alignment(self, model: Arrays, acoustic: AcousticModel, clips: Clips) -> Progress:
        if not self.settings.get("guided"):
            return super()._first_alignment(model, acoustic, clips)
        found, _ = align_adapting(AcousticModel.from_arrays(model), clips, self._spoken(clips), rounds=1)
        return Progress(found.contexts, np.empty(0))

    def _sketch(self, model: AcousticModel) -> AcousticModel:
        """One Gaussian a state scores several times faster, and leads to as good a transform."""
        return replace(model, mixtures=model.mixtures.collapsed())


def _segments(labels: np.ndarray, begins: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    edges = np.union1d(np.flatnonzero(begins), bounds)
    starts, ends = edges[:-1], edges[1:]
    clips = np.searchsorted(bounds, starts, "right") - 1
    rows = np.column_stack([clips, labels[starts], starts - bounds[clips], ends - bounds[clips]])
    return rows[labels[starts] >= 0]
