"""The gibberish study on the LibriSpeech sample, and on ten perturbed copies of it. Needs 3 GB of disk."""

import os
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import soundfile

from benchmarks.experiments import gibberish, write
from benchmarks.measure import show, speech_data
from speechgrid_shared.store import Store
from tests.grid.rig import Rig, peak_megabytes, slots_of

COPIES = 10


class Cost(NamedTuple):
    seconds: float
    job_seconds: float
    longest_job: float
    worker_megabytes: float
    coordinator_megabytes: float
    store_megabytes: float


def make_copies(corpus: Path, small: Path, large: Path) -> None:
    """Each copy has its own speakers' names, gain and noise. The small corpus is the first copy."""
    rng = np.random.default_rng(0)
    for source in sorted((corpus / "audio").rglob("*.ogg")):
        samples, rate = soundfile.read(source, dtype="float32")
        speaker, chapter, _ = source.stem.split("-")
        labels = corpus / "alignments" / speaker / chapter / f"{source.stem}.TextGrid"
        for copy in range(COPIES):
            name = Path(f"{speaker}0{copy}", source.stem.replace(speaker, f"{speaker}0{copy}", 1))
            noise = 2e-4 * rng.standard_normal(len(samples), np.float32)
            for root in (large, small) if copy == 0 else (large,):
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                soundfile.write(root / f"{name}.wav", samples * (0.9 - 0.03 * copy) + noise, rate)
                shutil.copy(labels, root / f"{name}.TextGrid")


def study(corpus: Path) -> Cost:
    with TemporaryDirectory() as folder, Rig(folder, XDG_CACHE_HOME=folder) as rig:
        _, url = rig.redis()
        rig.expect(worker := rig.worker(url, 2), "is ready")
        file, began = write(gibberish({"path": str(corpus)}), rig.folder), time.perf_counter()
        coordinator = rig.coordinator("submit", file, "--broker", url, "--store", "store")
        _, status, usage = os.wait4(coordinator.pid, 0)
        seconds = time.perf_counter() - began
        assert not status, rig.output(coordinator)
        store = Store(f"{folder}/store")
        entries = list(store.files.below("results"))
        jobs = [store.receipt(Path(e.name).stem).seconds for e in entries if e.name.endswith(".json")]
        peak, stored = max(map(peak_megabytes, slots_of(worker))), sum(entry.size for entry in entries) / 1e6
        return Cost(seconds, sum(jobs), max(jobs), peak, usage.ru_maxrss / 1000, stored)


def main() -> None:
    with TemporaryDirectory() as folder:
        small, large = Path(folder, "small"), Path(folder, "large")
        make_copies(speech_data() / "librispeech", small, large)
        study(small)  # so that no kernel is left to compile
        once, tenfold = study(small), study(large)
    show("time at ten times the corpus, over the time at one", tenfold.seconds / once.seconds, most=11)
    show("a worker's peak memory, likewise", tenfold.worker_megabytes / once.worker_megabytes, most=2)
    for name in Cost._fields:
        show(
            f"{name.replace('_', ' ')}: {getattr(once, name):.3g} at one, and at ten", getattr(tenfold, name)
        )
