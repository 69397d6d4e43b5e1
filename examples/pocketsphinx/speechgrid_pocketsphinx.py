"""PocketSphinx, with the US English model that its package holds, as a system that transcribes."""

import re

import numpy as np
from pocketsphinx import Decoder
from pydantic import Field

from speechgrid.plugin import ExistingPath, InputError, Settings, Transcriber, Word

FILLER = re.compile(r"<.*>|\[.*\]|\(NULL\)")  # silence, noise, and the ends of a sentence
VARIANT = re.compile(r"\(\d+\)$")  # as in the(2), a word's second pronunciation


class Options(Settings):
    """What an experiment may give under `options`. They are checked before any job runs."""

    language_model: ExistingPath | None = None
    """An ARPA file, in place of the bundled model. Its content is part of the jobs' keys."""
    lm_weight: float = Field(6.5, gt=0)
    """The language model's weight in the first pass."""
    one_pass: bool = False
    """Leave out the passes that rescore the first, which is faster."""


class PocketSphinx(Transcriber):
    Settings = Options
    sample_rate = 16000

    def __init__(self, settings: Options):
        super().__init__(settings)
        rescoring = not settings.one_pass
        config = {"lw": settings.lm_weight, "fwdflat": rescoring, "bestpath": rescoring, "loglevel": "FATAL"}
        if settings.language_model:
            config["lm"] = str(settings.language_model)
        try:
            self._decoder = Decoder(samprate=self.sample_rate, **config)
        except RuntimeError:
            raise InputError("PocketSphinx cannot load its language model", settings.language_model) from None

    def transcribe(self, samples: np.ndarray) -> list[Word]:
        decoder, step = self._decoder, 1 / self._decoder.config["frate"]
        decoder.reinit_feat()  # or what it measured of earlier utterances would change this one's result
        decoder.start_utt()
        decoder.process_raw((samples * 32768).clip(-32768, 32767).astype(np.int16).tobytes(), full_utt=True)
        decoder.end_utt()
        return [
            Word(VARIANT.sub("", each.word), each.start_frame * step, (each.end_frame + 1) * step)
            for each in decoder.seg() or ()
            if not FILLER.fullmatch(each.word)
        ]
