"""What a package needs to add a feature or a recogniser."""

from speechgrid_shared.errors import InputError
from speechgrid_shared.front_end import FrontEnd
from speechgrid_shared.results import Arrays
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.systems.recogniser import Recogniser

__all__ = ["Arrays", "Clips", "FrontEnd", "InputError", "Recogniser"]
