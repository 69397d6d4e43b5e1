"""`coordinator report` on made-up scores: its fixed cost, and how it grows with words and with cells."""

import sys
import tempfile
from pathlib import Path

from benchmarks.measure import coordinator, run, show
from speechgrid_coordinator.outcome import Outcome
from speechgrid_shared.store import Store
from tests.report import synthetic

REPEATS = 3


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        store = Store(str(Path(folder, "store")))

        def cpu(kind: str, outcome: Outcome, repeats: int = 1) -> float:
            record = synthetic.run_of(kind, outcome)
            store.put_run(record.id, record.to_json())
            command = ("report", record.id, "--store", store.url, "--out", Path(folder, "out"))
            return min(coordinator(*command).cpu for _ in range(repeats))

        digits = cpu(
            "recognition", synthetic.recognition(store, {"hmm": 0.95}, synthetic.spoken(6, 500, 1)), REPEATS
        )
        imports = min(
            run(sys.executable, "-c", "import dask.dataframe, matplotlib.pyplot").cpu for _ in range(REPEATS)
        )
        show("report of 6 folds, CPU over importing dask.dataframe and pyplot", digits / imports)

        small, large = (
            cpu("gibberish", synthetic.gibberish(store, words=synthetic.spoken(speakers, 50, 10)))
            for speakers in (50, 500)
        )
        show("report of 250,000 words a cell, CPU over that of 25,000", large / small, most=10)
        few, many = (cpu("training-data", synthetic.training_data(store, draws=draws)) for draws in (4, 40))
        show("report of 1,040 cells, CPU over that of 104", many / few, most=10)
