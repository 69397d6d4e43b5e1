"""Real runs on up to 100 hours, and their replay on up to 256 simulated slots. See docs/scale.md.

`python -m benchmarks.scale FOLDER` keeps the corpus and the runs there, and repeats none that has finished.
It needs redis-server, 25 GB of disk and about 40 minutes of one core.
"""

import re
import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.experiments import gibberish, submit_in
from benchmarks.large_corpus import HOURS_PER_COPY, first_copies, make_copies
from benchmarks.measure import coordinator, show
from benchmarks.replay import replay
from benchmarks.scheduling import message_costs, on_a_rig
from benchmarks.simulation import Cluster
from benchmarks.tracing import read_trace
from speechgrid_shared.store import Store
from speechgrid_worker import warmup

COPIES = 53
SLOTS, CORES = (16, 64, 256), 16
WAV_MEGABYTES_PER_HOUR = 3600 * 16_000 * 2 / 1e6


def phones(corpus: dict) -> dict:
    held_out = {"test": {"speaker": [10019, 10032, 10118]}}
    study = {"kind": "recognition", "corpus": "libri", "recogniser": "phone-hmm", "split": held_out}
    return {"corpora": {"libri": corpus}, "experiments": {"phones": study}}


STUDIES = {"gibberish": gibberish, "phones": phones}


class Run(NamedTuple):
    folder: Path
    hours: float
    megabytes: float  # the coordinator's peak


def real_run(root: Path, study: str, copies: int) -> Run:
    whole, corpus, folder = root / f"c{COPIES}", root / f"c{copies}", root / "work" / f"{study}-{copies}"
    if not whole.exists():
        make_copies(whole, COPIES)
    if not corpus.exists():
        first_copies(whole, copies, corpus)
    if not (folder / "results").exists():
        submit_in(folder, STUDIES[study]({"path": str(corpus)}), "--workers", "1", traced=True)
    (peak,) = re.findall(r"coordinator's peak: ([\d.]+)", (folder / "log").read_text())
    return Run(folder, copies * HOURS_PER_COPY, float(peak))


def show_sizes(run: Run) -> None:
    jobs = read_trace(run.folder / "trace.jsonl").values()
    stored = Store(str(run.folder / ".speechgrid")).size() / 1e6
    print(f" {run.folder.name}: {run.hours:.1f} hours, {len(jobs):,} jobs")
    show("CPU seconds of all jobs", sum(job.seconds for job in jobs))
    show("the coordinator's peak memory, MB", run.megabytes, most=400)
    show("the peak of the process that ran every job, MB", max(job.megabytes for job in jobs), most=1000)
    show("the longest message, kB", max(job.message for job in jobs) / 1000, most=64)
    show("the store, over the audio as 16-bit WAV", stored / WAV_MEGABYTES_PER_HOUR / run.hours, most=1)


def show_replays(run: Run, cluster: Cluster) -> None:
    with TemporaryDirectory() as out:
        reporting = coordinator("report", "--store", run.folder / ".speechgrid", "--out", out).cpu
    show("CPU seconds of starting the coordinator and writing the report", reporting)
    for times, slots in product((1, 10), SLOTS):
        planning, working, work, jobs = replay(run.folder, cluster._replace(slots=slots), times)
        print(
            f"  simulated, {times * run.hours:,.0f} hours on {slots} slots: {jobs:,} jobs, of {work:,.0f} s"
        )
        show("  seconds of planning", planning)
        show("  seconds after that", working)
        show("  efficiency", work / slots / (planning + working), least=0.7)


def measure(root: Path) -> None:
    warmup.main()
    small, larger = (real_run(root, "gibberish", copies) for copies in (1, 10))
    growth = larger.megabytes / small.megabytes
    show("the coordinator's peak memory at 19 hours, over that at 1.9", growth, most=1.25)
    cluster = Cluster(max(SLOTS), CORES, *on_a_rig(message_costs))
    show("the coordinator's CPU for each job, ms", 1000 * cluster.dispatch)
    show("a worker's and Redis's, ms", 1000 * cluster.latency)
    show("seconds until a worker takes jobs from a new queue", cluster.joining)
    for run in (real_run(root, "gibberish", COPIES), real_run(root, "phones", COPIES)):
        show_sizes(run)
        show_replays(run, cluster)


def main() -> None:
    with TemporaryDirectory() as folder:
        measure(Path(folder))


if __name__ == "__main__":
    measure(Path(sys.argv[1]).resolve()) if sys.argv[1:] else main()
