"""How long a loaded model takes to answer a one-second clip, from a file and from an array.

Give it model files, and a recording to take the clip from:  python -m benchmarks.models AUDIO MODEL...
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import soundfile

import speechgrid

CALLS = 50


def milliseconds(call: Callable[[], object]) -> tuple[float, float]:
    """The median CPU time and wall time, after a first call."""
    call()
    times = []
    for _ in range(CALLS):
        cpu, wall = time.process_time(), time.perf_counter()
        call()
        times.append((time.process_time() - cpu, time.perf_counter() - wall))
    cpu, wall = (1000 * statistics.median(column) for column in zip(*times, strict=True))
    return cpu, wall


def show_latencies(audio: str, *models: str) -> None:
    samples, rate = soundfile.read(audio)
    clip = samples[len(samples) // 2 :][:rate]
    with tempfile.TemporaryDirectory() as folder:
        soundfile.write(file := Path(folder, "clip.wav"), clip, rate)
        for name in models:
            model = speechgrid.load_model(name)
            for kind, given in {"a file": file, "an array": clip}.items():
                cpu, wall = milliseconds(partial(model.recognise, given, sample_rate=rate))
                print(f"{Path(name).name}, from {kind}: {cpu:.1f} ms of CPU time, {wall:.1f} ms in all")


if __name__ == "__main__":
    show_latencies(*sys.argv[1:])
