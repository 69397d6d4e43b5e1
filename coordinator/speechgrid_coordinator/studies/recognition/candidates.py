"""The systems that an experiment compares: one for each combination of the settings that apply to it."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from speechgrid_coordinator.studies.recognition.settings import Recognition
from speechgrid_coordinator.systems.features import Features
from speechgrid_coordinator.systems.plugin import PluginRecogniser
from speechgrid_coordinator.systems.recogniser import Recogniser
from speechgrid_coordinator.systems.table import RECOGNISERS
from speechgrid_shared.errors import SettingError, either


class Candidate(NamedTuple):
    recogniser: Recogniser
    features: Features
    swept: str  # what tells it from the other candidates of its name

    @property
    def name(self) -> str:
        return self.recogniser.recogniser

    @property
    def label(self) -> str:
        return f"{self.name} {self.swept}".strip()


def candidates(settings: Recognition) -> Iterator[Candidate]:
    _check_all_apply(settings)
    for name in settings.recogniser:
        choices = settings.choices(name)
        for features, values in product(settings.features, product(*choices.values())):
            chosen = dict(zip(choices, values, strict=True))
            swept = [f"{key}={str(value).lower()}" for key, value in chosen.items() if len(choices[key]) > 1]
            front_end = [features.name(settings.features)] if len(settings.features) > 1 else []
            recogniser = (
                RECOGNISERS[name].model_construct(**chosen)
                if name in RECOGNISERS
                else PluginRecogniser.model_construct(recogniser=name, options=chosen)
            )
            yield Candidate(recogniser, features, " ".join([*front_end, *swept]))


def _check_all_apply(settings: Recognition) -> None:
    """A sweep of a setting that no chosen recogniser has would look as if it had been run."""
    owned = {key for kind in RECOGNISERS.values() for key in kind.model_fields} | {"options"}
    used = {
        key for name in settings.recogniser for key in RECOGNISERS.get(name, PluginRecogniser).model_fields
    }
    if idle := sorted(settings.model_fields_set & owned - used):
        raise SettingError(f"'{idle[0]}' does not apply to {either(settings.recogniser)}", idle[0])
