"""The frames of a pretrained model's layers, as features."""

from collections.abc import Sequence

import numpy as np

from speechgrid_worker.pretrained.chunks import with_context
from speechgrid_worker.pretrained.description import Description
from speechgrid_worker.pretrained.interfaces import Encoder


class Embedder:
    """Frame i describes the samples from i * step to i * step + window. Every clip has at least one."""

    def __init__(self, encoder: Encoder, description: Description):
        self._encoder, self._description = encoder, description
        self.rate, self.size_mb = description.rate, description.size_mb
        self.step, self.window = encoder.step, encoder.window

    def embed(self, samples: np.ndarray, layer: int) -> np.ndarray:
        """Frames by dimensions. Layer 0 is the input of the first transformer layer."""
        return self.embed_layers(samples, [layer])[0]

    def embed_layers(self, samples: np.ndarray, layers: Sequence[int]) -> list[np.ndarray]:
        """Several layers, for the cost of the highest."""
        self._description.check_layers(layers)
        chunks = []
        for chunk, kept in with_context(samples, self.rate, self._encoder):
            states = self._encoder.hidden_states(chunk, max(layers))
            chunks.append([states[layer][kept].copy() for layer in layers])
        return [np.concatenate(parts) for parts in zip(*chunks, strict=True)]
