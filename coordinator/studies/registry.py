"""Every kind of study."""

from typing import NamedTuple

from coordinator.settings import Settings
from coordinator.studies.gibberish.settings import Gibberish
from coordinator.studies.recognition.settings import Recognition
from coordinator.studies.training_data.settings import TrainingData


class Study(NamedTuple):
    """The functions are named, not imported, so that pandas and Dask load only when tables are due."""

    settings: type[Settings]
    plan: str  # (settings, corpora by name, store) -> Plan[Outcome]
    summarise: str  # (outcome, store) -> Findings


def _study(settings: type[Settings], package: str) -> Study:
    package = f"coordinator.studies.{package}"
    return Study(settings, f"{package}.plan:plan", f"{package}.summary:summarise")


STUDIES = {
    "gibberish": _study(Gibberish, "gibberish"),
    "recognition": _study(Recognition, "recognition"),
    "training-data": _study(TrainingData, "training_data"),
}
