"""All that training leaves for transcribing and aligning."""

from dataclasses import dataclass, replace

import numpy as np

from speechgrid_shared.results import Arrays
from speechgrid_worker.continuous.projection import Projection
from speechgrid_worker.features.normalise import PRIOR
from speechgrid_worker.models.acoustic import AcousticModel
from speechgrid_worker.models.mixtures import Mixtures
from speechgrid_worker.systems.parts import INDEPENDENT, part_of, prefixed


@dataclass(frozen=True)
class ContinuousModel:
    prior: np.ndarray  # for CMVN
    projection: Projection
    acoustic: AcousticModel  # of frames that their speaker's transform has adapted
    unadapted: Mixtures | None = None  # of frames without it, once they differ

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "ContinuousModel":
        unadapted = part_of(INDEPENDENT, arrays)
        return cls(
            arrays[PRIOR],
            Projection(arrays["projection"]),
            AcousticModel.from_arrays(arrays),
            Mixtures.from_arrays(unadapted) if unadapted else None,
        )

    def to_arrays(self) -> Arrays:
        unadapted = prefixed(INDEPENDENT, self.unadapted.to_arrays()) if self.unadapted else {}
        return {
            PRIOR: self.prior,
            "projection": self.projection.matrix,
            **self.acoustic.to_arrays(),
            **unadapted,
        }

    @property
    def independent(self) -> AcousticModel:
        """The speaker-independent model."""
        return replace(self.acoustic, mixtures=self.unadapted or self.acoustic.mixtures)
