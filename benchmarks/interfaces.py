"""Every command and API call on nine minutes of the demo corpus, and on ten perturbed copies of those."""

import os
import shutil
import time
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import soundfile

import speechgrid
from benchmarks.measure import coordinator, show

DEMO = Path(__file__).parent.parent / "examples" / "demo" / "corpus"
SPEAKERS = ("f1", "f2", "f3", "m1", "m2", "m3")
COPIES = 10
EXPERIMENTS = """\
corpora:
  demo: {path: corpus}
experiments:
  common: {kind: gibberish, corpus: demo, tasks: {Two: [the, a]}, mixtures: [2, 8]}
  words: {kind: recognition, corpus: demo, most_frequent: 20, split: {folds: 2}}
"""
WORDS = "kind: recognition, corpus: demo, most_frequent: 20, split: {test: {sex: m}}"
RUNNING = "kind: transcription, test: {corpus: demo, include: {sex: m}}"
FEATURES = {
    "plain": WORDS,
    "noise": WORDS + ", conditions: {babble: {noise: babble, snr: 10}}",
    "room": WORDS + ", conditions: {room: {reverb: 0.5s}}",
    "gsm": WORDS + ", conditions: {gsm: {codec: gsm}}",
    "opus": WORDS + ", conditions: {opus: {codec: opus}}",
    "speed": WORDS + ", conditions: {fast: {speed: 1.1}}",
    "by": WORDS + ", by: speaker",
    "train_size": WORDS + ", train_size: {speakers: [1, 2], draws: 2}",
    "outside": RUNNING + ", systems: {mine: {hypotheses: mine.tsv}}",
    "continuous": RUNNING
    + ", train: {corpus: demo, include: {sex: f}}, systems: {gmm: {recogniser: phone-hmm, lm_weight: 12}}",
}
# `cancel` needs a run to stop, and `schema` and `--help` read no corpus.
COMMANDS = (
    "inspect corpus",
    "init corpus --file starter.yaml",
    "submit e.yaml --dry-run",
    "submit e.yaml",
    "submit e.yaml --out cached",
    "report",
    "compare",
    "recognise word.wav",
    "status",
    "watch",
    "workers",
    "logs",
    "gc",
    "align corpus",
    "export words words.model",
    "recognise --model words.model word.wav",
    "score mine.tsv mine.tsv",
    *(f"submit {name}.yaml" for name in FEATURES),
)
CALLS: dict[str, Callable[[], object]] = {
    "run, cached": lambda: speechgrid.run("e.yaml", progress=False),
    "open_run": speechgrid.open_run,
    "Results.table": lambda: [results.table for results in speechgrid.open_run().values()],
    "Results.words": lambda: speechgrid.open_run()["words"].words().compute(),
    "Results.model": lambda: speechgrid.open_run()["words"].model(),
    "Model.to_hmmlearn": lambda: speechgrid.open_run()["common"].model().to_hmmlearn(),
    "Model.recognise": lambda: speechgrid.open_run()["words"].model(fold=2).recognise("word.wav"),
    "Run.save": lambda: speechgrid.open_run().save("saved"),
    "score": lambda: speechgrid.score("mine.tsv", "mine.tsv").table,
    **{f"run, {name}, cached": partial(speechgrid.run, f"{name}.yaml", progress=False) for name in FEATURES},
}


def make_corpus(folder: Path, copies: int) -> None:
    """Each copy has its own speakers' names and noise, so that no job is shared."""
    random = np.random.default_rng(0)
    for file in sorted(file for speaker in SPEAKERS for file in (DEMO / speaker).glob("*.ogg")):
        samples, rate = soundfile.read(file)
        for copy in range(copies):
            made = folder / "corpus" / f"c{copy}{file.parent.name}" / f"c{copy}{file.stem}.wav"
            made.parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(made, 0.9 * samples + 2e-4 * random.standard_normal(len(samples)), rate)
            shutil.copy(file.with_suffix(".TextGrid"), made.with_suffix(".TextGrid"))
    soundfile.write(folder / "word.wav", samples[rate : rate + rate // 3], rate)
    shutil.copy(DEMO / "dictionary.txt", folder / "corpus")
    (folder / "e.yaml").write_text(EXPERIMENTS)
    sexes = [f"c{copy}{speaker},{speaker[0]}\n" for copy in range(copies) for speaker in SPEAKERS]
    (folder / "corpus" / "speakers.csv").write_text("speaker,sex\n" + "".join(sexes))
    heard = [f"{file.stem}\t{'the cat and a dog ' * 6}\n" for file in folder.glob("corpus/*m?/*.wav")]
    (folder / "mine.tsv").write_text("".join(heard))
    for name, study in FEATURES.items():
        content = f"corpora: {{demo: {{path: corpus}}}}\nexperiments: {{{name}: {{{study}}}}}"
        (folder / f"{name}.yaml").write_text(content)


def timings(copies: int) -> dict[str, float]:
    steps = {command: partial(coordinator, *command.split()) for command in COMMANDS} | CALLS
    seconds = {}
    with TemporaryDirectory() as folder, chdir(folder):
        make_corpus(Path(folder), copies)
        own = {"XDG_CACHE_HOME": folder, "SPEECHGRID_STORE": "store", "SPEECHGRID_BROKER": ""}
        with patch.dict(os.environ, own):
            for name, step in steps.items():
                began = time.perf_counter()
                step()
                seconds[name] = time.perf_counter() - began
    return seconds


def main() -> None:
    timings(1)  # so that no kernel is left to compile, and no module to import
    small, large = timings(1), timings(COPIES)
    for name, seconds in small.items():
        show(f"{name} ({seconds:.3f} s): ten times the corpus / one", large[name] / seconds, most=11)
