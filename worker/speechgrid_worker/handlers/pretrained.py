"""Fetch a pretrained model, and convert it for the store."""

from importlib.metadata import version
from math import prod

from speechgrid_shared.errors import InputError
from speechgrid_shared.kinds.pretrained import MODEL_MEMORY, ConvertModel, LocateModel
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store
from speechgrid_worker.pretrained import check, convert, locate
from speechgrid_worker.pretrained.extras import needing

WHISPER_STEP = 0.02  # seconds


def locate_model(job: LocateModel, store: Store) -> Result:
    with needing("pretrained"):
        import onnxruntime
        import tokenizers  # noqa: F401

    name, purpose, language = job.model.name, job.model.purpose, job.model.language
    folder, digest = locate(name, language=language)
    model = check(folder, purpose, language=language, layers=job.layers)
    if model.family == "other-ctc":
        with needing("transformers"):
            version("torch")
    weights = sum(file.stat().st_size for file in folder.glob("*.safetensors")) / 1e9
    needs = {"memory": max(MODEL_MEMORY, 0.5 + 2 * weights), "torch": model.family == "other-ctc"}
    step = prod(model.wav2vec2.conv_stride) / model.rate if model.wav2vec2 else WHISPER_STEP
    return Result(
        summary={
            "digest": digest,
            "runtime": onnxruntime.__version__,
            "rate": model.rate,
            "needs": needs,
            "step": step,
        }
    )


def convert_model(job: ConvertModel, store: Store) -> Result:
    folder, digest = locate(job.model.name, language=job.model.language)
    if digest != job.digest:
        raise InputError("has changed since the run was submitted", folder)
    return Result(convert(folder, job.model.purpose, precision=job.precision, language=job.model.language))
