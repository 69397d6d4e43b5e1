"""A pretrained model's layer as frames."""

from typing import TYPE_CHECKING

import numpy as np

from speechgrid_shared.audio import INT16_SCALE
from speechgrid_worker.features.silence import LEAST_ENERGY

if TYPE_CHECKING:
    from speechgrid_worker.pretrained.embedding import Embedder

# Frames of silence on either side. These models learnt from sentences, and mishear a tightly trimmed word.
MARGIN = 10


def embedding(samples: np.ndarray, embedder: "Embedder", layer: int) -> tuple[np.ndarray, np.ndarray]:
    """The frames, and each one's log energy, which none of their columns gives."""
    shortfall = max(0, embedder.window - len(samples))  # even the shortest clip has a frame
    padded = np.pad(samples / INT16_SCALE, (MARGIN * embedder.step, MARGIN * embedder.step + shortfall))
    frames = embedder.embed(padded, layer)[MARGIN:-MARGIN]
    sums = np.concatenate([[0], np.cumsum(np.square(np.diff(samples, prepend=samples[:1]), dtype=float))])
    starts = np.minimum(np.arange(len(frames)) * embedder.step, len(samples))
    energies = sums[np.minimum(starts + embedder.window, len(samples))] - sums[starts]
    return frames, np.log(np.maximum(energies, LEAST_ENERGY)).astype(np.float32)
