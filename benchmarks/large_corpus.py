"""Large corpora: copies of the LibriSpeech sample, each with other speakers' names, gain and noise."""

import os
import shutil
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.measure import speech_data

HOURS_PER_COPY = 1.9
NOISE = 6  # on the scale of 16-bit samples


def make_copies(folder: Path, copies: int) -> None:
    """A folder for each speaker, of 16-bit WAV files and their TextGrids. A copy takes 230 MB."""
    sample, random = speech_data() / "librispeech", np.random.default_rng(0)
    noise = NOISE * random.standard_normal(2**22, np.float32)
    for source in sorted((sample / "audio").rglob("*.ogg")):
        samples, rate = soundfile.read(source, dtype="float32")
        speaker, chapter, number = source.stem.split("-")
        labels = sample / "alignments" / speaker / chapter / f"{source.stem}.TextGrid"
        for copy in range(copies):
            renamed = f"{copy + 1}{speaker:0>4}"
            audio = folder / renamed / f"{renamed}-{chapter}-{number}.wav"
            audio.parent.mkdir(parents=True, exist_ok=True)
            gain, first = random.uniform(12_000, 28_000), random.integers(len(noise) - len(samples))
            changed = gain * samples + noise[first : first + len(samples)]
            soundfile.write(audio, changed.astype(np.int16), rate)
            shutil.copy(labels, audio.with_suffix(".TextGrid"))


def first_copies(folder: Path, copies: int, smaller: Path) -> Path:
    """A smaller corpus, of links to the same files."""
    for speaker in folder.iterdir():
        if int(speaker.name[:-4]) <= copies:
            shutil.copytree(speaker, smaller / speaker.name, copy_function=os.link)
    return smaller
