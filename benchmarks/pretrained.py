"""Pretrained models against the transformers loop and faster-whisper: error rate, CPU time and memory.

python -m benchmarks.pretrained [--set dev] [--share 0.25] [--model whisper] [--no-peers]

Each system runs on one core in a process of its own. Its time covers reading and decoding the audio. The
time to start, which is to import, convert and load, is shown apart.
"""

import argparse
import resource
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import soundfile

from benchmarks.measure import Skipped, show, speech_data
from speechgrid_worker.pretrained import convert, load_transcriber, locate

MODELS = {"wav2vec2": "facebook/wav2vec2-base-960h", "whisper": "openai/whisper-tiny"}
LEAST_SPEED = {"wav2vec2": 3, "whisper": 2}
MOST_POINTS = {"wav2vec2": 0.2, "whisper": 0.3}


class Outcome(NamedTuple):
    texts: list[str]
    start: float
    cpu: float
    megabytes: float


def ours(name: str, files: list[Path]) -> Outcome:
    model = load_transcriber(convert(locate(name).folder, "transcription"))
    return _timed(lambda samples: " ".join(model.transcribe([samples], "en")[0].words), files)


def transformers_loop(name: str, files: list[Path]) -> Outcome:
    from benchmarks.peers.transformers_asr import load

    return _timed(load(name), files)


def faster_whisper(name: str, files: list[Path]) -> Outcome:
    """At its fastest: int8, greedy, with no timestamps and no second tries."""
    from ctranslate2.converters import TransformersConverter
    from faster_whisper import WhisperModel

    with TemporaryDirectory() as folder:
        TransformersConverter(name, copy_files=["tokenizer.json"]).convert(folder, force=True)
        model = WhisperModel(folder, device="cpu", compute_type="int8", cpu_threads=1)

    def transcribe(samples: np.ndarray) -> str:
        segments, _ = model.transcribe(samples, "en", beam_size=1, temperature=0, without_timestamps=True)
        return "".join(segment.text for segment in segments)

    return _timed(transcribe, files)


def _timed(transcribe: Callable[[np.ndarray], str], files: list[Path]) -> Outcome:
    began = time.process_time()
    texts = [transcribe(soundfile.read(file, dtype="float32")[0]) for file in files]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    return Outcome(texts, began, time.process_time() - began, peak)


def _alone(system: Callable[[str, list[Path]], Outcome], name: str, files: list[Path]) -> Outcome:
    with ProcessPoolExecutor(1, get_context("forkserver")) as process:
        return process.submit(system, name, files).result()


def _references(folder: Path, share: float) -> dict[Path, str]:
    """An evenly spaced share of a LibriSpeech folder."""
    utterances = [
        (transcripts.with_name(f"{key}.ogg"), text)
        for transcripts in sorted(folder.rglob("*.trans.txt"))
        for key, text in (line.split(maxsplit=1) for line in transcripts.read_text().splitlines())
    ]
    return dict(utterances[int(n)] for n in np.arange(0, len(utterances), 1 / share))


def _compare(model: str, references: dict[Path, str], peers: bool) -> None:
    import jiwer
    from transformers import AutoTokenizer

    name, files = MODELS[model], list(references)
    normalise = AutoTokenizer.from_pretrained(name).normalize if model == "whisper" else str.lower
    said = [normalise(text) for text in references.values()]

    def measured(system: Callable[[str, list[Path]], Outcome], label: str) -> tuple[Outcome, float]:
        outcome = _alone(system, name, files)
        wer = 100 * jiwer.wer(said, [normalise(text) for text in outcome.texts])
        show(f"{model}, {label}: word error rate, %", wer)
        show(f"{model}, {label}: CPU seconds", outcome.cpu)
        show(f"{model}, {label}: CPU seconds to start", outcome.start)
        return outcome, wer

    own, own_wer = measured(ours, "speechgrid")
    show(f"{model}, speechgrid: peak memory, MB", own.megabytes, most=2000)
    if not peers:
        return
    loop, loop_wer = measured(transformers_loop, "transformers")
    show(f"{model}: points from transformers", abs(own_wer - loop_wer), most=MOST_POINTS[model])
    show(f"{model}: times as fast as transformers", loop.cpu / own.cpu, least=LEAST_SPEED[model])
    if model == "whisper":
        faster, _ = measured(faster_whisper, "faster-whisper")
        show(f"{model}: times as fast as faster-whisper", faster.cpu / own.cpu, least=1)


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=["dev", "test"], default="test")
    parser.add_argument("--share", type=float, default=1.0, help="of the utterances, from 0 to 1")
    parser.add_argument("--model", choices=MODELS)
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args(arguments)
    for package in ("faster_whisper", "jiwer", "onnx", "torch", "transformers"):
        if not find_spec(package):
            raise Skipped(f"{package} is not installed")

    references = _references(speech_data() / "librispeech-test" / options.set, options.share)
    show("seconds of speech", sum(soundfile.info(file).duration for file in references))
    for model in [options.model] if options.model else MODELS:
        _compare(model, references, not options.no_peers)


if __name__ == "__main__":
    main(sys.argv[1:])
