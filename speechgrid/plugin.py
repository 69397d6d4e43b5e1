"""What a package needs to add a feature or a recogniser."""

from shared.errors import InputError
from shared.front_end import FrontEnd
from shared.results import Arrays
from worker.models.clips import Clips
from worker.recognisers import Recogniser

__all__ = ["Arrays", "Clips", "FrontEnd", "InputError", "Recogniser"]
