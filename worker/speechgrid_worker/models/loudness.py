"""Telling speech from silence by energy alone, where there is no model yet to ask."""

from dataclasses import replace

import numpy as np

from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.sequences import Sequences, groups_of, rows_of

QUIET_SHARE = 0.25  # silence reaches this far up the range from a speaker's quiet frames to the loud
MARGIN = 1  # frames kept on either side of the speech


def loudness(clips: Clips) -> np.ndarray:
    """How far each frame's energy lies above its speaker's silence. It is negative in silence."""
    energy = clips.sequences.frames[:, 0].astype(float)
    for members in groups_of(clips.speaker).values():
        rows = rows_of(clips.sequences.bounds, members)
        low, high = np.quantile(energy[rows], [0.02, 0.95])
        energy[rows] -= low + QUIET_SHARE * (high - low)
    return energy


def trimmed(clips: Clips) -> Clips:
    """Without the silence at either end."""
    levels = Sequences(loudness(clips), clips.sequences.bounds)
    spoken = (frames[_loudest(level)] for frames, level in zip(clips.sequences, levels, strict=True))
    return replace(clips, sequences=Sequences.of(spoken))


def _loudest(levels: np.ndarray) -> slice:
    """The stretch with the greatest sum, which bridges a stop's closure but leaves out a distant click."""
    sums = np.append(0, np.cumsum(levels))
    end = (sums - np.minimum.accumulate(sums)).argmax()
    return slice(max(0, sums[:end].argmin() - MARGIN), end + MARGIN) if end else slice(None)
