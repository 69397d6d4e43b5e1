"""The jobs that fetch a pretrained model once, and put it in the store for workers that have no internet."""

from typing import Literal

import msgspec

from speechgrid_shared.jobs import Needs, Params

MODEL_MEMORY = 2.0  # gigabytes


class ModelName(msgspec.Struct, frozen=True):
    name: str  # on the Hugging Face Hub, or an absolute folder
    purpose: Literal["transcription", "embedding"]
    language: str | None = None


class LocateModel(Params, frozen=True):
    """Fetch a model if need be, check that it can serve, and digest it."""

    kind = "locate"
    version = 1
    handler = "speechgrid_worker.handlers.pretrained:locate_model"
    planning = True

    model: ModelName
    layers: tuple[int, ...]
    nonce: str

    def needs(self) -> Needs:
        return Needs(local=True)


class ConvertModel(Params, frozen=True):
    kind = "convert"
    version = 1
    handler = "speechgrid_worker.handlers.pretrained:convert_model"

    model: ModelName
    digest: str
    precision: Literal["int8", "float32"]
    runtime: str  # the release of ONNX Runtime

    def needs(self) -> Needs:
        return Needs(memory=MODEL_MEMORY, local=True)
