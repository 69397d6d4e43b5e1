"""Digital silence: the zeros of padding, a muted microphone or a noise gate. No model has heard its like."""

import numpy as np

from speechgrid_worker.compiled import kernel

LEAST_ENERGY = np.float32(np.finfo(np.float64).eps)  # what the built-in front ends give in place of 0
LOG_LEAST_ENERGY = float(np.log(LEAST_ENERGY))
LEAST_DEPTH = 4.0  # nats below a clip's loudest frame, so that a steady tone is not taken for silence
EDGE_FRAMES = 2  # the windows that lie partly in the silence
SOUND, EDGE, SILENT = range(3)


def log_energy(frames: np.ndarray, energy: np.ndarray | None) -> np.ndarray:
    """Frames that come without an energy have it in their first column, as cepstra do."""
    return frames[:, 0] if energy is None else energy


def frame_kinds(frames: np.ndarray, energy: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """SOUND, EDGE or SILENT for each frame of several sequences."""
    return _frame_kinds(frames, np.ascontiguousarray(energy, np.float32), bounds)


@kernel
def _frame_kinds(frames: np.ndarray, energy: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """A plugin's front end has a floor of its own, which shows as one quietest frame repeated."""
    kinds = np.full(len(energy), SOUND, np.int8)
    for sequence in range(len(bounds) - 1):
        first, end = bounds[sequence], bounds[sequence + 1]
        lowest = highest = energy[first]
        for level in energy[first:end]:
            lowest, highest = min(lowest, level), max(highest, level)
        quietest = min(lowest, highest - LEAST_DEPTH)
        for t in range(first, end):
            if abs(energy[t] - LOG_LEAST_ENERGY) < 1e-3:
                kinds[t] = SILENT
            elif t > first and energy[t] <= quietest and _equal(frames[t], frames[t - 1]):
                kinds[t - 1] = kinds[t] = SILENT
        for t in range(first, end):
            if kinds[t] == SILENT:
                for near in range(max(first, t - EDGE_FRAMES), min(end, t + EDGE_FRAMES + 1)):
                    kinds[near] = max(kinds[near], EDGE)
    return kinds


@kernel
def _equal(first: np.ndarray, second: np.ndarray) -> bool:
    differences = 0
    for i in range(len(first)):
        differences += first[i] != second[i]
    return differences == 0
