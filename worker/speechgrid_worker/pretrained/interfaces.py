"""What the families of models have in common. Samples are float32 and mono, at the model's rate."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    import numpy as np


class Transcript(NamedTuple):
    words: list[str]
    starts: list[float] | None  # seconds from the start of the clip; None if the model gives no times
    ends: list[float] | None
    confidences: list[float]  # the geometric mean of the probabilities of each word's tokens


class Transcriber(Protocol):
    rate: int
    size_mb: float

    def transcribe(self, clips: Sequence["np.ndarray"], language: str | None = None) -> list[Transcript]:
        """Each clip is decoded alone, so its transcript does not depend on the others."""


class Framed(Protocol):
    """Frame i describes the samples from i * step to i * step + window."""

    step: int
    window: int


class CtcNetwork(Framed, Protocol):
    def logits(self, samples: "np.ndarray") -> "np.ndarray":
        """Frames by tokens."""


class Encoder(Framed, Protocol):
    def hidden_states(self, samples: "np.ndarray", depth: int) -> list["np.ndarray"]:
        """The input of the first layer, then the outputs of `depth` layers; each is frames by dimensions."""
