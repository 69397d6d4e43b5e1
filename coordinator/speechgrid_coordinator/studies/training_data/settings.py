"""Settings of `kind: training-data`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationInfo, ValidatorFunctionWrapHandler, WrapValidator

from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.settings import (
    DURATION,
    CorpusName,
    Duration,
    ExistingPath,
    Seed,
    Settings,
    Several,
    Share,
)
from speechgrid_coordinator.studies.base import StudySettings
from speechgrid_coordinator.systems.features import Features, SweptFeatures

Pruning = Literal["none", "(R-P)*U", "R-P", "U*R/P", "R/P", "random", "negative", "prototypes"]
DEFAULT_SHARES = [0.3, 0.6, 0.9, 0.97, 0.99]


def _duration_or_file(value: Any, _: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
    meant: Any = Duration if DURATION.fullmatch(str(value).strip()) else ExistingPath
    return TypeAdapter(meant).validate_python(value, context=info.context)


def _count_or_file(value: Any, _: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
    meant: Any = Annotated[int, Field(ge=1)] if str(value).strip().isdigit() else ExistingPath
    return TypeAdapter(meant).validate_python(value, context=info.context)


class Support(Settings):
    """The other speakers."""

    corpus: CorpusName
    """A name from `corpora`."""
    speakers: Several[Annotated[int, Field(ge=1)]]
    """How many to draw: each count gives its own scenarios."""
    sex: Literal["f", "m"] | None = None
    """Draw only speakers of this sex."""
    draws: int = Field(1, ge=1, le=100)
    """Repeated draws, for error bars."""


class Target(Settings):
    """The speaker to recognise."""

    corpus: CorpusName
    """A name from `corpora`. It may be the support's."""
    speakers: Several[str] | None = None
    """The targets, whose results are averaged. Needed if the corpus has several speakers."""
    adaptation: dict[str, Annotated[float | Path, WrapValidator(_duration_or_file)]] = Field({})
    """Each adaptation set's name, and a duration such as 20min or a file that lists recordings."""
    test: Annotated[int | Path, WrapValidator(_count_or_file)] = 500
    """A number of words to hold out, or a table of recording, start, end and word."""
    min_phones: int = Field(4, ge=1)
    """Held-out words, and those that usefulness is learnt from, have at least this many phones."""


class Mwld(Settings):
    """The constants of the modified weighted Levenshtein distance."""

    deletion: float = Field(0.3, ge=0)
    """Cost of a phone that no segment stands for."""
    insertion: float = Field(0.15, ge=0)
    """Cost of a segment that stands for no phone."""
    replacement: float = Field(0.085, ge=0)
    """Unit cost of reading a segment as a phone."""
    substitution_coefficient: float = Field(5, ge=0)
    """Units that reading a segment as an unlikely phone costs."""
    substitution_reduction: float = Field(4, ge=0)
    """Units taken off for the likeliest hypothesis, and fewer for the others."""
    deletion_reduction: float = Field(0, ge=0)
    """Units taken off the deletion of a phone that is likely nearby."""
    segment: Duration = 0.04
    """Length of a segment."""


class TrainingData(StudySettings):
    """Gałka et al.'s study: whose speech should train a speaker-dependent recogniser?"""

    kind: Literal["training-data"]
    support: Support
    """The other speakers."""
    target: Target
    """The speaker to recognise."""
    dictionary: ExistingPath | None = None
    """The words to rank, with their pronunciations. By default the target corpus's words."""
    features: SweptFeatures = Field(default_factory=lambda: [Features.model_validate("wavelet")])
    """The front ends."""
    recognisers: Several[Literal["dtw", "mwld", "phone-hmm"]] = Field(["dtw"])
    """The word decoders. Pruning does not apply to phone-hmm."""
    pruning: Several[Pruning] = Field(["none"])
    """How the model is made smaller: a formula that ranks its patterns for removal, `negative` to remove
    those with negative grades, or `prototypes` to learn fewer patterns in their place."""
    share: Several[Share] | None = None
    """Share of the patterns removed. Table 1 shows the first. By default it is 30%, and the scenario with
    the most speech also gets 60%, 90%, 97% and 99%."""
    mwld: Mwld = Field(default_factory=lambda: Mwld.model_validate({}))
    """The constants of MWLD."""
    seed: Seed = 0
    """Draws the support speakers, random pruning and the prototypes' start."""

    def corpora(self, declared: Mapping[str, CorpusSettings]) -> dict[str, CorpusSettings]:
        return {name: declared[name] for name in (self.support.corpus, self.target.corpus)}

    def tested_corpus(self) -> str:
        return self.target.corpus

    def shares(self, most_speech: bool) -> list[float]:
        """For the scenario with the most speech, which the pruning figure shows, or for any other."""
        return self.share or (DEFAULT_SHARES if most_speech else DEFAULT_SHARES[:1])

    def combinations(self) -> int:
        scenarios = len(self.support.speakers) * (1 + 2 * len(self.target.adaptation))
        at_each_share = (scenarios - 1) * len(self.shares(False)) + len(self.shares(True))
        systems = len(self.features) * len(self.recognisers) * len(self.pruning)
        return at_each_share * systems * self.support.draws * len(self.target.speakers or [None])
