"""Which units count as independent, and how captions say so."""

from typing import NamedTuple

FEW = 10  # with fewer units, only large differences can be told


class Sample(NamedTuple):
    """One speaker's words are alike, so the unit is the speaker. With one speaker it is the recording."""

    unit: str
    size: int

    @classmethod
    def of(cls, speakers: int, recordings: int) -> "Sample":
        return cls("speakers", speakers) if speakers > 1 else cls("recordings", recordings)

    @property
    def caption(self) -> str:
        """Whole sentences on what the intervals and tests speak of."""
        if self.size < 2:
            return "One recording of one speaker is too few for an interval or a test."
        if self.unit == "speakers":
            text = f"Intervals (95%) and tests are over {self.size:,} speakers"
        else:
            text = (
                "One speaker was tested, so intervals (95%) and tests speak of that speaker alone. "
                f"They are over {self.size:,} recordings"
            )
        return text + (", too few to tell any but large differences." if self.size < FEW else ".")
