"""The experiments that the benchmarks time, and a run of one from an empty store."""

import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pandas as pd

from benchmarks.measure import speech_data
from speechgrid_coordinator.experiment_file import load
from speechgrid_coordinator.grid.graph import inputs_of
from speechgrid_coordinator.submit import plan
from speechgrid_shared.store import Store

KNITTEL_TASKS = {
    "Top Two": ["the", "a"],
    "Top Four": ["the", "a", "to", "of"],
    "Three Alike": ["in", "is", "it"],
    "Four Different": ["the", "to", "and", "he"],
}


class Submitted(NamedTuple):
    wall: float
    cpu: float
    computing: float  # wall seconds from the first job's start to the last one's end
    megabytes: float  # of the largest process
    jobs: list  # the final jobs
    seconds: dict  # each job's, by key
    tables: dict

    def stages(self, label=""):
        """The seconds of each stage, for the final jobs whose label holds this and all that they rest on."""
        seconds = Counter()
        for job in _with_inputs([job for job in self.jobs if label in job.label]):
            seconds[job.stage] += self.seconds[job.key]
        return seconds


def librispeech():
    folder = speech_data() / "librispeech"
    return {"path": str(folder / "audio"), "alignments": str(folder / "alignments")}


def gibberish(corpus, **settings):
    """Knittel's Table 1, by her protocol."""
    study = {"kind": "gibberish", "corpus": "libri", "protocol": "paper", "tasks": KNITTEL_TASKS}
    return {"corpora": {"libri": corpus}, "experiments": {"common-words": study | settings}}


def digits(split):
    corpus = {"path": str(speech_data() / "fsdd/recordings"), "pattern": "{word}_{speaker}_{take}.wav"}
    return {
        "corpora": {"fsdd": corpus},
        "experiments": {"digits": {"kind": "recognition", "corpus": "fsdd", "split": split}},
    }


def word_test(speakers=(5, 26), sets=("small", "large"), **settings):
    """Gałka et al.'s Table 1: 500 words of one speaker, from a dictionary of 2,270."""
    lists = speech_data() / "arctic/word-test"
    adaptation = {name: str(lists / f"{name}.txt") for name in sets}
    study = {
        "kind": "training-data",
        "support": {"corpus": "libri", "speakers": speakers},
        "target": {"corpus": "bdl", "adaptation": adaptation, "test": str(lists / "test-words.tsv")},
        "dictionary": str(lists / "dictionary.txt"),
        "features": ["wavelet", "mfcc"],
        "recognisers": ["dtw", "mwld"],
        "pruning": ["none", "(R-P)*U", "R-P", "U*R/P", "R/P", "random"],
    }
    corpora = {"libri": librispeech(), "bdl": {"path": str(speech_data() / "arctic/audio")}}
    return {"corpora": corpora, "experiments": {"words": study | settings}}


def write(content, folder):
    (file := Path(folder, "experiments.yaml")).write_text(json.dumps(content))
    return file


def submit(content, *arguments):
    with TemporaryDirectory() as folder:
        file, (name,) = write(content, folder), content["experiments"]
        command = [Path(sys.executable).with_name("coordinator"), "submit", file, *arguments]
        with Path(folder, "log").open("w+") as log:
            began = time.perf_counter()
            process = subprocess.Popen(
                command, cwd=folder, stdout=log, stderr=log, env=os.environ | {"XDG_CACHE_HOME": folder}
            )
            _, status, usage = os.wait4(process.pid, 0)
            wall, output = time.perf_counter() - began, Path(log.name).read_text()
        assert not status, output
        computing = float(re.search(r"failed in ([\d.]+) s", output)[1])
        tables = {path.stem: pd.read_csv(path) for path in Path(folder, "results", name).glob("*.csv")}
        store = Store(f"{folder}/.speechgrid")
        (jobs,) = map(next, plan(load(file), store, progress=False).values())
        seconds = {job.key: store.receipt(job.key).seconds for job in _with_inputs(jobs)}
    cpu = usage.ru_utime + usage.ru_stime
    return Submitted(wall, cpu, computing, usage.ru_maxrss / 1000, jobs, seconds, tables)


def _with_inputs(jobs):
    found, waiting = {}, list(jobs)
    while waiting:
        if (job := waiting.pop()).key not in found:
            found[job.key] = job
            waiting += inputs_of(job)
    return found.values()
