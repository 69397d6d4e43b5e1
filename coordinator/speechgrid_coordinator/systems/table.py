"""Every kind of system. Studies find them here, and know none by name."""

from speechgrid_coordinator.systems.audio_plugin import AudioPlugin
from speechgrid_coordinator.systems.continuous import ContinuousPhoneHmm
from speechgrid_coordinator.systems.gmm_hmm import PhoneHmm, WordHmm
from speechgrid_coordinator.systems.outside import OutsideOutput
from speechgrid_coordinator.systems.pretrained import PretrainedModel
from speechgrid_coordinator.systems.recogniser import Recogniser
from speechgrid_coordinator.systems.templates import Templates
from speechgrid_coordinator.systems.transcriber import Transcriber

# For isolated words, by name. Any other name is a plugin's.
RECOGNISERS: dict[str, type[Recogniser]] = {"word-hmm": WordHmm, "phone-hmm": PhoneHmm, "dtw": Templates}

# For running speech, by the key that a system's block has, and its value if that matters. The first fits.
TRANSCRIBERS: dict[tuple[str, str | None], type[Transcriber]] = {
    ("hypotheses", None): OutsideOutput,
    ("model", None): PretrainedModel,
    ("recogniser", "phone-hmm"): ContinuousPhoneHmm,
    ("recogniser", None): AudioPlugin,
}
