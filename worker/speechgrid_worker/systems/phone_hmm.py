"""Three states for each phone, learnt from transcripts and composed into words through the lexicon."""

from collections.abc import Iterable

import numpy as np

from speechgrid_shared.errors import InputError
from speechgrid_shared.results import Arrays
from speechgrid_shared.training import PHONE_STATES, Pass, phone_schedule
from speechgrid_worker.features.normalise import PRIOR, normalised
from speechgrid_worker.models import training
from speechgrid_worker.models.acoustic import AcousticModel
from speechgrid_worker.models.alignment import align_adapting, mistranscribed
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.inventory import SILENCE, Inventory, Lexicon
from speechgrid_worker.models.loudness import audible_frames
from speechgrid_worker.models.training import Progress
from speechgrid_worker.systems.hmm import GmmHmm


class PhoneHmm(GmmHmm):
    """With the setting `guided`, training starts from the alignment of the model that pass 0 is given."""

    fmllr_rounds, self_training_rounds = 2, 1  # words share their phones, so adaptation settles sooner
    independent_leads = False
    sketches = True

    def align(self, model: Arrays, clips: Clips) -> Arrays:
        """Which clips failed, and rows of [clip, label, first frame, end frame] for the words and phones."""
        acoustic, kept = AcousticModel.from_arrays(model), audible_frames(clips)
        heard = normalised(clips.keeping(kept), self.normalise, model.get(PRIOR))
        found, _ = align_adapting(acoustic, heard, self._spoken(heard), rounds=1)
        failed = mistranscribed(found, heard)
        dropped = failed.repeat(heard.sequences.lengths)
        contexts, words = (np.where(dropped, -1, labels) for labels in (found.contexts, found.words))

        inventory = acoustic.inventory
        positions = inventory.position_of(contexts)
        units = inventory.unit_of(positions)
        new_word = np.diff(words, prepend=-2) != 0
        new_unit = (np.diff(contexts, prepend=-2) != 0) & (positions == inventory.bounds[units])
        phones = np.where(units > SILENCE, units, -1)
        times = np.flatnonzero(kept) - clips.sequences.bounds[:-1].repeat(heard.sequences.lengths)
        return {
            "failed": failed,
            "units": inventory.names,
            "words": _segments(words, new_word, heard.sequences.bounds, times),
            "phones": _segments(phones, new_word | new_unit, heard.sequences.bounds, times),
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

    def _vocabulary_size(self, acoustic: AcousticModel) -> int:
        return len(self.lexicon)

    def _check(self, acoustic: AcousticModel, statistics: Arrays) -> None:
        if statistics["unaligned"] == statistics["clips"]:
            raise InputError(
                f"no training clip aligns with its transcript: a clip needs {PHONE_STATES} frames of sound "
                "for each phone"
            )


def _segments(labels: np.ndarray, begins: np.ndarray, bounds: np.ndarray, times: np.ndarray) -> np.ndarray:
    """`times` says which frame of its clip each frame was before digital silence was taken out."""
    edges = np.union1d(np.flatnonzero(begins), bounds)
    starts, ends = edges[:-1], edges[1:]
    clips = np.searchsorted(bounds, starts, "right") - 1
    rows = np.column_stack([clips, labels[starts], times[starts], times[ends - 1] + 1])
    return rows[labels[starts] >= 0]
