"""How samples become frames."""

import math
from typing import NamedTuple


def samples_in(seconds: float, rate: int) -> int:
    """Halves round up, as in python_speech_features."""
    return math.floor(seconds * rate + 0.5)


class FrontEnd(NamedTuple):
    kind: str = "mfcc"
    rate: int = 16000
    window: float = 0.025
    step: float = 0.01
    taper: str = "rectangular"
    coefficients: int = 13
    deltas: int = 0

    @property
    def window_samples(self) -> int:
        return samples_in(self.window, self.rate)

    @property
    def step_samples(self) -> int:
        return samples_in(self.step, self.rate)

    def frames_in(self, samples: int) -> int:
        """At least one: the last frame is padded with zeros."""
        return 1 + max(0, math.ceil((samples - self.window_samples) / self.step_samples))
