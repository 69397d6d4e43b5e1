"""Planning leave-one-speaker-out, from the split to the scheduler's graph, for 50 and for 500 speakers."""

import time
from tempfile import TemporaryDirectory

from benchmarks.measure import show
from speechgrid_coordinator.grid.graph import Graph
from speechgrid_coordinator.studies.recognition.plan import plan
from speechgrid_coordinator.studies.recognition.settings import Recognition
from speechgrid_shared.store import Store
from tests.studies.in_process import cut_set, first_work, utterance

WORDS = ("the", "cat", "and", "the", "rabbit", "of", "a", "garden")
TAKES = 20  # which fill a shard for each speaker


def planning_seconds(recogniser: str, speakers: int) -> float:
    split = "leave-one-speaker-out"
    settings = Recognition.model_validate(
        {"kind": "recognition", "corpus": "c", "split": split, "recogniser": recogniser}
    )
    cuts = [utterance(f"s{speaker}", take, WORDS) for speaker in range(speakers) for take in range(TAKES)]
    with TemporaryDirectory() as folder:
        store = Store(folder)
        corpus, graph, began = cut_set(cuts, store), Graph(store.has_each), time.process_time()
        graph.add(graph.look_up(first_work(plan(settings, {"c": corpus}, store), store), ""))
        return time.process_time() - began


def main() -> None:
    for recogniser in ("word-hmm", "phone-hmm"):
        planning_seconds(recogniser, 2)  # for the imports
        few, some, many = (planning_seconds(recogniser, speakers) for speakers in (50, 100, 500))
        show(f"{recogniser}: CPU for 500 speakers ({many:.1f} s) over 50 (10 is linear)", many / few, most=12)
        # Up to 64 models are each trained by many jobs, which flatters the figure above.
        show("  over 100 (5 is linear)", many / some, most=6)
