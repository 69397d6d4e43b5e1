"""Every kind of job: who handles it, and the version of its algorithm."""

from typing import NamedTuple


class Kind(NamedTuple):
    handler: str  # "module:function", so that the coordinator can name it without importing it
    version: int  # raise it when the same parameters and inputs would give another result


KINDS = {
    "drill": Kind("worker.drill:drill", 1),
    "features": Kind("worker.handlers.speech:extract", 1),
    "gather": Kind("worker.handlers.speech:gather", 1),
    "likelihood": Kind("worker.handlers.likelihood:train_and_score", 1),
    "observe": Kind("worker.handlers.phones:observe", 1),
    "update": Kind("worker.handlers.phones:update", 1),
    "align": Kind("worker.handlers.phones:align", 2),
    "train": Kind("worker.handlers.recognition:train", 2),
    "rank": Kind("worker.handlers.recognition:rank", 3),
    "retrain": Kind("worker.handlers.phones:retrain", 1),
    "cut": Kind("worker.handlers.patterns:cut", 1),
    "rate": Kind("worker.handlers.patterns:rate", 1),
    "search": Kind("worker.handlers.patterns:search", 1),
    "decode": Kind("worker.handlers.patterns:decode", 1),
}
