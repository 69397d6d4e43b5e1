"""What a package needs to add a feature or a recogniser."""

from speechgrid_coordinator.settings import ExistingPath, Settings
from speechgrid_shared.errors import InputError
from speechgrid_shared.front_end import FrontEnd
from speechgrid_shared.hypotheses import Word
from speechgrid_shared.results import Arrays
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.systems.recogniser import Recogniser
from speechgrid_worker.systems.transcriber import Transcriber

__all__ = [
    "Arrays",
    "Clips",
    "ExistingPath",
    "FrontEnd",
    "InputError",
    "Recogniser",
    "Settings",
    "Transcriber",
    "Word",
]
