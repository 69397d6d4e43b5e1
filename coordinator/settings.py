"""The building blocks of every block of settings in an experiment file."""

import re
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

T = TypeVar("T")

SECONDS_PER_UNIT = {"ms": 0.001, "s": 1.0, "min": 60.0, "h": 3600.0}
DURATION = re.compile(rf"(\d+(?:[.,]\d+)?)\s*({'|'.join(SECONDS_PER_UNIT)})", re.IGNORECASE)


class Settings(BaseModel):
    """Scalars arrive as the text that the user typed, and each field's type says what it means."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _distinct(values: list[Any]) -> list[Any]:
    return [value for index, value in enumerate(values) if value not in values[:index]]


def _seconds(value: Any) -> Any:
    match = DURATION.fullmatch(str(value).strip())
    return float(match[1].replace(",", ".")) * SECONDS_PER_UNIT[match[2].lower()] if match else value


def _existing(path: Path, info: ValidationInfo) -> Path:
    path = ((info.context or {}).get("folder", Path()) / path.expanduser()).resolve()
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    return path


# One value or a list of them.
Several = Annotated[list[T], BeforeValidator(_listed), AfterValidator(_distinct), Field(min_length=1)]
# Seconds, from a number or from text such as 25ms or 20min.
Duration = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(_seconds)]
# Relative to the experiment file.
ExistingPath = Annotated[Path, AfterValidator(_existing)]
Share = Annotated[float, Field(gt=0, lt=1)]
Seed = Annotated[int, Field(ge=0)]
