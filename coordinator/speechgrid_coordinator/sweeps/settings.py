"""The `conditions`, `train_size` and `by` settings."""

from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from speechgrid_coordinator.settings import DURATION, Duration, ExistingPath, Seed, Settings, Several
from speechgrid_shared.effects import CodecName

NoiseName = Literal["white", "pink", "babble"]
LONGEST_DECAY = 10.0  # seconds
MP3_BITRATES = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)


def _name_or_path(value: Any, _: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
    if str(value).lower() in get_args(NoiseName):
        return str(value).lower()
    return TypeAdapter(ExistingPath).validate_python(value, context=info.context)


def _decay_or_path(value: Any, _: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
    text = str(value).strip()
    timed = DURATION.fullmatch(text) or DURATION.fullmatch(f"{text}s")
    meant: Any = Annotated[Duration, Field(ge=0.05, le=LONGEST_DECAY)] if timed else ExistingPath
    return TypeAdapter(meant).validate_python(timed[0] if timed else value, context=info.context)


def _without_decibels(value: Any) -> Any:
    return value.lower().removesuffix("db").replace("−", "-").strip() if isinstance(value, str) else value


class Condition(Settings):
    """What is done to the test speech. In one block the order is speed, room, noise, codec."""

    speed: float | None = Field(None, ge=0.5, le=2)
    """Play the speech this much faster, with its pitch."""
    reverb: Annotated[float | Path, WrapValidator(_decay_or_path)] | None = None
    """A simulated room's decay time (RT60), such as 0.5s, or a folder of impulse responses."""
    noise: Annotated[NoiseName | Path, WrapValidator(_name_or_path)] | None = None
    """white, pink, babble, or a file or folder of noise."""
    snr: Several[Annotated[float, Field(ge=-40, le=80), BeforeValidator(_without_decibels)]] | None = None
    """The signal-to-noise ratio in dB, measured on the speech. Each one of a list gets its own rows."""
    codec: CodecName | None = None
    """`telephone` is the band from 300 to 3400 Hz with G.711, and `gsm` the same band with GSM 06.10."""
    bitrate: int | None = Field(None, ge=6, le=320)
    """Of `opus` or `mp3`, in kbit/s. By default 16 and 32."""
    train: bool = False
    """Train under this condition too, with other noise clips and rooms. By default training is clean."""

    @model_validator(mode="after")
    def _consistent(self) -> "Condition":
        if (self.noise is None) != (self.snr is None):
            raise ValueError("'noise' and 'snr' go together")
        if self.bitrate and self.codec not in ("opus", "mp3"):
            raise ValueError("only opus and mp3 take a 'bitrate'")
        if self.codec == "mp3" and self.bitrate not in (None, *MP3_BITRATES):
            raise ValueError(f"MP3 has the bitrates {', '.join(map(str, MP3_BITRATES))}")
        if self.codec == "opus" and (self.bitrate or 0) > 256:
            raise ValueError("Opus has at most 256 kbit/s for one channel")
        return self


def _as_chain(value: Any) -> Any:
    if isinstance(value, list | tuple) and value:
        return list(value)
    return [{} if not value or value in ("~", "null") else value]


def _one_sweep(chain: list[Condition]) -> list[Condition]:
    if sum(len(step.snr or ()) > 1 for step in chain) > 1:
        raise ValueError("only one step of a chain may have a list of ratios")
    return chain


# One block, or a list of them that are applied in turn.
Chain = Annotated[
    list[Condition],
    BeforeValidator(_as_chain, json_schema_input_type=Condition | list[Condition]),
    AfterValidator(_one_sweep),
]


class TrainSize(Settings):
    """A learning curve. A draw's smaller training sets lie within its larger ones."""

    speakers: Several[Annotated[int, Field(ge=1)]] | None = None
    """The numbers of training speakers to try."""
    minutes: Several[Annotated[float, Field(gt=0)]] | None = None
    """In place of `speakers`: the minutes of training speech to try, in whole recordings."""
    draws: int = Field(1, ge=1, le=100)
    """Repeated draws, which the intervals then cover too."""
    seed: Seed = 0
    """Seeds the draws."""

    @model_validator(mode="after")
    def _one_unit(self) -> "TrainSize":
        if (self.speakers is None) == (self.minutes is None):
            raise ValueError("train_size needs either 'speakers' or 'minutes'")
        return self

    @property
    def sizes(self) -> list[float]:
        return sorted(self.speakers or self.minutes or ())


def _as_fields(value: Any) -> Any:
    """`sex`, `[sex, {age: [6, 12]}]` and `{sex:, age: [6, 12]}` are all mappings to edges."""
    fields: dict[str, Any] = {}
    for item in value if isinstance(value, list | tuple) else [value]:
        fields |= item if isinstance(item, dict) else {str(item): None}
    named = {
        name.lower(): edges if edges not in ("", "~", "null") else None for name, edges in fields.items()
    }
    return {"sex" if name == "gender" else name: edges for name, edges in named.items()}


Edges = Annotated[Several[float], AfterValidator(sorted)] | None
Groups = Annotated[
    dict[str, Edges], BeforeValidator(_as_fields, json_schema_input_type=Several[str | dict[str, Edges]])
]
