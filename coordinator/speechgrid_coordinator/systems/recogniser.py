"""What a study needs to know of a system that learns from frames."""

from typing import Any, ClassVar

from speechgrid_coordinator.settings import Settings
from speechgrid_coordinator.systems.features import Features
from speechgrid_shared.cuts import Unit
from speechgrid_shared.jobs import Input
from speechgrid_shared.kinds.training import SystemSpec

CMVN = {
    "speaker": "to take out the speaker's mean and variance",
    "recording": "to take out each recording's mean and variance",
}


class Recogniser(Settings):
    """A subclass's fields are its settings. The workers' class of the same name does the work."""

    recogniser: str
    """The system's name."""

    learns_from: ClassVar[Unit] = "words"
    uses_lexicon: ClassVar[bool] = False  # and so can recognise words that it has never heard

    def spec(self, features: Features, lexicon: Input | None) -> SystemSpec:
        own_lexicon = lexicon if self.uses_lexicon else None
        return SystemSpec(
            self.recogniser, self.worker_settings(), features.normalise, own_lexicon, self.files()
        )

    def worker_settings(self) -> dict[str, Any]:
        return self.model_dump(exclude={"recogniser"})

    def files(self) -> dict[str, str]:
        """The digest of each file that the settings name."""
        return {}

    def passes(self) -> int:
        return 1

    def training_cost(self, seconds: float) -> float:
        """Rough seconds on one core, for this much speech."""
        return seconds / 1000

    def ranking_cost(self, seconds: float, words: int) -> float:
        return seconds * 0.003

    def unlabelled_uses(self, features: Features) -> list[str]:
        """What it uses a test speaker's other words for, without their labels."""
        return [CMVN[features.normalise]] if features.normalise in CMVN else []

    def adaptation_note(self, name: str, features: Features, *, labelled: bool) -> str:
        uses = self.unlabelled_uses(features)
        sentences = [
            f"{name} uses a test speaker's other test words, without their labels, {' and '.join(uses)}."
            if uses
            else f"{name} recognises each test word without the speaker's other test words."
        ]
        if uses:
            sentences.append("It holds back for a speaker with few words, or few different ones.")
        if labelled:
            sentences.append("It also adapts to the speaker's adaptation words, with their labels.")
        return " ".join(sentences)
