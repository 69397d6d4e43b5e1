"""Fetch a pretrained model, and convert it for the store."""

from speechgrid_shared.errors import InputError
from speechgrid_shared.kinds.pretrained import ConvertModel, LocateModel
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store
from speechgrid_worker.pretrained import check, convert, locate
from speechgrid_worker.pretrained.extras import needing


def locate_model(job: LocateModel, store: Store) -> Result:
    with needing("pretrained"):
        import onnxruntime

    name, purpose, language = job.model.name, job.model.purpose, job.model.language
    folder, digest = locate(name, language=language)
    check(folder, purpose, language=language, layers=job.layers)
    return Result(summary={"digest": digest, "runtime": onnxruntime.__version__})


def convert_model(job: ConvertModel, store: Store) -> Result:
    folder, digest = locate(job.model.name, language=job.model.language)
    if digest != job.digest:
        raise InputError("has changed since the run was submitted", folder)
    return Result(convert(folder, job.model.purpose, precision=job.precision, language=job.model.language))
