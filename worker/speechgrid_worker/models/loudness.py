"""Telling speech from silence by energy alone, where there is no model yet to ask."""

import numpy as np

from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.sequences import Sequences, groups_of, rows_of

QUIET_SHARE = 0.25  # silence reaches this far up the range from a speaker's quiet frames to the loud
MARGIN = 1  # frames kept on either side of the speech


def loudness(clips: Clips) -> np.ndarray:
    """How far each frame's energy lies above its speaker's silence. It is negative in silence."""
    energy = clips.log_energy().astype(float)
    for members in groups_of(clips.speaker).values():
        rows = rows_of(clips.sequences.bounds, members)
        low, high = np.quantile(energy[rows], [0.02, 0.95])
        energy[rows] -= low + QUIET_SHARE * (high - low)
    return energy


def trimmed(clips: Clips) -> Clips:
    """Without the silence at either end."""
    levels = Sequences(loudness(clips), clips.sequences.bounds)
    starts, ends = np.array([_loudest(level) for level in levels]).T
    return clips.cropped(starts, ends)


def _loudest(levels: np.ndarray) -> tuple[int, int]:
    """The stretch with the greatest sum, which bridges a stop's closure but leaves out a distant click."""
    sums = np.append(0, np.cumsum(levels))
    end = int((sums - np.minimum.accumulate(sums)).argmax())
    if not end:
        return 0, len(levels)
    return max(0, int(sums[:end].argmin()) - MARGIN), min(len(levels), end + MARGIN)
