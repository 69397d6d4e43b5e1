"""One GMM-HMM for all of its training words, as in Knittel's study."""

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from speechgrid_shared.results import Arrays
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.hmm import Hmm, Statistics
from speechgrid_worker.models.mixtures import variance_floor
from speechgrid_worker.models.sequences import Sequences
from speechgrid_worker.models.topology import Topology
from speechgrid_worker.systems.base import Trainer, added

TOPOLOGIES = {"ergodic": Topology.ergodic, "left-to-right": Topology.left_to_right}
SAMPLE_FRAMES = 100_000  # that the first model is made from


class BaumWelch(Trainer):
    """Pass 0 starts the model from a sample of the words, and each other pass is one of Baum-Welch."""

    def __init__(self, settings: Mapping[str, Any], *_: object):
        self.settings, self.remarks = settings, []

    def accumulate(self, number: int, model: Arrays, clips: Clips, state: Arrays) -> tuple[Arrays, Arrays]:
        if number == 0:
            return {**vars(_thinned(clips.sequences, SAMPLE_FRAMES)), "words": np.array(len(clips))}, {}
        statistics = Hmm.from_arrays(model).accumulate(clips.sequences)
        return {name: np.asarray(values) for name, values in statistics._asdict().items()}, {}

    def combine(self, number: int, statistics: Iterable[Arrays]) -> Arrays:
        return reduce(_pooled if number == 0 else added, statistics)

    def update(self, number: int, model: Arrays, statistics: Arrays) -> Arrays:
        settings = self.settings
        if number == 0:
            sample = Sequences(statistics["frames"], statistics["bounds"])
            floor = variance_floor(sample.frames.var(axis=0, dtype=float), settings["variance_floor"])
            topology = TOPOLOGIES[settings["topology"]](settings["states"])
            first = Hmm.initial(sample, topology, settings["mixtures"], floor, settings["seed"])
            return {**first.to_arrays(), "floor": floor}

        totals = Statistics(*(statistics[name] for name in Statistics._fields))  # type: ignore[arg-type]
        updated, repairs = Hmm.from_arrays(model).updated(totals, model["floor"])
        frames, gaussians = round(totals.moments[:, 0].sum()), len(totals.moments)
        self.remarks = repairs.remarks()
        if frames < gaussians:
            self.remarks.append(f"only {frames} frames trained {gaussians} Gaussians")
        return {**updated.to_arrays(), "floor": model["floor"]}


def _pooled(first: Arrays, second: Arrays) -> Arrays:
    """Two samples as one, to which each gives in proportion to the words that it stands for."""
    words = first["words"] + second["words"]
    parts = [
        _thinned(Sequences(part["frames"], part["bounds"]), SAMPLE_FRAMES * float(part["words"] / words))
        for part in (first, second)
    ]
    return {**vars(Sequences.joined(parts)), "words": words}


def _thinned(data: Sequences, most_frames: float) -> Sequences:
    count = int(np.clip(len(data) * most_frames / len(data.frames), 1, len(data)))
    return data.take(np.linspace(0, len(data) - 1, count).round().astype(int))
