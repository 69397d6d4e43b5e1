"""The building blocks of every block of settings in an experiment file."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, TypeVar, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    ValidationInfo,
    model_validator,
)

from speechgrid_shared.errors import none_of, suggestion

T = TypeVar("T")

SECONDS_PER_UNIT = {"ms": 0.001, "s": 1.0, "min": 60.0, "h": 3600.0}
DURATION = re.compile(rf"(\d+(?:[.,]\d+)?)\s*({'|'.join(SECONDS_PER_UNIT)})", re.IGNORECASE)
PERCENTAGE = re.compile(r"(\d+(?:[.,]\d{1,2})?)\s*%")
DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+")
THOUSANDS_COMMA = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def caseless(name: str) -> str:
    """What a disk that is blind to letter case and to Unicode's forms sees of a name."""
    return unicodedata.normalize("NFC", name).casefold()


def loosely(name: str) -> str:
    """A key or a choice, whatever its letter case and whichever of `_`, `-` and a space joins its words."""
    return re.sub(r"[\s_-]+", "_", caseless(name))


@dataclass(frozen=True)
class UnknownKey:
    """Takes the place of an unknown key's value, so that pydantic's error carries the valid keys."""

    valid: list[str]


class Settings(BaseModel):
    """Scalars arrive as the text that the user typed, and each field's type says what it means."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True, allow_inf_nan=False
    )
    # For the JSON Schema: the type of what a subclass takes in place of a block.
    shorthand: ClassVar[Any] = None

    @model_validator(mode="before")
    @classmethod
    def _as_meant(cls, block: Any) -> Any:
        if not isinstance(block, dict):
            return block
        fields, meant = _fields(cls), {}
        for key, value in block.items():
            field = fields.get(loosely(key))
            if field is None:
                meant[key] = UnknownKey(list(cls.model_fields))
            elif field.name in meant:
                raise ValueError(f"'{field.name}' is given twice")
            elif not field.is_unset(value):
                meant[field.name] = field.read(value)
        return meant


class _Field:
    """How one field's type reads text."""

    def __init__(self, name: str, annotation: Any):
        types = list(_types_within(annotation))
        literals = [choice for kind in types if get_origin(kind) is Literal for choice in get_args(kind)]
        self.name = name
        self.choices = {loosely(choice): choice for choice in literals if isinstance(choice, str)}
        self.takes_fractions = float in types
        self.takes_words = str in types and any(get_origin(kind) is list for kind in types)

    def is_unset(self, value: Any) -> bool:
        if isinstance(value, str) and not self.takes_words:
            return value.lower() in ("", "~", "null")
        return value is None

    def read(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.read(item) for item in value]
        if not isinstance(value, str):
            return value
        return _with_point(value) if self.takes_fractions else self.choices.get(loosely(value), value)


@cache
def _fields(model: type[Settings]) -> dict[str, _Field]:
    return {name: _Field(name, field.annotation) for name, field in model.model_fields.items()}


def _types_within(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in get_args(annotation):
        yield from _types_within(argument)


def _with_point(number: str) -> str:
    """0,25 becomes 0.25. 1,250 is left to be refused, because it may mean either of two numbers."""
    unambiguous = DECIMAL_COMMA.fullmatch(number) and not THOUSANDS_COMMA.fullmatch(number)
    return number.replace(",", ".") if unambiguous else number


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _distinct(values: list[Any]) -> list[Any]:
    return list({repr(value): value for value in values}.values())


def _seconds(value: Any) -> Any:
    match = DURATION.fullmatch(str(value).strip())
    if not match:
        return value
    if THOUSANDS_COMMA.fullmatch(match[1]):
        raise ValueError(f"the comma in '{value}' may mean two things; write a point or leave it out")
    return float(_with_point(match[1])) * SECONDS_PER_UNIT[match[2].lower()]


def _fraction(value: Any) -> Any:
    match = PERCENTAGE.fullmatch(str(value))
    return float(_with_point(match[1])) / 100 if match else value


def _existing(path: Path, info: ValidationInfo) -> Path:
    context = info.context or {}
    try:
        path = (context.get("folder", Path()) / path.expanduser()).resolve()
        if context.get("unused") or path.exists():
            return path
        missing = next(step for step in (path, *path.parents) if step.parent.exists())
        beside = [entry.name for entry in missing.parent.glob("*")]
    except (OSError, RuntimeError) as error:
        raise ValueError(f"{path} cannot be opened: {getattr(error, 'strerror', error)}") from None
    raise ValueError(f"{path} does not exist{suggestion(missing.name, beside)}")


def _declared_corpus(name: str, info: ValidationInfo) -> str:
    """Its spelling under `corpora`. The context's `used` learns which corpora have to be loaded."""
    if not info.context or not info.context.get("corpora"):
        return name
    for spelling in info.context["corpora"]:
        if caseless(spelling) == caseless(name):
            info.context["used"].add(spelling)
            return spelling
    raise ValueError(none_of(name, info.context["corpora"], "corpus"))


@dataclass(frozen=True)
class _AlsoText:
    """Tells the JSON Schema that a number may be written as text of this pattern."""

    pattern: str

    def __get_pydantic_json_schema__(self, core: Any, describe: GetJsonSchemaHandler) -> dict[str, Any]:
        return describe(core) | {"type": ["number", "string"], "pattern": f"^{self.pattern}$"}


class _AlsoOne:
    """Tells the JSON Schema that one item may stand for a list."""

    def __get_pydantic_json_schema__(self, core: Any, describe: GetJsonSchemaHandler) -> dict[str, Any]:
        return _one_or_several(describe(core)["items"])


class SweptBlock:
    """Tells the JSON Schema that one block whose settings are lists may stand for several blocks."""

    def __get_pydantic_json_schema__(self, core: Any, describe: GetJsonSchemaHandler) -> dict[str, Any]:
        one, several = describe(core)["anyOf"]
        block = describe.resolve_ref_schema(one)["anyOf"][0]
        swept = {key: _one_or_several(setting) for key, setting in block["properties"].items()}
        return {"anyOf": [one, several, block | {"properties": swept}]}


def _one_or_several(item: dict[str, Any]) -> dict[str, Any]:
    return {"anyOf": [item, {"type": "array", "items": item, "minItems": 1}]}


# One value or a list of them.
Several = Annotated[
    list[T], Field(min_length=1), BeforeValidator(_listed), AfterValidator(_distinct), _AlsoOne()
]
# Seconds, from a number or from text such as 25ms or 20min.
Duration = Annotated[float, Field(gt=0), BeforeValidator(_seconds), _AlsoText(DURATION.pattern)]
# Relative to the experiment file.
ExistingPath = Annotated[Path, AfterValidator(_existing)]
CorpusName = Annotated[str, AfterValidator(_declared_corpus)]
# A fraction, or text such as 20%.
Share = Annotated[float, Field(gt=0, lt=1), BeforeValidator(_fraction), _AlsoText(PERCENTAGE.pattern)]
Seed = Annotated[int, Field(ge=0)]
