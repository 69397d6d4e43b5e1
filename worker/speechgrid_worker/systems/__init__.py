"""Systems: each may learn from cuts, and turns cuts into hypotheses. They know nothing of jobs."""

from collections.abc import Mapping
from typing import Any

from speechgrid_shared import plugins
from speechgrid_shared.errors import InputError
from speechgrid_worker.models.inventory import Lexicon
from speechgrid_worker.systems.base import System, Trainer
from speechgrid_worker.systems.recogniser import Recogniser, adapted


def make_system(name: str, settings: Mapping[str, Any], lexicon: Lexicon, normalise: str) -> System:
    found = plugins.load("recognisers", name)
    if not issubclass(found, Recogniser | Trainer):
        raise InputError(f"{name} transcribes running speech; use it in an experiment of kind transcription")
    return (adapted(found) if issubclass(found, Recogniser) else found)(settings, lexicon, normalise)
