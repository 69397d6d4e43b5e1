"""The `features:` block, which every study has."""

from itertools import product
from math import prod
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from speechgrid_coordinator.settings import Duration, Settings, Several, SweptBlock
from speechgrid_coordinator.systems.weights import NameOrFolder
from speechgrid_shared import plugins
from speechgrid_shared.errors import none_of

MAX_FRONT_ENDS = 256
EMBEDDING = "embedding"
OF_CEPSTRA, OF_EMBEDDINGS = (
    {"window", "step", "taper", "coefficients", "sample_rate"},
    {"model", "layer", "dimensions"},
)


def plugin_name(group: plugins.Group, *others: str) -> AfterValidator:
    def check(name: str) -> str:
        names = [*plugins.names(group), *others]
        for spelling in (name, name.lower()):
            if spelling in names:
                return spelling
        raise ValueError(none_of(name, names, group.removesuffix("s")))

    return AfterValidator(check)


class Features(Settings):
    """The front end, with the defaults that suit recognition."""

    kind: Annotated[str, plugin_name("features", EMBEDDING)] = "mfcc"
    """mfcc, wavelet, embedding, or a plugin's name."""
    window: Duration = Field(0.025, ge=0.002, le=0.5)
    """Length of a frame, such as 25ms."""
    step: Duration = Field(0.01, ge=0.002, le=0.5)
    """Time from one frame to the next."""
    taper: Literal["rectangular", "hamming"] = "hamming"
    """Shape of the window."""
    coefficients: int = Field(13, ge=1, le=24)
    """Cepstra in a frame, before deltas."""
    deltas: int = Field(2, ge=0, le=2)
    """0 for none, 1 for deltas, 2 for deltas and their deltas. Embeddings have none by default."""
    normalise: Literal["none", "recording", "speaker"] = "speaker"
    """Whose mean and variance are taken out."""
    sample_rate: int | None = Field(None, ge=4000, le=48000)
    """Audio is resampled to this. By default the rate of most of the corpus, up to 16000."""
    model: NameOrFolder | None = None
    """embedding: a pretrained model's name on the Hugging Face Hub, or its folder."""
    layer: int | None = Field(None, ge=0)
    """embedding: the layer whose output the frames are. 0 is the input of the first."""
    dimensions: int = Field(64, ge=1, le=256)
    """embedding: the frames are projected onto this many principal components of the training speech."""

    shorthand = str

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"kind": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _suits_its_kind(self) -> "Features":
        embeds = self.kind == EMBEDDING
        changed = self.model_dump(exclude_defaults=True).keys()
        if idle := sorted(changed & (OF_CEPSTRA if embeds else OF_EMBEDDINGS)):
            raise ValueError(f"'{idle[0]}' does not apply to features of kind {self.kind}")
        if embeds and (self.model is None or self.layer is None):
            raise ValueError("features of kind embedding need a 'model' and a 'layer'")
        # A layer's frames already know their neighbours.
        return (
            self.model_copy(update={"deltas": 0})
            if embeds and "deltas" not in self.model_fields_set
            else self
        )

    def _alike(self, other: "Features") -> bool:
        return (self.kind == EMBEDDING) == (other.kind == EMBEDDING)

    def name(self, among: "list[Features]") -> str:
        """The kind, and whatever else tells this front end from the others."""
        varied = [
            key
            for key, value in self
            if key != "kind" and any(getattr(other, key) != value for other in among if other._alike(self))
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
