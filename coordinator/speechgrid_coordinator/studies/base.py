"""What the settings of every kind of study have."""

from abc import abstractmethod
from collections.abc import Mapping

from pydantic import Field

from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.settings import ExistingPath, Settings
from speechgrid_coordinator.sweeps.settings import Chain, Groups, TrainSize


class StudySettings(Settings):
    dictionary: ExistingPath | None = None
    """Pronunciations to use before the corpus's own or CMUdict's."""
    conditions: dict[str, Chain] = Field({})
    """Each condition's name and what it does to the sound. The first is the baseline."""
    by: Groups = Field({})
    """Fields for each of whose values results are given, such as `sex`, or `{age: [6, 12]}` for ranges."""

    @abstractmethod
    def corpora(self, declared: Mapping[str, CorpusSettings]) -> dict[str, CorpusSettings]:
        """The corpora to read, under the names by which the study's plan asks for them."""

    @abstractmethod
    def tested_corpus(self) -> str:
        """Which of those names is the test speech's."""

    @abstractmethod
    def combinations(self) -> int:
        """How many its own lists make."""

    def grid_size(self) -> int:
        points = sum(max(len(step.snr or [0]) for step in chain) for chain in self.conditions.values())
        return self.combinations() * max(1, points)


class CurveSettings(StudySettings):
    """A study that can also be run on less of its training data."""

    train_size: TrainSize | None = None
    """A learning curve over speakers or minutes."""

    def grid_size(self) -> int:
        size = self.train_size
        return super().grid_size() * (len(size.sizes) * size.draws if size else 1)
