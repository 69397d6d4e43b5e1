"""The GMM-HMM recognisers: of whole words, and of phones."""

from collections.abc import Callable
from typing import Any

from pydantic import Field

from speechgrid_coordinator.systems.features import Features
from speechgrid_coordinator.systems.recogniser import Recogniser
from speechgrid_shared.training import PHONE_MIXTURES, WORD_MIXTURES, phone_hmm_passes, word_hmm_passes

SECONDS_PER_HOUR_AND_PASS = 1.2


class GmmHmm(Recogniser):
    silence: bool = True
    """Allow silence around a word."""
    fmllr: bool = True
    """Fit a feature transform to each test speaker, without labels."""
    self_training: bool = True
    """Then adapt the model to its own surest guesses of that speaker's words."""

    def unlabelled_uses(self, features: Features) -> list[str]:
        uses = super().unlabelled_uses(features)
        if self.fmllr:
            uses.append("to fit an fMLLR transform")
        if self.self_training:
            uses.append("to adapt its model to its own guesses by MAP")
        return uses


class WordHmm(GmmHmm):
    recogniser: str = "word-hmm"
    states: int | None = Field(default=None, ge=1, le=100)
    """States per word. By default from each word's usual length."""
    mixtures: int = Field(default=WORD_MIXTURES, ge=1, le=256)
    """The most Gaussians per state."""

    def passes(self) -> int:
        return word_hmm_passes(self.worker_settings())


class PhoneHmm(GmmHmm):
    recogniser: str = "phone-hmm"
    mixtures: int = Field(default=PHONE_MIXTURES, ge=1, le=256)
    """The most Gaussians per state."""
    context: bool = True
    """Model each phone by its neighbours."""

    learns_from = "sentences"
    uses_lexicon = True

    def passes(self) -> int:
        return phone_hmm_passes(self.worker_settings())

    def training_cost(self, seconds: float) -> float:
        return seconds / 3600 * SECONDS_PER_HOUR_AND_PASS * self.passes()


class GuidedPhoneHmm(PhoneHmm):
    """It starts from another model's alignment of its speech."""

    guided: bool = True


class RunningSpeechHmm(Recogniser):
    """The aligner, or a continuous recogniser's acoustic model. A plan makes it, and no file names it."""

    options: dict[str, Any]
    schedule: Callable[[dict[str, Any]], int]  # counts the passes that these options take
    seconds_per_hour: float

    learns_from = "sentences"
    uses_lexicon = True

    def worker_settings(self) -> dict[str, Any]:
        return self.options

    def passes(self) -> int:
        return self.schedule(self.options)

    def training_cost(self, seconds: float) -> float:
        return seconds / 3600 * self.seconds_per_hour
