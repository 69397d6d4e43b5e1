"""What the settings of every kind of study have."""

from abc import abstractmethod
from collections.abc import Mapping

from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_coordinator.settings import ExistingPath, Settings


class StudySettings(Settings):
    dictionary: ExistingPath | None = None
    """Pronunciations to use before the corpus's own or CMUdict's."""

    @abstractmethod
    def corpora(self, declared: Mapping[str, CorpusSettings]) -> dict[str, CorpusSettings]:
        """The corpora to read, under the names by which the study's plan asks for them."""

    @abstractmethod
    def grid_size(self) -> int:
        """How many combinations its lists make."""
