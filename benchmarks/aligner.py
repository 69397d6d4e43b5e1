"""The aligner's word boundaries against those that TIMIT's authors verified."""

from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.measure import coordinator, show, speech_data
from speechgrid_coordinator.corpora.loading import load_corpus
from speechgrid_coordinator.corpora.settings import from_options


def main():
    data = speech_data()
    timit, others = data / "timit-sample", [data / "librispeech/audio", data / "arctic/audio"]
    with TemporaryDirectory() as folder:
        extra = [argument for corpus in others for argument in ("--train-on", corpus)]
        coordinator("align", timit, *extra, "--out", f"{folder}/out", "--store", f"{folder}/store")
        lines = [line.split() for line in Path(folder, "out/words.ctm").read_text().splitlines()]
    found = defaultdict(list)
    for recording, _, start, length, *_ in lines:
        found[recording].append((float(start), float(start) + float(length)))
    errors = defaultdict(list)
    for utterance in load_corpus("timit", from_options(path=timit, sa_sentences=True)).utterances:
        placed = np.array(found.get(utterance.id, np.inf))
        errors[utterance.speaker] += list(
            np.abs(placed - [span[1:] for span in utterance.word_spans]).ravel()
        )
    speakers = sorted(errors)
    # The aligner's settings were chosen on every other speaker, from the first.
    # Montreal Forced Aligner 3.3.9, trained on the same speech, has 78.6% on all of them.
    groups = ("all speakers", speakers, 78.6), ("the speakers that chose no setting", speakers[1::2], 80)
    for what, chosen, least in groups:
        close = np.concatenate([errors[speaker] for speaker in chosen]) <= 0.025
        show(f"word boundaries within 25 ms, {what}, in %", 100 * close.mean(), least=least)
