"""Settings of `kind: transcription`."""

from collections.abc import Mapping
from functools import reduce
from operator import or_
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import (
    Field,
    TypeAdapter,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.settings import ExistingPath, loosely
from speechgrid_coordinator.studies.base import CurveSettings
from speechgrid_coordinator.studies.corpus_part import CorpusPart
from speechgrid_coordinator.systems.table import TRANSCRIBERS
from speechgrid_coordinator.systems.transcriber import Transcriber
from speechgrid_shared.errors import either
from speechgrid_shared.scoring.normaliser import NormaliserName


def _by_its_key(block: Any, _: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Transcriber:
    given = {loosely(str(key)): value for key, value in block.items()} if isinstance(block, dict) else {}
    for (key, value), kind in TRANSCRIBERS.items():
        if key in given and (value is None or loosely(str(given[key])) == loosely(value)):
            return kind.model_validate(block, context=info.context)
    keys = dict.fromkeys(f"'{key}'" for key, _ in TRANSCRIBERS)
    raise ValueError(f"a system needs {either(list(keys))}")


def _file_or_pairs(value: Any, _: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
    meant: Any = dict[str, str] if isinstance(value, dict) else ExistingPath
    return TypeAdapter(meant).validate_python(value, context=info.context)


if TYPE_CHECKING:
    SystemBlock = Transcriber
else:
    SystemBlock = Annotated[reduce(or_, TRANSCRIBERS.values()), WrapValidator(_by_its_key)]


class Transcription(CurveSettings):
    """Word error rates on running speech, of pretrained models, outside outputs and systems trained here."""

    kind: Literal["transcription"]
    test: CorpusPart
    """The speech to transcribe."""
    train: CorpusPart | None = None
    """The speech that systems learn from. Audio that is also in `dev` or `test` is left out."""
    dev: CorpusPart | None = None
    """The speech on which systems choose their settings. By default held-out training speakers."""
    systems: dict[str, SystemBlock] = Field(min_length=1)
    """Each system's name and settings."""
    units: Literal["words", "phones"] = "words"
    """`phones` gives phone error rates, against the corpus's phone timings or else its words' phones."""
    normalise: NormaliserName = "basic"
    """How the reference and every hypothesis are rewritten before they are compared."""
    replace: Annotated[dict[str, str] | Path, WrapValidator(_file_or_pairs)] = Field({})
    """Phrases and what to write for each before normalising, or a file of such pairs."""
    case_sensitive: bool = False
    """Count a difference of letter case as an error."""

    @model_validator(mode="after")
    def _has_what_systems_need(self) -> "Transcription":
        learners = [name for name, system in self.systems.items() if system.trains]
        if learners and not self.train:
            raise ValueError(f"the system '{learners[0]}' needs a 'train' corpus")
        if not learners and (self.train or self.dev or self.train_size):
            raise ValueError("no system here is trained, so 'train', 'dev' and 'train_size' would go unused")
        if self.units == "phones" and self.normalise != "none" and "normalise" in self.model_fields_set:
            raise ValueError("phones are not normalised; use 'replace' to fold them")
        return self

    def corpora(self, declared: Mapping[str, CorpusSettings]) -> dict[str, CorpusSettings]:
        return {part.name: part.settings(declared) for part in (self.test, self.train, self.dev) if part}

    def tested_corpus(self) -> str:
        return self.test.name

    def combinations(self) -> int:
        return len(self.systems)
