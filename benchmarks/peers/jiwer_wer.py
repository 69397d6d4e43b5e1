"""The script that a jiwer user would write: error rates, with a paired bootstrap over speakers.

python benchmarks/peers/jiwer_wer.py [--cer] REFERENCE.tsv HYPOTHESES.tsv...
"""

import argparse
from itertools import combinations
from pathlib import Path

import jiwer
import numpy as np

RESAMPLES = 1000


def read(path: Path) -> dict[str, str]:
    return dict(line.split("\t") for line in path.read_text("utf-8").splitlines())


def score(reference_file: Path, hypothesis_files: list[Path], cer: bool) -> None:
    reference = read(reference_file)
    said = list(reference.values())
    speakers, speaker = np.unique([name.split("-")[0] for name in reference], return_inverse=True)
    draws = np.random.default_rng(0).integers(len(speakers), size=(RESAMPLES, len(speakers)))
    words = np.bincount(speaker, [len(text.split()) for text in said])
    resampled = {}
    for path in hypothesis_files:
        hypotheses = read(path)
        heard = [hypotheses[name] for name in reference]
        output = jiwer.process_words(said, heard)
        errors = [
            sum(
                max(chunk.ref_end_idx - chunk.ref_start_idx, chunk.hyp_end_idx - chunk.hyp_start_idx)
                for chunk in chunks
                if chunk.type != "equal"
            )
            for chunks in output.alignments
        ]
        resampled[path.stem] = np.bincount(speaker, errors)[draws].sum(axis=1) / words[draws].sum(axis=1)
        interval = np.quantile(resampled[path.stem], [0.025, 0.975])
        print(path.stem, output.wer, interval, jiwer.cer(said, heard) if cer else "")
    for first, second in combinations(resampled, 2):
        share = np.mean(resampled[first] > resampled[second])
        print(first, second, 2 * min(share, 1 - share))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--cer", action="store_true")
    parser.add_argument("reference", type=Path)
    parser.add_argument("hypotheses", type=Path, nargs="+")
    arguments = parser.parse_args()
    score(arguments.reference, arguments.hypotheses, arguments.cer)
