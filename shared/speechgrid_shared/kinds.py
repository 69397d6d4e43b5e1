"""Every kind of job: who handles it, and the version of its algorithm."""

from typing import NamedTuple


class Kind(NamedTuple):
    handler: str  # "module:function", so that the coordinator can name it without importing it
    version: int  # raise it when the same parameters and inputs would give another result


KINDS = {
    "drill": Kind("speechgrid_worker.drill:drill", 1),
    "features": Kind("speechgrid_worker.handlers.speech:extract", 1),
    "gather": Kind("speechgrid_worker.handlers.speech:gather", 1),
    "likelihood": Kind("speechgrid_worker.handlers.likelihood:train_and_score", 1),
    "observe": Kind("speechgrid_worker.handlers.phones:observe", 1),
    "update": Kind("speechgrid_worker.handlers.phones:update", 1),
    "align": Kind("speechgrid_worker.handlers.phones:align", 2),
    "train": Kind("speechgrid_worker.handlers.recognition:train", 2),
    "rank": Kind("speechgrid_worker.handlers.recognition:rank", 3),
    "retrain": Kind("speechgrid_worker.handlers.phones:retrain", 1),
    "cut": Kind("speechgrid_worker.handlers.patterns:cut", 1),
    "rate": Kind("speechgrid_worker.handlers.patterns:rate", 1),
    "search": Kind("speechgrid_worker.handlers.patterns:search", 1),
    "decode": Kind("speechgrid_worker.handlers.patterns:decode", 1),
}
