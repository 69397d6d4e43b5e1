"""A system that an installed package adds, which takes audio and gives words."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field, ValidationInfo, field_validator

from speechgrid_coordinator.grid.plans import Plan
from speechgrid_coordinator.systems.features import plugin_name
from speechgrid_coordinator.systems.plugin import named_files
from speechgrid_coordinator.systems.transcriber import Bench, Transcribed, Transcriber, listening
from speechgrid_shared import plugins
from speechgrid_shared.jobs import Needs
from speechgrid_shared.kinds.training import SystemSpec

REAL_TIME_FACTOR = 0.2


class AudioPlugin(Transcriber):
    """A plugin that takes audio and gives words."""

    recogniser: Annotated[str, plugin_name("recognisers")]
    """The plugin's name."""
    options: dict[str, Any] = Field({}, validate_default=True)
    """Its own settings."""

    @field_validator("recogniser")
    @classmethod
    def _takes_audio(cls, name: str) -> str:
        if plugins.is_built_in("recognisers", name) or not hasattr(
            plugins.load("recognisers", name), "transcribe"
        ):
            raise ValueError(f"{name} ranks isolated words; use it in an experiment of kind recognition")
        return name

    @field_validator("options")
    @classmethod
    def _typed(cls, options: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        if "recogniser" not in info.data:
            return options
        typed = plugins.load("recognisers", info.data["recogniser"]).Settings
        if typed is None and options:
            raise ValueError(f"{info.data['recogniser']} takes no options")
        return typed.model_validate(options, context=info.context).model_dump(mode="json") if typed else {}

    def transcribe(self, name: str, bench: Bench) -> Plan[Transcribed]:
        yield from ()
        system = SystemSpec(self.recogniser, self.options, files=named_files(_texts_in(self.options)))
        needs = Needs(packages=plugins.packages("recognisers", self.recogniser))
        return listening(name, bench, system, None, needs, REAL_TIME_FACTOR)


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)
