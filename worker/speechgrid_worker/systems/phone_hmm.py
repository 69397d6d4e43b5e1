"""Three states for each phone, learnt from transcripts and composed into words through the lexicon."""

from collections.abc import Iterable

import numpy as np

from speechgrid_shared.errors import InputError
from speechgrid_shared.results import Arrays
from speechgrid_shared.training import PHONE_STATES, Pass, phone_schedule
from speechgrid_worker.features.normalise import PRIOR, normalised
from speechgrid_worker.models import training
from speechgrid_worker.models.acoustic import AcousticModel
from speechgrid_worker.models.alignment import align_adapting, mistranscribed, retimed, segments
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.inventory import Inventory, Lexicon
from speechgrid_worker.models.loudness import audible_and_times
from speechgrid_worker.models.training import Progress
from speechgrid_worker.systems.hmm import GmmHmm


class PhoneHmm(GmmHmm):
    """With the setting `guided`, training starts from the alignment of the model that pass 0 is given."""

    fmllr_rounds, self_training_rounds = 2, 1  # words share their phones, so adaptation settles sooner
    independent_leads = False
    sketches = True

    def align(self, model: Arrays, clips: Clips) -> Arrays:
        """Which clips failed, and rows of [clip, label, first frame, end frame] for the words and phones."""
        acoustic, (heard, times) = AcousticModel.from_arrays(model), audible_and_times(clips)
        heard = normalised(heard, self.normalise, model.get(PRIOR))
        found, _ = align_adapting(acoustic, heard, self._spoken(heard), rounds=1)
        failed, bounds = mistranscribed(found, heard), heard.sequences.bounds
        words, phones = (
            retimed(rows[~failed[rows[:, 0]]], bounds, times, times + 1)
            for rows in segments(acoustic.inventory, found, bounds)
        )
        return {"failed": failed, "units": acoustic.inventory.names, "words": words, "phones": phones}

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

    def _vocabulary_size(self, model: Arrays, acoustic: AcousticModel) -> float:
        return len(self.lexicon)

    def _check(self, acoustic: AcousticModel, statistics: Arrays) -> None:
        if statistics["unaligned"] == statistics["clips"]:
            raise InputError(
                f"no training clip aligns with its transcript: a clip needs {PHONE_STATES} frames of sound "
                "for each phone"
            )
