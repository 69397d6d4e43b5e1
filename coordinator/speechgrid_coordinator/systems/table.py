"""The built-in recognisers by name. Any other name is a plugin's."""

from speechgrid_coordinator.systems.gmm_hmm import PhoneHmm, WordHmm
from speechgrid_coordinator.systems.recogniser import Recogniser
from speechgrid_coordinator.systems.templates import Templates

RECOGNISERS: dict[str, type[Recogniser]] = {"word-hmm": WordHmm, "phone-hmm": PhoneHmm, "dtw": Templates}
