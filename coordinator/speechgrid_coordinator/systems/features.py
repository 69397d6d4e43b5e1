"""The `features:` block, which every study has."""

from itertools import product
from math import prod
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from speechgrid_coordinator.settings import Duration, Settings, Several, SweptBlock
from speechgrid_shared import plugins
from speechgrid_shared.errors import none_of

MAX_FRONT_ENDS = 256


def plugin_name(group: plugins.Group) -> AfterValidator:
    def check(name: str) -> str:
        for spelling in (name, name.lower()):
            if spelling in plugins.names(group):
                return spelling
        raise ValueError(none_of(name, plugins.names(group), group.removesuffix("s")))

    return AfterValidator(check)


class Features(Settings):
    """The front end, with the defaults that suit recognition."""

    kind: Annotated[str, plugin_name("features")] = "mfcc"
    """mfcc, wavelet, or a plugin's name."""
    window: Duration = Field(0.025, ge=0.002, le=0.5)
    """Length of a frame, such as 25ms."""
    step: Duration = Field(0.01, ge=0.002, le=0.5)
    """Time from one frame to the next."""
    taper: Literal["rectangular", "hamming"] = "hamming"
    """Shape of the window."""
    coefficients: int = Field(13, ge=1, le=24)
    """Cepstra in a frame, before deltas."""
    deltas: int = Field(2, ge=0, le=2)
    """0 for none, 1 for deltas, 2 for deltas and their deltas."""
    normalise: Literal["none", "recording", "speaker"] = "speaker"
    """Whose mean and variance are taken out."""
    sample_rate: int | None = Field(None, ge=4000, le=48000)
    """Audio is resampled to this. By default the rate of most of the corpus, up to 16000."""

    shorthand = str

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"kind": value} if isinstance(value, str) else value

    def name(self, among: "list[Features]") -> str:
        """The kind, and whatever else tells this front end from the others."""
        varied = [
            key
            for key, value in self
            if key != "kind" and any(getattr(other, key) != value for other in among)
        ]
        return " ".join([self.kind, *(f"{key}={getattr(self, key)}" for key in varied)])


class PlainFeatures(Features):
    """The front end, with the defaults of python_speech_features."""

    taper: Literal["rectangular", "hamming"] = "rectangular"
    """Shape of the window."""
    deltas: int = Field(0, ge=0, le=2)
    """0 for none, 1 for deltas, 2 for deltas and their deltas."""
    normalise: Literal["none", "recording", "speaker"] = "none"
    """Whose mean and variance are taken out."""


def _combinations(block: Any) -> Any:
    if not isinstance(block, dict):
        return block
    choices = [value if isinstance(value, list) else [value] for value in block.values()]
    if not 0 < (count := prod(map(len, choices))) <= MAX_FRONT_ENDS:
        raise ValueError(f"these lists make {count:,} front ends; there may be 1 to {MAX_FRONT_ENDS}")
    return [dict(zip(block, chosen, strict=True)) for chosen in product(*choices)]


# One front end, a list of them, or one block whose settings are lists.
SweptFeatures = Annotated[Several[Features], BeforeValidator(_combinations), SweptBlock()]
