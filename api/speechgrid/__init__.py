"""Run experiments from Python, and read their tables, scores and models.

>>> import speechgrid
>>> run = speechgrid.run("experiments.yaml")
>>> run["common-words"].table
>>> speechgrid.score("reference.txt", "hypotheses.txt").table
>>> speechgrid.load_model("digits.model").recognise("word.wav")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from speechgrid.model import Model, load_model
    from speechgrid.results import Results
    from speechgrid.runs import Run, open_run, run
    from speechgrid.scoring import Scores, score
    from speechgrid_shared.errors import InputError

__all__ = ["InputError", "Model", "Results", "Run", "Scores", "load_model", "open_run", "run", "score"]

_HOMES = {
    "InputError": "speechgrid_shared.errors",
    "Model": "speechgrid.model",
    "Results": "speechgrid.results",
    "Scores": "speechgrid.scoring",
    "load_model": "speechgrid.model",
    "score": "speechgrid.scoring",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a worker that loads a plugin does not load the coordinator too."""
    if name not in __all__:
        raise AttributeError(f"module 'speechgrid' has no attribute '{name}'")
    return getattr(import_module(_HOMES.get(name, "speechgrid.runs")), name)


def __dir__() -> list[str]:
    return __all__
