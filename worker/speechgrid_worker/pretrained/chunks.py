"""Long recordings, cut at pauses into chunks that a model can take."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from speechgrid_worker.pretrained.interfaces import Framed

LONGEST_SECONDS = 30
CONTEXT_SECONDS = 2
PAUSE_SECONDS = 0.3  # longer than the closure of a stop, which is as quiet as a pause


def split_at_pauses(samples: np.ndarray, rate: int, longest: int, step: int) -> list[tuple[int, int]]:
    """Spans of at most `longest` samples that tile the recording, and start at multiples of `step`."""
    cuts = [0]
    while len(samples) - cuts[-1] > longest:
        earliest = cuts[-1] + longest // 2 // step * step
        latest = min(cuts[-1] + longest, len(samples) - longest // 6)  # the last span is no scrap
        cuts.append(earliest + _quietest(samples[earliest:latest], rate, step))
    return list(pairwise([*cuts, len(samples)]))


def with_context(samples: np.ndarray, rate: int, network: Framed) -> Iterator[tuple[np.ndarray, slice]]:
    """Overlapping chunks, and which frames of each to keep so that every frame is kept once."""
    step, longest = network.step, LONGEST_SECONDS * rate
    if len(samples) <= longest:
        yield np.pad(samples, (0, max(network.window - len(samples), 0))), slice(None)
        return
    context = CONTEXT_SECONDS * rate // step * step
    for start, end in split_at_pauses(samples, rate, longest - 2 * context, step):
        first = max(start - context, 0)
        last_frame = (end - first) // step if end < len(samples) else None
        yield samples[first : end + context], slice((start - first) // step, last_frame)


def _quietest(samples: np.ndarray, rate: int, step: int) -> int:
    """The middle of the quietest stretch, as a multiple of `step`."""
    energies = samples[: len(samples) // step * step].reshape(-1, step).var(axis=1, dtype=np.float64)
    width = max(round(PAUSE_SECONDS * rate / step), 1)
    stretches = np.convolve(energies, np.ones(width), "valid")
    return (int(stretches.argmin()) + width // 2) * step
