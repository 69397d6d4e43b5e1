"""The two halves of a sharded training pass, and forced alignment."""

from functools import reduce
from operator import add

import numpy as np

from speechgrid_shared.results import Result, Task
from speechgrid_shared.training import PHONE_STATES, Pass, passes_from_alignment
from speechgrid_worker.handlers.speech import typical_of
from speechgrid_worker.models import training
from speechgrid_worker.models.acoustic import AcousticModel
from speechgrid_worker.models.alignment import Alignment, align_adapting, mistranscribed
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.inventory import SILENCE, Inventory
from speechgrid_worker.models.training import Progress, Statistics


def observe(task: Task) -> Result:
    clips = Clips.from_arrays(*task.inputs["clips"])
    lexicon, silence = task.params["lexicon"], task.params["silence"]
    model = _model(task, clips.sequences.frames.shape[1])
    if task.inputs["before"]:
        before = Progress(*(task.inputs["before"][0][name] for name in Progress._fields))
    else:
        before = training.begin(model.inventory, clips, lexicon, silence)
    statistics, progress = training.accumulate(
        model, clips, lexicon, Pass(*task.params["pass"]), before, silence
    )
    tally = np.array([len(clips), training.count_unaligned(clips, progress)])
    return Result(
        {**statistics._asdict(), **progress._asdict(), **typical_of(task.inputs["clips"]), "tally": tally}
    )


def update(task: Task) -> Result:
    shards = task.inputs["observed"]
    statistics = reduce(add, (Statistics(*(shard[name] for name in Statistics._fields)) for shard in shards))
    before = _model(task, statistics.moments.shape[1] // 2)
    model, remarks = training.update(before, statistics, Pass(*task.params["pass"]))
    unused = training.unaligned_remarks(*np.sum([shard["tally"] for shard in shards], axis=0))
    return Result({**model.to_arrays(), **typical_of(shards)}, remarks=[*remarks, *unused])


def align(task: Task) -> Result:
    """Rows of [clip, label, first frame, end frame] for the words and phones."""
    model, clips = (
        AcousticModel.from_arrays(task.inputs["model"][0]),
        Clips.from_arrays(*task.inputs["clips"]),
    )
    found, _ = align_adapting(model, clips, task.params["lexicon"], rounds=1)
    bounds = clips.sequences.bounds
    failed = mistranscribed(found, clips)
    dropped = failed.repeat(clips.sequences.lengths)
    found = Alignment(np.where(dropped, -1, found.contexts), np.where(dropped, -1, found.words), found.misfit)

    inventory = model.inventory
    positions = inventory.position_of(found.contexts)
    units = inventory.unit_of(positions)
    new_word = np.diff(found.words, prepend=-2) != 0
    new_phone = new_word | (
        (np.diff(found.contexts, prepend=-2) != 0) & (positions == inventory.bounds[units])
    )
    return Result(
        {
            "failed": failed,
            "units": inventory.names,
            "words": _segments(found.words, new_word, bounds),
            "phones": _segments(np.where(units > SILENCE, units, -1), new_phone, bounds),
        }
    )


def retrain(task: Task) -> Result:
    """A model of these clips alone, started from another model's alignment of them."""
    guide, clips = (
        AcousticModel.from_arrays(task.inputs["model"][0]),
        Clips.from_arrays(*task.inputs["clips"]),
    )
    lexicon, passes = task.params["lexicon"], passes_from_alignment(task.params["mixtures"])
    start = Progress(align_adapting(guide, clips, lexicon, rounds=1)[0].contexts, np.empty(0))
    model, remarks = training.train(guide.inventory, clips, lexicon, passes, start)
    return Result(model.to_arrays(), remarks=remarks)


def _model(task: Task, width: int) -> AcousticModel:
    if task.inputs["model"]:
        return AcousticModel.from_arrays(task.inputs["model"][0])
    return training.untrained(Inventory.of(dict.fromkeys(task.params["phones"], PHONE_STATES)), width)


def _segments(labels: np.ndarray, begins: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    edges = np.union1d(np.flatnonzero(begins), bounds)
    starts, ends = edges[:-1], edges[1:]
    clips = np.searchsorted(bounds, starts, "right") - 1
    rows = np.column_stack([clips, labels[starts], starts - bounds[clips], ends - bounds[clips]])
    return rows[labels[starts] >= 0]
