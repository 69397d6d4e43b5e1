"""`coordinator inspect` against a plain loop over the same files, and how reading grows with the corpus."""

import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measure import best_time, coordinator, run, show, speech_data
from speechgrid_coordinator.corpora.loading import load_corpus
from speechgrid_coordinator.corpora.settings import CorpusSettings

CORPORA = ("librispeech", "arctic", "fsdd", "timit-sample")
COPIES = 10
# Open each recording's header; read each label file and split it into its words and numbers.
PLAIN_LOOP = """
import pathlib, sys, soundfile
for file in pathlib.Path(sys.argv[1]).rglob("*"):
    if file.suffix in (".wav", ".ogg"):
        soundfile.info(file)
    elif file.suffix in (".TextGrid", ".lab", ".txt", ".wrd", ".phn"):
        file.read_text().split()
"""


def main() -> None:
    data, usual = speech_data(), os.environ.copy()
    with tempfile.TemporaryDirectory() as scratch:
        cache = Path(scratch, "cache")
        # Both sides keep their bytecode, as an installed package does.
        os.environ.update(XDG_CACHE_HOME=str(cache), PYTHONPYCACHEPREFIX=str(Path(scratch, "bytecode")))
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        try:
            for name in CORPORA:
                _against_plain_loop(name, data / name, cache, repeats=3)
            _growth(data / "librispeech", Path(scratch, "large"), cache)
        finally:
            os.environ.clear()
            os.environ.update(usual)


def _first_time(cache: Path, *arguments: str | Path) -> None:
    shutil.rmtree(cache, ignore_errors=True)
    coordinator(*arguments)


def _against_plain_loop(name: str, corpus: Path, cache: Path, repeats: int) -> float:
    plain = best_time(partial(run, sys.executable, "-c", PLAIN_LOOP, corpus), repeats)
    first = best_time(partial(_first_time, cache, "inspect", corpus), repeats)
    show(f"inspect / plain loop, {name}, nothing remembered", first / plain, most=2)
    return first


def _growth(small: Path, large: Path, cache: Path) -> None:
    for copy in range(COPIES):
        for file in (file for folder in ("audio", "alignments") for file in (small / folder).rglob("*.*")):
            part, speaker, chapter, name = file.relative_to(small).parts
            made = large / part / f"{copy}x{speaker}" / chapter / f"{copy}x{name}"
            made.parent.mkdir(parents=True, exist_ok=True)
            if file.suffix == ".txt":
                made.write_text("".join(f"{copy}x{line}\n" for line in file.read_text().splitlines()))
            else:
                made.symlink_to(file)
    inspecting = _against_plain_loop(f"{COPIES}x librispeech", large, cache, repeats=1)
    once = best_time(partial(_first_time, cache, "inspect", small), 2)
    show(f"inspect, {COPIES}x corpus / 1x", inspecting / once, most=COPIES + 1)
    init = partial(_first_time, cache, "init", "--force", "--file", large.with_suffix(".yaml"))
    growth = best_time(partial(init, large), 1) / best_time(partial(init, small), 2)
    show(f"init, {COPIES}x corpus / 1x", growth, most=COPIES + 1)
    load = partial(load_corpus, "speech", CorpusSettings.model_validate({"path": small}))
    shutil.rmtree(cache)
    first = best_time(load, 1)
    show("loading librispeech, first time / with headers and digests remembered", first / best_time(load, 3))
