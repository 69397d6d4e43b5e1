"""Fetch a pretrained model, and convert it for the store."""

from math import prod

from speechgrid_shared.errors import InputError
from speechgrid_shared.kinds.pretrained import ConvertModel, LocateModel
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store
from speechgrid_worker.pretrained import check, convert, locate
from speechgrid_worker.pretrained.extras import needing

WHISPER_STEP = 0.02  # seconds


def locate_model(job: LocateModel, store: Store) -> Result:
    with needing("pretrained"):
        import onnxruntime

    name, purpose, language = job.model.name, job.model.purpose, job.model.language
    folder, digest = locate(name, language=language)
    model = check(folder, purpose, language=language, layers=job.layers)
    step = prod(model.wav2vec2.conv_stride) / model.rate if model.wav2vec2 else WHISPER_STEP
    return Result(
        summary={"digest": digest, "runtime": onnxruntime.__version__, "rate": model.rate, "step": step}
    )


def convert_model(job: ConvertModel, store: Store) -> Result:
    folder, digest = locate(job.model.name, language=job.model.language)
    if digest != job.digest:
        raise InputError("has changed since the run was submitted", folder)
    return Result(convert(folder, job.model.purpose, precision=job.precision, language=job.model.language))
