"""Front ends: from samples to frames."""

import numpy as np

from speechgrid_shared import plugins
from speechgrid_shared.errors import InputError
from speechgrid_shared.front_end import FrontEnd


def static_frames(samples: np.ndarray, front_end: FrontEnd) -> np.ndarray:
    frames = np.ascontiguousarray(plugins.load("features", front_end.kind)(samples, front_end), np.float32)
    if not (len(frames) and np.isfinite(frames).all()):
        raise InputError(f"the feature '{front_end.kind}' gave no frames, or values that are not finite")
    return frames
