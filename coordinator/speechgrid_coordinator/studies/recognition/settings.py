"""Settings of `kind: recognition`."""

from collections.abc import Mapping
from math import prod
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.settings import CorpusName, Seed, Settings, Several
from speechgrid_coordinator.studies.base import CurveSettings
from speechgrid_coordinator.studies.corpus_part import CorpusPart
from speechgrid_coordinator.systems.features import Features, SweptFeatures, plugin_name
from speechgrid_coordinator.systems.table import RECOGNISERS
from speechgrid_shared.kinds.corpora import Chosen, Folds, LeaveOneOut, Rule

DEFAULT_FOLDS = 5

Selection = dict[str, Several[str]]  # each field's accepted values


class Split(Settings):
    """Which words are tested. `leave-one-speaker-out` stands for `leave_one_out: speaker`."""

    test: Selection | None = None
    """Test the recordings whose fields have these values, and train on the rest."""
    leave_one_out: str | None = None
    """One fold for each value of this field."""
    folds: int | None = Field(None, ge=2, le=100)
    """This many folds, with each speaker in one."""
    train: Selection | None = None
    """Train only on the recordings whose fields have these values."""
    adapt: Selection | None = None
    """Recordings of the test speakers that adapt the model with their labels, and are not tested."""

    shorthand = Literal["leave-one-speaker-out"]

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if value.lower() != "leave-one-speaker-out":
            raise ValueError("expected leave-one-speaker-out, or a block with test, leave_one_out or folds")
        return {"leave_one_out": "speaker"}

    @model_validator(mode="after")
    def _one_way(self) -> "Split":
        if sum(way is not None for way in (self.test, self.leave_one_out, self.folds)) > 1:
            raise ValueError("a split takes only one of 'test', 'leave_one_out' and 'folds'")
        return self

    def rule(self, seed: int) -> Rule:
        if self.test is not None:
            return Chosen(self.test)
        if self.leave_one_out is not None:
            return LeaveOneOut(self.leave_one_out)
        return Folds("speaker", self.folds or DEFAULT_FOLDS, seed, exactly=bool(self.folds))


class Recognition(CurveSettings):
    """Isolated-word recognition. A setting that is a list is swept, and chosen on inner folds."""

    kind: Literal["recognition"]
    corpus: CorpusName | None = None
    """A name from `corpora`, which `split` divides."""
    train: CorpusPart | None = None
    """With `test`, in place of `corpus`: the speech to learn from."""
    test: CorpusPart | None = None
    """With `train`: the speech whose words are tested."""
    split: Split = Field(default_factory=lambda: Split.model_validate({}))
    """By default up to five folds by speaker, or by recording if there is one speaker."""
    words: Several[str] | None = None
    """The vocabulary. By default the `most_frequent`."""
    most_frequent: int = Field(50, ge=2)
    """Size of the default vocabulary in running speech. Isolated words are all used."""
    recogniser: Several[Annotated[str, plugin_name("recognisers")]] = Field(["word-hmm"])
    """word-hmm, phone-hmm, dtw, or a plugin's name."""
    features: SweptFeatures = Field(default_factory=lambda: [Features.model_validate({})])
    """The front end."""
    states: Several[Annotated[int, Field(ge=1, le=100)]] | None = None
    """word-hmm: states per word. By default from each word's typical length."""
    mixtures: Several[Annotated[int, Field(ge=1, le=256)]] | None = None
    """word-hmm and phone-hmm: the most Gaussians per state. By default 4 and 16."""
    silence: Several[bool] = Field([True])
    """word-hmm and phone-hmm: allow silence around a word."""
    fmllr: Several[bool] = Field([True])
    """word-hmm and phone-hmm: fit a feature transform to each test speaker, without labels."""
    self_training: Several[bool] = Field([True])
    """word-hmm and phone-hmm: then adapt the model to its own surest guesses of that speaker's words."""
    context: Several[bool] = Field([True])
    """phone-hmm: model each phone by its neighbours in the word."""
    templates: Several[Annotated[int, Field(ge=1)]] = Field([100])
    """dtw: the most templates per word."""
    options: dict[str, Several[str]] = Field({})
    """Settings for a plugin's recogniser."""
    inner_folds: int = Field(3, ge=2, le=20)
    """Folds of the training data on which swept settings are chosen."""
    seed: Seed = 0
    """Draws the folds."""

    @model_validator(mode="after")
    def _one_source(self) -> "Recognition":
        if bool(self.train) != bool(self.test) or bool(self.train) == bool(self.corpus):
            raise ValueError("this experiment needs either a 'corpus', or both 'train' and 'test'")
        if self.train and self.test and self.train.name == self.test.name:
            raise ValueError(
                "'train' and 'test' are the same speech; give it as the 'corpus', with a 'split'"
            )
        if self.train and self.split.model_fields_set - {"train"}:
            raise ValueError("with 'train' and 'test', a split takes only 'train'")
        return self

    def choices(self, recogniser: str) -> dict[str, list[Any]]:
        """The values to try of each setting that applies to a recogniser."""
        if recogniser not in RECOGNISERS:
            return self.options
        keys = [key for key in RECOGNISERS[recogniser].model_fields if key != "recogniser"]
        return {key: getattr(self, key) for key in keys if getattr(self, key)}

    def corpora(self, declared: Mapping[str, CorpusSettings]) -> dict[str, CorpusSettings]:
        if self.corpus:
            return {self.corpus: declared[self.corpus]}
        return {part.name: part.settings(declared) for part in (self.train, self.test) if part}

    def training_corpus(self) -> str:
        return self.train.name if self.train else self.corpus or ""

    def tested_corpus(self) -> str:
        return self.test.name if self.test else self.corpus or ""

    def combinations(self) -> int:
        systems = sum(prod(map(len, self.choices(name).values())) for name in self.recogniser)
        return systems * len(self.features) * (self.split.folds or 1)
