"""Pretrained models, by their Hugging Face name or from a folder."""

import msgspec

from speechgrid_coordinator.grid.plans import Plan
from speechgrid_coordinator.systems.transcriber import Bench, Transcribed, Transcriber, listening
from speechgrid_coordinator.systems.weights import NameOrFolder, Precision, converted
from speechgrid_shared.kinds.pretrained import ModelName
from speechgrid_shared.kinds.training import SystemSpec

REAL_TIME_FACTOR = 0.05


class PretrainedModel(Transcriber):
    """A CTC model, such as wav2vec2, or Whisper. It needs the extra `pretrained`."""

    model: NameOrFolder
    """A name on the Hugging Face Hub, or a folder."""
    language: str | None = None
    """Whisper's language, such as en, or an MMS model's adapter. By default Whisper detects it."""
    precision: Precision = "int8"
    """`float32` runs the weights as they were published, more slowly."""
    gpu: bool = False
    """Run only on workers that have a GPU. By default any worker runs it, on its GPU if it has one."""

    def transcribe(self, name: str, bench: Bench) -> Plan[Transcribed]:
        wanted = ModelName(self.model, "transcription", self.language)
        model = yield from converted(wanted, self.precision, bench.store, ("systems", name, "model"))
        system = SystemSpec("pretrained", {"language": self.language})
        return listening(
            name,
            bench,
            system,
            model.job,
            msgspec.structs.replace(model.needs, gpu=self.gpu),
            REAL_TIME_FACTOR,
        )
