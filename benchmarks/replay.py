"""A traced run again on a simulated cluster, on its own corpus or on one that is several times as large."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import cycle
from math import ceil
from pathlib import Path
from statistics import mean
from typing import Any
from unittest.mock import patch

import msgspec

from benchmarks.simulation import Cluster, Simulated, simulate
from benchmarks.tracing import Traced, read_trace, repeatable_keys
from speechgrid_coordinator.cuts.cut_set import CutSet, Shard
from speechgrid_coordinator.cuts.scanning import Scanner
from speechgrid_coordinator.experiment_file import load
from speechgrid_coordinator.splits.folds import Splitting
from speechgrid_coordinator.submit import plans
from speechgrid_shared.jobs import Input, Job
from speechgrid_shared.kinds.corpora import ScanPart
from speechgrid_shared.store import Store

SUMS = ("combine", "update")
WHOLE = ("list", "settle", "split")


def replay(folder: Path, cluster: Cluster, times: float = 1) -> Simulated:
    """`folder` is that of `experiments.submit_in`."""
    store = _LargerStore(folder / ".speechgrid", times)
    scan, settling, split = Scanner.scan, Scanner._settling, Splitting.job
    real: dict[str, CutSet] = {}

    def larger_scan(*arguments: Any) -> Any:
        real.update((yield from scan(*arguments)))
        return {name: _larger(corpus, times) for name, corpus in real.items()}

    def larger_settling(*arguments: Any) -> Job:
        job = settling(*arguments)
        more = round((times - 1) * sum(source.kind == "scan" for source in job.inputs))
        job.inputs += [Job(ScanPart(Input(str(at)), "a copy"), label=job.label) for at in range(more)]
        return job

    def larger_split(splitting: Splitting) -> Job:
        """Under the key of the real corpus's split, whose result the plan then reads."""
        job = split(splitting)
        job.key = split(splitting._replace(corpus=real[splitting.corpus.name])).key
        return job

    with (
        repeatable_keys(),
        patch.multiple(Scanner, scan=larger_scan, _settling=larger_settling),
        patch.object(Splitting, "job", larger_split),
    ):
        timing = _Timing(read_trace(folder / "trace.jsonl"), times)
        return simulate(plans(load(folder / "experiments.yaml"), store), cluster, timing.seconds_of, store)


class _Timing:
    """A larger corpus has more jobs of the same size. Those that take a whole corpus grow in proportion."""

    def __init__(self, traced: Mapping[str, Traced], times: float):
        self._traced, self._times = traced, times
        self._alike = defaultdict(list)
        for job in traced.values():
            self._alike[_likeness(job)].append(job)
        self._turns = {likeness: cycle(jobs) for likeness, jobs in self._alike.items()}

    def seconds_of(self, job: Any) -> float:
        if job.key in self._traced:
            return self._traced[job.key].seconds * (self._times if job.kind in WHOLE else 1)
        if job.kind not in SUMS:
            alike = next(self._turns[_likeness(job)])
            sets = sum(source.kind == "gather" for source in job.inputs) or 1
            return (
                alike.seconds * sets / (sum(self._traced[key].kind == "gather" for key in alike.inputs) or 1)
            )
        updating = self._alike["update", job.label]
        adding = self._alike["combine", job.label] or updating
        each_term = sum(own.seconds for own in adding) / sum(len(own.inputs) for own in adding)
        if job.kind == "combine":
            return each_term * len(job.inputs)
        return mean(own.seconds + each_term * max(0, len(job.inputs) - len(own.inputs)) for own in updating)


def _likeness(job: Job | Traced) -> tuple[str, str]:
    """A label names the model and the pass."""
    return job.kind, job.label.partition(", shard ")[0]


def _larger(corpus: CutSet, times: float) -> CutSet:
    """Its shards again, under other keys and speakers' names."""
    shards = list(corpus.shards)
    for place in range(len(shards), round(times * len(shards))):
        copy, original = divmod(place, len(corpus.shards))
        cuts, audio, summary = shards[original]
        speakers = {f"{name}/{copy}": seconds for name, seconds in summary.speakers.items()}
        shards.append(
            Shard(Input(f"{cuts.key}/{copy}"), audio, msgspec.structs.replace(summary, speakers=speakers))
        )
    words = {word: count * ceil(times) for word, count in corpus.words.items()}
    return replace(corpus, shards=shards, words=words)


class _LargerStore(Store):
    """Its splits have more to train on, and the jobs that never ran have nothing to say."""

    def __init__(self, folder: Path, times: float):
        super().__init__(str(folder))
        self._times = times

    def summary(self, key: str) -> Mapping[str, Any]:
        summary = super().summary(key) if self._times == 1 or self.has(key) else {}
        for fold in summary.get("folds", ()):
            fold["train_seconds"] *= self._times
        return summary
