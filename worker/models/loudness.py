"""Telling speech from silence by energy alone, where there is no model yet to ask."""

from dataclasses import replace

import numpy as np

from worker.models.clips import Clips
from worker.models.sequences import Sequences, groups_of, rows_of

QUIET_SHARE = 0.25  # silence reaches this far up the range from a speaker's quiet frames to the loud
MARGIN = 1  # frames kept on either side of the speech, for weak consonants


def loud_frames(clips: Clips) -> np.ndarray:
    energy = clips.sequences.frames[:, 0]
    loud = np.empty(len(energy), bool)
    for members in groups_of(clips.speaker).values():
        rows = rows_of(clips.sequences.bounds, members)
        low, high = np.quantile(energy[rows], [0.02, 0.95])
        loud[rows] = energy[rows] >= low + QUIET_SHARE * (high - low)
    return loud


def trimmed(clips: Clips) -> Clips:
    """Without the silence at either end. A clip that is quiet throughout stays whole."""
    marks = Sequences(loud_frames(clips), clips.sequences.bounds)
    spoken = (
        frames[max(0, loud.argmax() - MARGIN) : len(loud) - loud[::-1].argmax() + MARGIN]
        for frames, loud in zip(clips.sequences, marks, strict=True)
    )
    return replace(clips, sequences=Sequences.of(spoken))
