"""The time and memory of `coordinator report` as the stored words grow, on made-up scores in many shards.

python -m benchmarks.aggregating [HOURS ...]
"""

import hashlib
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import run, show
from speechgrid_coordinator.outcome import Cell, Outcome
from speechgrid_coordinator.report.record import ExperimentRecord, RunRecord
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store

SHARDS_AN_HOUR, WORDS_A_SHARD, WORDS_A_RECORDING = 4, 2500, 25
DIGITS = np.array(list("0123456789"))
REPORT = """
import resource, sys
from speechgrid_coordinator.cli import main
try:
    main()
finally:
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def stored_run(store: Store, hours: int) -> None:
    """A recognition and a gibberish experiment, with a speaker for each half hour."""
    random, place, keys = np.random.default_rng(0), np.arange(WORDS_A_SHARD), []
    for shard in range(hours * SHARDS_AN_HOUR):
        words, rank = random.integers(10, size=WORDS_A_SHARD), random.geometric(0.9, WORDS_A_SHARD)
        table = {
            "recording": [f"{shard}-{at // WORDS_A_RECORDING}" for at in place],
            "start": place * 0.4,
            "end": place * 0.4 + 0.3,
            "speaker": [f"s{shard // 2}"] * WORDS_A_SHARD,
            "word": DIGITS[words],
            "guess": DIGITS[(words + rank - 1) % 10],
            "rank": rank,
            "word_probability": random.random(WORDS_A_SHARD),
            "role": random.choice(["train", "dev", "test", "gibberish"], WORDS_A_SHARD),
            "score": random.normal(-47, 3, WORDS_A_SHARD),
        }
        keys.append(hashlib.sha256(str(shard).encode()).hexdigest()[:32])
        store.put(keys[-1], Result(table=table), 0.0)
    labels = {
        "recognition": {"recogniser": "a", "settings": "", "fold": "test", "chosen": True},
        "gibberish": {"task": "t", "states": 6, "mixtures": 5, "seed": 0},
    }
    details = {"pick_on": "dev", "tasks": {"t": {"words": [], "gibberish": []}}}
    experiments = [
        ExperimentRecord(kind, kind, {}, Outcome([Cell(its, key) for key in keys], details=details))
        for kind, its in labels.items()
    ]
    store.put_run("run", RunRecord("run", experiments).to_json())


def main(*sizes: int) -> None:
    for hours in sizes or (10, 100, 1000):
        with tempfile.TemporaryDirectory() as folder:
            store = Store(str(Path(folder, "store")))
            stored_run(store, hours)
            usage = run(
                sys.executable, "-c", REPORT, "report", "--store", store.url, "--out", Path(folder, "out")
            )
            show(f"report of {hours:,} hours, CPU seconds", usage.cpu)
            show(f"report of {hours:,} hours, peak MB", int(usage.output.split()[-1]) / 1024, most=400)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
