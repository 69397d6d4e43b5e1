"""A corpus, or the part of it that one role in an experiment takes."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field, model_validator

from speechgrid_coordinator.corpora.selection import comparable
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.settings import CorpusName, Settings, Several
from speechgrid_shared.errors import InputError


class CorpusPart(Settings):
    """A corpus's name stands for all of it."""

    corpus: CorpusName
    """A name from `corpora`."""
    include: dict[str, Several[str]] = Field({})
    """Use only the recordings that have one of these values in every field named."""
    exclude: dict[str, Several[str]] = Field({})
    """Leave out the recordings that have one of these values in any field named."""

    shorthand = str

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"corpus": value} if isinstance(value, str) else value

    @property
    def name(self) -> str:
        """The corpus's, and what tells this part from its others."""
        filters = [
            f"{field} {verb} {' or '.join(values)}"
            for verb, chosen in (("is", self.include), ("is not", self.exclude))
            for field, values in chosen.items()
        ]
        return f"{self.corpus} where {' and '.join(filters)}" if filters else self.corpus

    def settings(self, declared: Mapping[str, CorpusSettings]) -> CorpusSettings:
        """The corpus's own filters apply too."""
        whole = declared[self.corpus]
        include, exclude = dict(whole.include), dict(whole.exclude)
        for field, values in self.include.items():
            key = _spelling(field, include)
            allowed = {comparable(field, value) for value in include.get(key, values)}
            if outside := [value for value in values if comparable(field, value) not in allowed]:
                raise InputError(f"the corpus '{self.corpus}' includes no {field} '{outside[0]}'")
            include[key] = values
        for field, values in self.exclude.items():
            key = _spelling(field, exclude)
            exclude[key] = [*exclude.get(key, ()), *values]
        return whole.model_copy(update={"include": include, "exclude": exclude})


def _spelling(field: str, filters: Mapping[str, object]) -> str:
    return next((key for key in filters if key.lower() == field.lower()), field)
