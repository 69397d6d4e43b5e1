"""Choosing utterances by their fields."""

from collections.abc import Iterable, Mapping
from typing import Protocol

from speechgrid_coordinator.corpora.speakers import standard_sex
from speechgrid_coordinator.corpora.tree import fold
from speechgrid_shared.text import normalise_word

ALWAYS = ("speaker", "recording", "word")


class Described(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def speaker(self) -> str: ...
    @property
    def words(self) -> tuple[str, ...] | None: ...
    @property
    def fields(self) -> Mapping[str, str]: ...


def field_value(utterance: Described, field: str) -> str | None:
    match field.lower():
        case "speaker":
            return utterance.speaker
        case "recording":
            return utterance.id
        case "word":
            return " ".join(utterance.words or ())
        case "gender":
            return utterance.fields.get("sex")
        case other:
            return utterance.fields.get(other)


def field_names(utterances: Iterable[Described]) -> list[str]:
    return [*ALWAYS, *sorted({name for utterance in utterances for name in utterance.fields})]


def comparable(field: str, value: str) -> str:
    """A value without the differences that do not count: letter case, and the zeros before a number."""
    if field.lower() == "word":
        return normalise_word(value)
    if field.lower() in ("sex", "gender"):
        return standard_sex(value)
    value = fold(value.strip())
    return value.lstrip("0") or "0" if value.isdecimal() else value


class Selection:
    """Each field's accepted values, prepared once for testing many utterances."""

    def __init__(self, wanted: Mapping[str, Iterable[str]]):
        self._wanted = {
            field: {comparable(field, each) for each in values} for field, values in wanted.items()
        }

    def accepts(self, utterance: Described) -> bool:
        return all(
            (value := field_value(utterance, field)) is not None and comparable(field, value) in values
            for field, values in self._wanted.items()
        )
