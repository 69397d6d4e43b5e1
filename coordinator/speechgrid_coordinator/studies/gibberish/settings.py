"""Settings of `kind: gibberish`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.settings import CorpusName, Seed, Settings, Several, Share
from speechgrid_coordinator.studies.base import CurveSettings
from speechgrid_coordinator.systems.features import PlainFeatures


class WordTask(Settings):
    """The words that one model learns. A plain list stands for `words`."""

    words: Several[str] | None = None
    """The task's words."""
    most_frequent: int | None = Field(None, ge=1)
    """In place of `words`: this many of the corpus's most frequent."""
    gibberish: Several[str] | None = None
    """By default the two most frequent words outside the task."""
    states: int | None = Field(None, ge=1, le=500)
    """By default three for each distinct phone of the words."""

    shorthand = Several[str]

    @model_validator(mode="before")
    @classmethod
    def _from_list(cls, value: Any) -> Any:
        return {"words": value} if isinstance(value, list | tuple | str) else value

    @model_validator(mode="after")
    def _one_source(self) -> "WordTask":
        if (self.words is None) == (self.most_frequent is None):
            raise ValueError("a task needs either 'words' or 'most_frequent'")
        return self


class Gibberish(CurveSettings):
    """Knittel's study: does a model of a few common words tell them from other words?"""

    kind: Literal["gibberish"]
    corpus: CorpusName
    """A name from `corpora`."""
    tasks: dict[str, WordTask] = Field(min_length=1)
    """Each task's name and words."""
    mixtures: Several[Annotated[int, Field(ge=1, le=1024)]] = Field([5, 15, 25, 35, 45, 55])
    """Gaussians per state. Table 1 shows each task's best."""
    protocol: Literal["speakers", "paper"] = "speakers"
    """`speakers` keeps speakers apart and picks on a development set; `paper` does neither."""
    test_share: Share = Field(0.2, le=0.4)
    """Share held out for testing. The development set is as large."""
    topology: Literal["ergodic", "left-to-right"] = "ergodic"
    """Which states may follow which."""
    iterations: int = Field(10, ge=1, le=1000)
    """Passes of Baum-Welch."""
    variance_floor: Share = 0.01
    """The least variance of a Gaussian, as a share of the data's."""
    seeds: Several[Seed] = Field([0])
    """Each seed draws a split and a start. The tables average over them."""
    engine: Literal["speechgrid", "hmmlearn"] = "speechgrid"
    """`hmmlearn` runs the study on hmmlearn and python_speech_features."""
    features: PlainFeatures = Field(default_factory=lambda: PlainFeatures.model_validate({}))
    """The front end."""

    def corpora(self, declared: Mapping[str, CorpusSettings]) -> dict[str, CorpusSettings]:
        return {self.corpus: declared[self.corpus]}

    def tested_corpus(self) -> str:
        return self.corpus

    def combinations(self) -> int:
        return len(self.tasks) * len(self.mixtures) * len(self.seeds)
