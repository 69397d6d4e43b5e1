"""What the Kaldi recipes share: a folder in which to run its programs, and the clips in its formats.

A table of clips has no header. Its tab-separated columns are speaker, audio and text, and optionally start
and end in seconds.
"""

import os
import resource
import shutil
import subprocess
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import soundfile


class Part(NamedTuple):
    """The training or the test clips, by their keys."""

    words: dict[str, list[str]]
    samples: dict[str, int]
    rate: int


def kaldi_programs() -> Path | None:
    """The folder of Kaldi's programs: under KALDI_PREFIX, or else on the PATH."""
    prefix = os.environ.get("KALDI_PREFIX")
    found = shutil.which("gmm-est", path=f"{prefix}/bin" if prefix else None)
    return Path(found).resolve().parent if found else None


class Kaldi:
    def __init__(self, folder: Path):
        if (programs := kaldi_programs()) is None:
            raise SystemExit("Kaldi's programs are neither on the PATH nor under KALDI_PREFIX")
        one_core = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        self.environment = os.environ | one_core | {"PATH": f"{programs}:{os.environ['PATH']}", "LC_ALL": "C"}
        self.folder, self._spent = folder, 0.0

    def run(self, *commands: str) -> str:
        """The output of shell commands, run one after the other."""
        script = " && ".join(commands)
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", script],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise SystemExit(f"{script}\n{done.stderr[-2000:]}")
        return done.stdout

    def write(self, name: str, lines: Iterable[object]) -> None:
        (self.folder / name).write_text("".join(f"{line}\n" for line in lines))

    def lap(self) -> float:
        """The CPU seconds of the programs since the last lap."""
        usage, before = resource.getrusage(resource.RUSAGE_CHILDREN), self._spent
        self._spent = usage.ru_utime + usage.ru_stime
        return self._spent - before

    def prepare(self, name: str, table: Path) -> Part:
        """Write the clips, and NAME.scp, NAME.utt2spk, NAME.spk2utt and NAME.text."""
        words, lengths = {}, {}
        for index, line in enumerate(table.read_text().splitlines()):
            speaker, audio, text, *span = line.split("\t")
            samples, rate = soundfile.read(audio)
            if span:
                samples = samples[round(float(span[0]) * rate) : round(float(span[1]) * rate)]
            key = f"{speaker}+{name}{index:06}"
            soundfile.write(self.folder / f"{key}.wav", samples, rate)
            words[key], lengths[key] = text.lower().split(), len(samples)
        keys = sorted(words)
        self.write(f"{name}.scp", (f"{key} {key}.wav" for key in keys))
        self.write(f"{name}.utt2spk", (f"{key} {_speaker(key)}" for key in keys))
        self.write(f"{name}.spk2utt", (" ".join([speaker, *own]) for speaker, own in groupby(keys, _speaker)))
        self.write(f"{name}.text", (" ".join([key, *words[key]]) for key in keys))
        return Part({key: words[key] for key in keys}, lengths, rate)

    def write_transcripts(self, name: str, part: Part, numbers: dict[str, int], unknown: int = 0) -> None:
        spelt = {
            key: [str(numbers.get(word, unknown)) for word in words] for key, words in part.words.items()
        }
        self.write(name, (" ".join([key, *words]) for key, words in spelt.items()))

    def word_error_rate(self, transcripts: str, words: dict[int, str]) -> float:
        """In percent, of test transcripts in words' numbers. Numbers that are not given are not words."""
        lines = (line.split() for line in transcripts.splitlines())
        self.write(
            "hyp", (" ".join([key, *(words.get(int(n), "") for n in numbers)]) for key, *numbers in lines)
        )
        return float(self.run("compute-wer --text --mode=all ark:test.text ark:hyp").split()[1])


def topology_entry(phones: Iterable[int], moves: list[dict[int, float]]) -> str:
    """From each emitting state's probability of moving to each other."""
    lines = ["<TopologyEntry> <ForPhones>", *map(str, phones), "</ForPhones>"]
    for state, own in enumerate(moves):
        transitions = " ".join(f"<Transition> {target} {probability}" for target, probability in own.items())
        lines.append(f"<State> {state} <PdfClass> {state} {transitions} </State>")
    return "\n".join([*lines, f"<State> {len(moves)} </State> </TopologyEntry>"])


def left_to_right(states: int) -> list[dict[int, float]]:
    return [{state: 0.75, state + 1: 0.25} for state in range(states)]


def one_word_grammar(numbers: Iterable[int]) -> list[str]:
    return [*(f"0 1 {number} {number}" for number in numbers), "1"]


def _speaker(key: str) -> str:
    return key.rpartition("+")[0]
