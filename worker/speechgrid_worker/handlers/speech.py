"""From audio to frames, and from shards of frames to the sets that models train and test on."""

from collections.abc import Iterable
from pkgutil import resolve_name

import numpy as np

from speechgrid_shared import plugins
from speechgrid_shared.audio import read_stretches
from speechgrid_shared.errors import InputError
from speechgrid_shared.front_end import FrontEnd
from speechgrid_shared.results import Arrays, Result, Task
from speechgrid_worker.features.cepstra import with_deltas
from speechgrid_worker.features.normalise import normalised, speech_moments
from speechgrid_worker.models.clips import COLUMNS, Clips
from speechgrid_worker.models.sequences import Sequences, groups_of, rows_of

REFERENCE = "speechgrid_worker.features.reference:mfcc"


def extract(task: Task) -> Result:
    front_end = FrontEnd(**task.params["front_end"])
    feature = (
        resolve_name(REFERENCE) if task.params["reference"] else plugins.load("features", front_end.kind)
    )
    sequences = []
    for open_audio, stretches in zip(task.audio, task.params["stretches"], strict=True):
        with open_audio() as file:
            for samples in read_stretches(file, stretches, front_end.rate):
                statics = np.ascontiguousarray(feature(samples, front_end), np.float32)
                sequences.append(with_deltas(statics, front_end.deltas))
    shard = Sequences.of(sequences)
    if not (shard.lengths.all() and np.isfinite(shard.frames).all()):
        raise InputError(f"the feature '{front_end.kind}' gave no frames, or values that are not finite")
    return Result(vars(shard))


def gather(task: Task) -> Result:
    """One shard is read at a time, so memory follows the size of the set and not of the corpus."""
    shards, rows = np.array(task.params["shard"]), np.array(task.params["row"])
    taken = groups_of(shards)
    parts = [Sequences(**task.inputs["shards"][shard]).take(rows[clips]) for shard, clips in taken.items()]
    sequences = Sequences.joined(parts).take(np.argsort(np.concatenate(list(taken.values()))))
    clips = Clips(sequences, *(np.array(task.params[name]) for name in COLUMNS))
    scope = task.params["normalise"]
    if scope == "none":
        return Result({**clips.to_arrays(), "typical": np.empty(0)})

    groups = [rows_of(sequences.bounds, group) for group in groups_of(getattr(clips, scope)).values()]
    moments = [speech_moments(sequences.frames[group]) for group in groups]
    typical = np.array(task.params["typical"] or sum(moments))
    for group, own in zip(groups, moments, strict=True):
        sequences.frames[group] = normalised(
            sequences.frames[group], own, typical if scope == "speaker" else None
        )
    return Result({**clips.to_arrays(), "typical": typical})


def typical_of(sets: Iterable[Arrays]) -> Arrays:
    """What a model keeps of its training speech, so that a single new word can be normalised like it."""
    return {"typical": np.sum([part["typical"] for part in sets], axis=0)}
