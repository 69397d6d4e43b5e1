"""The peak memory of jobs on one recording of three hours, in stereo at 48 kHz. Needs 2.2 GB of disk."""

from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from benchmarks.experiments import librispeech, submit_in
from benchmarks.measure import show
from speechgrid_coordinator.corpora.loading import load_corpus
from speechgrid_coordinator.corpora.settings import CorpusSettings

RATE, SECONDS = 48_000, 3 * 3600
STUDIES = {
    "words": {"kind": "gibberish", "tasks": {"Two": ["the", "a"]}, "mixtures": [5]},
    "sentences": {"kind": "recognition", "recogniser": "phone-hmm", "mixtures": 1, "context": False}
    | {"most_frequent": 5, "split": {"folds": 2}},
}


def make_recording(folder: Path) -> None:
    """The LibriSpeech sample end to end, and again, with its words in a CTM file."""
    folder.mkdir()
    utterances, lines = load_corpus("sample", CorpusSettings(**librispeech())).utterances, []
    with soundfile.SoundFile(folder / "talk.wav", "w", RATE, 2, "PCM_16") as file:
        for cut in cycle(utterances):
            samples, rate = soundfile.read(cut.audio.path, dtype="int16")
            if (offset := file.frames / RATE) + len(samples) / rate > SECONDS:
                break
            file.write(np.repeat(samples, 2 * RATE // rate).reshape(-1, 2))
            lines += [
                f"talk 1 {offset + start:.3f} {end - start:.3f} {word}\n"
                for word, start, end in cut.word_spans
            ]
    (folder / "talk.ctm").write_text("".join(lines))


def main() -> None:
    with TemporaryDirectory() as folder:
        make_recording(corpus := Path(folder, "corpus"))
        for name, study in STUDIES.items():
            content = {
                "corpora": {"talk": {"path": str(corpus)}},
                "experiments": {name: study | {"corpus": "talk"}},
            }
            jobs = submit_in(Path(folder, name), content, "--workers", "1", traced=True).jobs.values()
            show(f"training on its {name}: the jobs' peak, MB", max(job.megabytes for job in jobs), most=1000)
