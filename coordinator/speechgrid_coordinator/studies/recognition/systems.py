"""The recognisers that an experiment compares: one for each combination of the settings that apply to it."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from speechgrid_coordinator.studies.features import Features
from speechgrid_coordinator.studies.recognition.settings import Recognition
from speechgrid_shared.errors import SettingError, either
from speechgrid_shared.plugins import BUILT_IN


class System(NamedTuple):
    recogniser: str
    features: Features
    settings: dict[str, Any]
    swept: str  # what tells it from the recogniser's other systems

    @property
    def label(self) -> str:
        return f"{self.recogniser} {self.swept}".strip()

    def speaker_note(self, adapts: bool) -> str:
        """Which of a test speaker's audio the system uses, beyond the word that it is recognising."""
        unlabelled = {"speaker": ["their mean and variance"]}.get(self.features.normalise, [])
        if self.settings.get("fmllr") is True:
            unlabelled.append("an fMLLR transform")
        if self.settings.get("self_training") is True:
            unlabelled.append("MAP adaptation to its own guesses")
        uses = [f"their test words, without labels, for {', '.join(unlabelled)}"] if unlabelled else []
        if adapts:
            uses.append("their adaptation words, with labels")
        return f"Of each test speaker's other audio, {self.label} uses {', and '.join(uses) or 'none'}."


def systems(settings: Recognition) -> Iterator[System]:
    _check_all_apply(settings)
    for recogniser in settings.recogniser:
        choices = settings.choices(recogniser)
        for features, values in product(settings.features, product(*choices.values())):
            chosen = dict(zip(choices, values, strict=True))
            swept = [f"{key}={str(value).lower()}" for key, value in chosen.items() if len(choices[key]) > 1]
            front_end = [features.name(settings.features)] if len(settings.features) > 1 else []
            yield System(recogniser, features, chosen, " ".join([*front_end, *swept]))


def _check_all_apply(settings: Recognition) -> None:
    """A sweep of a setting that no chosen recogniser has would look as if it had been run."""
    built_in = BUILT_IN["recognisers"]
    owned = {key for name in built_in for key in settings.choices(name)} | {"options"}
    used = {
        key
        for name in settings.recogniser
        for key in (settings.choices(name) if name in built_in else ["options"])
    }
    if idle := sorted(settings.model_fields_set & owned - used):
        raise SettingError(f"'{idle[0]}' does not apply to {either(settings.recogniser)}", idle[0])
