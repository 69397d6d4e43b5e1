"""A pretrained model's way from the Hugging Face Hub, or from a folder, into the store."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, ValidationInfo

from speechgrid_coordinator.grid.plans import Plan
from speechgrid_shared.errors import SettingError
from speechgrid_shared.jobs import Job, Needs
from speechgrid_shared.kinds.corpora import new_nonce
from speechgrid_shared.kinds.pretrained import ConvertModel, LocateModel, ModelName
from speechgrid_shared.store import Store

Precision = Literal["int8", "float32"]


def _folder_if_there(name: str, info: ValidationInfo) -> str:
    folder = (info.context or {}).get("folder", Path()) / Path(name).expanduser()
    return str(folder.resolve()) if folder.exists() else name


NameOrFolder = Annotated[str, AfterValidator(_folder_if_there)]


class Converted(NamedTuple):
    job: Job  # whose arrays any worker can run; its key follows the weights
    rate: int
    step: float  # seconds between its frames
    needs: Needs  # of a job that runs it


def converted(
    model: ModelName, precision: Precision, store: Store, keys: Sequence[str], layers: Sequence[int] = ()
) -> Plan[Converted]:
    """`keys` lead to the setting that names the model."""
    located = Job(LocateModel(model, tuple(layers), new_nonce()), stage="fetch", label=model.name)
    if failures := (yield [located]):
        raise SettingError(failures[0].message, *keys)
    found = store.summary(located.key)
    job = Job(ConvertModel(model, found["digest"], precision, found["runtime"]), label=model.name, cost=5)
    packages = ["tokenizers", *(["torch"] if found["needs"]["torch"] else [])]  # what marks each extra
    needs = Needs(found["needs"]["memory"], packages=tuple((name, version(name)) for name in packages))
    return Converted(job, found["rate"], found["step"], needs)
