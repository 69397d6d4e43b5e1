"""Long recordings, cut at pauses into chunks that a model can take."""

from collections.abc import Iterator

import numpy as np

from speechgrid_worker.pretrained.interfaces import Framed

WHOLE_SECONDS = 30  # a clip up to this long is not cut
CHUNK_SECONDS = 16  # with its context; wav2vec2 was pretrained on 15.6 s, and errs more on longer chunks
CONTEXT_SECONDS = 2
PAUSE_SECONDS = 0.3  # longer than the closure of a stop, which is as quiet as a pause


def first_chunk_length(samples: np.ndarray, rate: int, longest: int, step: int) -> int:
    """All of the samples if they fit in `longest`, or else a multiple of `step` that ends in a pause."""
    if len(samples) <= longest:
        return len(samples)
    earliest = longest // 2 // step * step
    latest = min(longest, len(samples) - longest // 6)  # so that the last chunk is no scrap
    return earliest + _quietest(samples[earliest:latest], rate, step)


def with_context(samples: np.ndarray, rate: int, network: Framed) -> Iterator[tuple[np.ndarray, slice]]:
    """Overlapping chunks, and which frames of each to keep so that every frame is kept once."""
    if len(samples) <= WHOLE_SECONDS * rate:
        yield np.pad(samples, (0, max(network.window - len(samples), 0))), slice(None)
        return
    step, start = network.step, 0
    context = CONTEXT_SECONDS * rate // step * step
    while start < len(samples):
        end = start + first_chunk_length(samples[start:], rate, CHUNK_SECONDS * rate - 2 * context, step)
        first = max(start - context, 0)
        last_frame = (end - first) // step if end < len(samples) else None
        yield samples[first : end + context], slice((start - first) // step, last_frame)
        start = end


def _quietest(samples: np.ndarray, rate: int, step: int) -> int:
    """The middle of the quietest stretch, as a multiple of `step`."""
    energies = samples[: len(samples) // step * step].reshape(-1, step).var(axis=1, dtype=np.float64)
    width = max(round(PAUSE_SECONDS * rate / step), 1)
    stretches = np.convolve(energies, np.ones(width), "valid")
    return (int(stretches.argmin()) + width // 2) * step
