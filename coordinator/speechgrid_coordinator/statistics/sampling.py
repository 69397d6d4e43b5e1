"""Which units count as independent, and how captions say so."""

from collections.abc import Iterable
from typing import NamedTuple

FEW = 10  # with fewer units, only large differences can be told


class Sample(NamedTuple):
    """One speaker's words are alike, so the unit is the speaker. With one speaker it is the recording."""

    unit: str
    size: int
    speaker: str = ""  # if there is only one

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


def caption_of(samples: Iterable[Sample | None]) -> str:
    """For a table whose rows may rest on different samples."""
    known = {Sample(sample.unit, sample.size) for sample in samples if sample}
    if len(known) < 2:
        return known.pop().caption if known else ""
    speakers, recordings = ([s.size for s in known if s.unit == unit] for unit in ("speakers", "recordings"))
    sentences = []
    if speakers:
        fewest, most = min(speakers), max(speakers)
        number = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
        sentences.append(f"Intervals (95%) and tests are over {number} speakers.")
        if fewest < FEW:
            sentences.append(f"Fewer than {FEW} speakers are too few to tell any but large differences.")
    if recordings:
        sentences.append(
            "With one speaker, an interval (95%) is over recordings, and speaks of that speaker alone."
        )
    return " ".join(sentences)
