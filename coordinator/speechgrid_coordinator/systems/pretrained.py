"""Pretrained models, by their Hugging Face name or from a folder."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, ValidationInfo

from speechgrid_coordinator.grid.plans import Plan
from speechgrid_coordinator.systems.transcriber import Bench, Transcribed, Transcriber, listening
from speechgrid_shared.errors import SettingError
from speechgrid_shared.jobs import Job, Needs
from speechgrid_shared.kinds.pretrained import MODEL_MEMORY, ConvertModel, LocateModel, ModelName
from speechgrid_shared.kinds.training import SystemSpec
from speechgrid_shared.store import Store

Precision = Literal["int8", "float32"]
REAL_TIME_FACTOR = 0.05


def _folder_if_there(name: str, info: ValidationInfo) -> str:
    folder = (info.context or {}).get("folder", Path()) / Path(name).expanduser()
    return str(folder.resolve()) if folder.exists() else name


NameOrFolder = Annotated[str, AfterValidator(_folder_if_there)]


def converted(
    model: ModelName,
    precision: Precision,
    store: Store,
    nonce: str,
    keys: Sequence[str],
    layers: Sequence[int] = (),
) -> Plan[Job]:
    """The job whose arrays any worker can run. Its key follows the weights. `keys` lead to the setting."""
    located = Job(LocateModel(model, tuple(layers), nonce), stage="fetch", label=model.name)
    if failures := (yield [located]):
        raise SettingError(failures[0].message, *keys)
    found = store.summary(located.key)
    return Job(ConvertModel(model, found["digest"], precision, found["runtime"]), label=model.name, cost=5)


def model_needs(*, gpu: bool = False) -> Needs:
    """Only workers with the extra `pretrained` have this package."""
    return Needs(MODEL_MEMORY, gpu, (("tokenizers", version("tokenizers")),))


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
        model = yield from converted(
            wanted, self.precision, bench.store, bench.nonce, ("systems", name, "model")
        )
        system = SystemSpec("pretrained", {"language": self.language})
        return listening(name, bench, system, model, model_needs(gpu=self.gpu), REAL_TIME_FACTOR)
