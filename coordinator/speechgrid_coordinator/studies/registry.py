"""Every kind of study."""

from typing import NamedTuple

from speechgrid_coordinator.studies.base import StudySettings
from speechgrid_coordinator.studies.gibberish.settings import Gibberish
from speechgrid_coordinator.studies.recognition.settings import Recognition
from speechgrid_coordinator.studies.training_data.settings import TrainingData
from speechgrid_coordinator.studies.transcription.settings import Transcription


class Study(NamedTuple):
    """The functions are named, not imported, so that pandas and Dask load only when tables are due."""

    settings: type[StudySettings]
    plan: str  # (settings, corpora by name, store) -> Plan[Outcome]
    summarise: str  # (outcome, store) -> Findings


def _study(settings: type[StudySettings], package: str) -> Study:
    package = f"speechgrid_coordinator.studies.{package}"
    return Study(settings, f"{package}.plan:plan", f"{package}.summary:summarise")


STUDIES = {
    "gibberish": _study(Gibberish, "gibberish"),
    "recognition": _study(Recognition, "recognition"),
    "training-data": _study(TrainingData, "training_data"),
    "transcription": _study(Transcription, "transcription"),
}
