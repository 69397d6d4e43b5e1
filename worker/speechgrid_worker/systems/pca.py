"""Principal components, which bring a pretrained model's wide frames down to what a GMM can learn."""

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from speechgrid_shared.results import Arrays
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.systems.base import Trainer, added


class Pca(Trainer):
    """It trains in one pass."""

    def __init__(self, settings: Mapping[str, Any], *_: object):
        self.settings, self.remarks = settings, []

    def accumulate(self, number: int, model: Arrays, clips: Clips, state: Arrays) -> tuple[Arrays, Arrays]:
        frames = clips.sequences.frames
        scatter = (frames.T @ frames).astype(float)
        return {
            "count": np.array(len(frames)),
            "sum": frames.sum(axis=0, dtype=float),
            "scatter": scatter,
        }, {}

    def combine(self, number: int, statistics: Iterable[Arrays]) -> Arrays:
        return reduce(added, statistics)

    def update(self, number: int, model: Arrays, statistics: Arrays) -> Arrays:
        mean = statistics["sum"] / statistics["count"]
        _, directions = np.linalg.eigh(statistics["scatter"] / statistics["count"] - np.outer(mean, mean))
        components = directions[:, ::-1][:, : self.settings["dimensions"]]
        return {"mean": mean.astype(np.float32), "components": components.astype(np.float32)}


def projected(frames: np.ndarray, projection: Arrays) -> np.ndarray:
    return (frames - projection["mean"]) @ projection["components"]
