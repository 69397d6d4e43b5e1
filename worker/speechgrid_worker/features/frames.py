"""The frames of any front end, and their deltas."""

import numpy as np

from speechgrid_shared import plugins
from speechgrid_shared.errors import InputError
from speechgrid_shared.front_end import FrontEnd
from speechgrid_worker.features.cepstra import with_deltas
from speechgrid_worker.models.clips import Clips


def static_frames(samples: np.ndarray, front_end: FrontEnd) -> np.ndarray:
    frames = np.ascontiguousarray(plugins.load("features", front_end.kind)(samples, front_end), np.float32)
    if not (len(frames) and np.isfinite(frames).all()):
        raise InputError(f"the feature '{front_end.kind}' gave no frames, or values that are not finite")
    return frames


def clips_with_deltas(clips: Clips, orders: int) -> Clips:
    if not orders:
        return clips
    frames, bounds = clips.sequences.frames, clips.sequences.bounds
    return clips.with_frames(with_deltas(frames, orders, clips.energy, bounds))
