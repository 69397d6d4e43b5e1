"""The recogniser that matches stored examples by dynamic time warping."""

from pydantic import Field

from speechgrid_coordinator.systems.recogniser import Recogniser


class Templates(Recogniser):
    recogniser: str = "dtw"
    templates: int = Field(100, ge=1)
    """The most templates per word."""

    def ranking_cost(self, seconds: float, words: int) -> float:
        return seconds * words / 1000
