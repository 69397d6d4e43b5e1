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
from benchmarks.tracing import read_trace

ROOT = Path(__file__).parent.parent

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
    tables: dict
    output: str
    jobs: dict  # by key, if the run was traced

    def stages(self, label=""):
        """The CPU seconds of each stage, for the jobs whose label holds this and all that they rest on."""
        found, waiting = {}, [key for key, job in self.jobs.items() if label in job.label]
        while waiting:
            if (job := self.jobs[waiting.pop()]).key not in found:
                found[job.key] = job
                waiting += job.inputs
        seconds = Counter()
        for job in found.values():
            seconds[job.stage] += job.seconds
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


def continuous(**settings):
    """A recogniser of running speech that learns from two hours, with a trigram of novels."""
    folders = {"train": "librispeech/audio", "dev": "librispeech-test/dev", "test": "librispeech-test/test"}
    system = {"recogniser": "phone-hmm", "language_model": str(speech_data() / "novels/trigram.arpa.gz")}
    study = {
        "kind": "transcription",
        **{role: role for role in folders},
        "systems": {"gmm": system | settings},
    }
    corpora = {role: {"path": str(speech_data() / folder)} for role, folder in folders.items()}
    return {"corpora": corpora, "experiments": {"wer": study}}


def write(content, folder):
    (file := Path(folder, "experiments.yaml")).write_text(json.dumps(content))
    return file


def submit(content, *arguments, traced=False):
    with TemporaryDirectory() as folder:
        return submit_in(Path(folder), content, *arguments, traced=traced)


def submit_in(folder, content, *arguments, traced=False):
    """The store, and the cache of what is known of audio files, are the folder's own."""
    folder.mkdir(parents=True, exist_ok=True)
    file, (name,), trace = write(content, folder), content["experiments"], folder / "trace.jsonl"
    program = ["benchmarks.tracing", trace] if traced else ["speechgrid_coordinator"]
    command = [sys.executable, "-m", *program, "submit", file, *arguments]
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"XDG_CACHE_HOME": str(folder), "PYTHONPATH": path}
    with (folder / "log").open("w") as log:
        began = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
    wall, output = time.perf_counter() - began, (folder / "log").read_text()
    assert not status, output
    return Submitted(
        wall,
        cpu=usage.ru_utime + usage.ru_stime,
        computing=float(re.search(r"failed in ([\d.]+) s", output)[1]),
        megabytes=usage.ru_maxrss / 1000,
        tables={table.stem: pd.read_csv(table) for table in (folder / "results" / name).glob("*.csv")},
        output=output,
        jobs=read_trace(trace) if traced else {},
    )
