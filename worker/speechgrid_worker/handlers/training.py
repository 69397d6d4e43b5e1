"""Training in passes: all of them in one job, or each as a tree of jobs."""

from collections.abc import Iterator

import numpy as np

from speechgrid_shared.bundles import groups_in
from speechgrid_shared.errors import InputError
from speechgrid_shared.kinds.features import Speech
from speechgrid_shared.kinds.training import Accumulate, Combine, Train, Update
from speechgrid_shared.results import Arrays, Result
from speechgrid_shared.store import Store
from speechgrid_worker.handlers.loading import load_arrays, load_speech, load_system
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.systems.passes import train_in_passes

STATISTICS, STATE = "statistics/", "state/"  # before the names of an accumulating job's arrays
HALVED, LARGE_BYTES = "halved/", 4e6
HELD_BYTES = 300e6  # of frames that stay in memory between passes; the other sets are read again
NOTHING_TO_LEARN = "there is no speech to train on"


def train(job: Train, store: Store) -> Result:
    system, groups = load_system(job.system, store), groups_in(job.sets, store)
    held: dict[int, Clips | None] = {}

    def sets() -> Iterator[tuple[int, Clips]]:
        size = 0
        for number, group in enumerate(groups):
            clips = (
                held[number] if number in held else _clips(Speech(group, job.subset, job.projection), store)
            )
            size += clips.sequences.frames.nbytes if clips else 0
            if size < HELD_BYTES:
                held[number] = clips
            if clips:
                yield number, clips

    if next(sets(), None) is None:
        raise InputError(NOTHING_TO_LEARN)
    model = train_in_passes(system, job.passes, sets, load_arrays(job.start, store))
    return Result(model, remarks=system.remarks)


def accumulate(job: Accumulate, store: Store) -> Result:
    clips = _clips(job.speech, store)
    if not clips:
        return Result()
    before = _part(store.arrays(job.before.key), STATE) if job.before else {}
    system, model = load_system(job.system, store), load_arrays(job.model, store)
    statistics, state = system.accumulate(job.number, model, clips, before)
    return Result({**_named(_halved(statistics), STATISTICS), **_named(state, STATE)})


def combine(job: Combine, store: Store) -> Result:
    return Result(_named(_halved(_combined(job, store)), STATISTICS))


def update(job: Update, store: Store) -> Result:
    if not (statistics := _combined(job, store)):
        raise InputError(NOTHING_TO_LEARN)
    system = load_system(job.system, store)
    return Result(
        system.update(job.number, load_arrays(job.model, store), statistics), remarks=system.remarks
    )


def _clips(speech: Speech, store: Store) -> Clips | None:
    loaded = load_speech(speech, store)
    return loaded.clips if loaded else None


def _combined(job: Combine | Update, store: Store) -> Arrays:
    parts = [arrays for source in job.statistics if len(arrays := store.arrays(source.key))]
    if not parts:
        return {}
    return load_system(job.system, store).combine(job.number, (_widened(part) for part in parts))


def _halved(statistics: Arrays) -> Arrays:
    """Large sums are stored in single precision, like the frames that they are of, and added in double."""
    halved: dict[str, np.ndarray] = {}
    for name, values in statistics.items():
        sums = np.asarray(values)
        large = sums.dtype == float and sums.nbytes > LARGE_BYTES
        halved |= {HALVED + name: sums.astype(np.float32)} if large else {name: sums}
    return halved


def _widened(result: Arrays) -> Arrays:
    return {
        name.removeprefix(HALVED): sums.astype(float) if name.startswith(HALVED) else sums
        for name, sums in _part(result, STATISTICS).items()
    }


def _named(arrays: Arrays, prefix: str) -> Arrays:
    return {prefix + name: array for name, array in arrays.items()}


def _part(arrays: Arrays, prefix: str) -> Arrays:
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}
