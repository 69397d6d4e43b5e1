"""Reading stretches of audio as mono samples at one rate."""

from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np
import soundfile
import soxr

from speechgrid_shared.errors import InputError
from speechgrid_shared.front_end import samples_in

INT16_SCALE = np.float32(32768)  # the scale that python_speech_features expects
SEEK_GAP = 30.0  # seconds; across a shorter gap we decode on, as seeking in compressed audio is slow
LONGEST_READ = 120.0  # seconds; bounds memory on long recordings

Stretch = tuple[int | None, float, float]  # channel (None mixes them down), start and end in seconds


class _BadSamples(Exception):
    pass


def read_stretches(file: IO[bytes], stretches: Sequence[Stretch], rate: int) -> Iterator[np.ndarray]:
    try:
        with soundfile.SoundFile(file) as sound:
            for run in _runs(stretches):
                for samples in _read_run(sound, run):
                    yield (
                        samples
                        if sound.samplerate == rate
                        else soxr.resample(samples, sound.samplerate, rate)
                    )
    except (soundfile.LibsndfileError, _BadSamples) as error:
        cause = getattr(error, "error_string", error)
        raise InputError(f"the audio cannot be decoded: {cause}", file.name) from error


def _runs(stretches: Sequence[Stretch]) -> list[list[Stretch]]:
    """Group neighbouring stretches, so that each group is one read."""
    runs: list[list[Stretch]] = []
    for stretch in stretches:
        _, start, end = stretch
        near = runs and runs[-1][0][1] <= start <= runs[-1][-1][2] + SEEK_GAP
        if not near or end - runs[-1][0][1] > LONGEST_READ:
            runs.append([])
        runs[-1].append(stretch)
    return runs


def _read_run(sound: soundfile.SoundFile, run: list[Stretch]) -> Iterator[np.ndarray]:
    rate = sound.samplerate
    first, last = (
        min(samples_in(run[0][1], rate), sound.frames),
        samples_in(max(end for *_, end in run), rate),
    )
    if 0 <= first - sound.tell() <= SEEK_GAP * rate:
        first = sound.tell()
    else:
        sound.seek(first)
    block = sound.read(max(last - first, 0), dtype="float32", always_2d=True)
    if first + len(block) < min(last, sound.frames) - rate // 2:
        raise _BadSamples("it ends sooner than its header says")
    if not np.isfinite(block).all():
        raise _BadSamples("it holds samples that are not numbers")
    for channel, start, end in run:
        cut = block[samples_in(start, rate) - first : samples_in(end, rate) - first]
        yield (
            cut.mean(axis=1) if channel is None and sound.channels > 1 else cut[:, channel or 0]
        ) * INT16_SCALE
