"""`coordinator score` against sclite with sc_stats and against a jiwer script, and on one long utterance."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

from benchmarks.measure import Skipped, best_time, coordinator, run, show, speech_data

SYSTEMS = ("rnnt", "rnnt-lm", "biased-1000", "biased-2000")
COPIES, LONG = 10, 10_000
JIWER = Path(__file__).parent / "peers" / "jiwer_wer.py"


def texts_of(name: str) -> dict[str, str]:
    lines = (speech_data() / "hypotheses" / "test-other" / f"{name}.tsv").read_text("utf-8").splitlines()
    return dict(line.split("\t") for line in lines)


def write_copies(folder: Path) -> None:
    for name in ("reference", *SYSTEMS):
        rows = [(f"{key}-{copy}", text) for copy in range(COPIES) for key, text in texts_of(name).items()]
        (folder / f"{name}.tsv").write_text("".join(f"{key}\t{text}\n" for key, text in rows), "utf-8")
        (folder / f"{name}.trn").write_text("".join(f"{text} ({key})\n" for key, text in rows), "utf-8")


def sclite_with_tests(folder: Path) -> None:
    for name in SYSTEMS:
        files = ["-r", folder / "reference.trn", "trn", "-h", folder / f"{name}.trn", "trn", name]
        run("sctk", "sclite", *files, "-i", "rm", "-o", "sum", "sgml", "-f", "0")
    alignments = b"".join((folder / f"{name}.trn.sgml").read_bytes() for name in SYSTEMS)
    tests = ["sctk", "sc_stats", "-p", "-t", "mapsswe", "sign", "wilc", "-u", "-n", "tests", "-O", folder]
    subprocess.run(tests, input=alignments, check=True, capture_output=True)


def long_utterance(folder: Path) -> tuple[float, float]:
    """The seconds and the peak megabytes of the whole command."""
    reference, hypotheses = texts_of("reference"), texts_of(SYSTEMS[0])
    said, heard = [], []
    for key, text in reference.items():
        if len(said) < LONG:
            said += text.split()
            heard += hypotheses[key].split()
    files = folder / "long-reference.tsv", folder / "long.tsv"
    for file, words in zip(files, (said, heard), strict=True):
        file.write_text(f"talk-1\t{' '.join(words)}\n", "utf-8")
    command = [Path(sys.executable).with_name("coordinator"), "score", *files, "--out", folder / "long"]
    began = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return time.perf_counter() - began, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    if not shutil.which("sctk") or not find_spec("jiwer"):
        raise Skipped("it needs Debian's sctk and jiwer")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        seconds, megabytes = min(long_utterance(folder) for _ in range(3))
        show(f"seconds to score one utterance of {LONG:,} words", seconds, most=1)
        show("its peak memory in MB", megabytes, most=200)

        write_copies(folder)
        files = [folder / f"{name}.tsv" for name in ("reference", *SYSTEMS)]
        ours = best_time(lambda: coordinator("score", *files, "--out", folder / "out"), repeats=3)
        show(f"seconds to score four systems on test-other, {COPIES} times over", ours)
        peers = {
            "sclite with sc_stats": lambda: sclite_with_tests(folder),
            "a jiwer script, with WER and CER": lambda: run(sys.executable, JIWER, "--cer", *files),
            "a jiwer script, with WER alone": lambda: run(sys.executable, JIWER, *files),
        }
        for peer, work in peers.items():
            show(f"its time / that of {peer}", ours / best_time(work, repeats=2), most=0.5)
