"""Whole-word GMM-HMMs on Kaldi's programs, with no adaptation: the quickest recipe for a small vocabulary.

python -m benchmarks.peers.kaldi_digits TRAIN.tsv TEST.tsv

The tables are described in kaldi_tools.py. Times are CPU seconds.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.peers.kaldi_tools import Kaldi, left_to_right, one_word_grammar, topology_entry

STATES, GAUSSIANS, PASSES = 8, 4, 10
SCALES = "--acoustic-scale=0.1 --self-loop-scale=0.1"


def train(kaldi: Kaldi, words: int) -> None:
    kaldi.run(
        "fstcompile L.txt | fstarcsort --sort_type=olabel > L.fst",
        "gmm-init-mono --train-feats=ark:train.feats topo 39 mdl tree",
        "compile-train-graphs tree mdl L.fst ark:train.int ark:graphs",
        "align-equal-compiled ark:graphs ark:train.feats ark:ali",
    )
    for number in range(PASSES):
        if number:
            kaldi.run(
                f"gmm-align-compiled {SCALES} --beam=20 --retry-beam=80 mdl ark:graphs"
                " ark:train.feats ark:ali"
            )
        gaussians = words * STATES * min(GAUSSIANS, 1 + number // 2)
        kaldi.run(
            "gmm-acc-stats-ali mdl ark:train.feats ark:ali acc", f"gmm-est --mix-up={gaussians} mdl acc mdl"
        )


def decode(kaldi: Kaldi) -> str:
    return kaldi.run(
        "(echo g; cat G.txt; echo)"
        " | compile-train-graphs-fsts --self-loop-scale=0.1 --transition-scale=1 tree mdl L.fst ark:- ark,t:-"
        " | tail -n +2 | fstcompile > HCLG.fst",
        "gmm-decode-faster --beam=50 --acoustic-scale=0.1 mdl HCLG.fst ark:test.feats ark,t:-",
    )


def recipe(kaldi: Kaldi, tables: dict[str, Path]) -> None:
    parts = {name: kaldi.prepare(name, table) for name, table in tables.items()}
    words = dict(
        enumerate(sorted({word for text in parts["train"].words.values() for word in text}), start=1)
    )
    kaldi.write_transcripts("train.int", parts["train"], {word: number for number, word in words.items()})
    kaldi.write("topo", ["<Topology>", topology_entry(words, left_to_right(STATES)), "</Topology>"])
    kaldi.write("L.txt", [*(f"0 0 {number} {number}" for number in words), "0"])
    kaldi.write("G.txt", one_word_grammar(words))
    for name, part in parts.items():
        kaldi.run(
            f"compute-mfcc-feats --sample-frequency={part.rate} --dither=0 scp:{name}.scp ark:-"
            f" | add-deltas ark:- ark:{name}.feats"
        )
    train(kaldi, len(words))
    print(f"training: train_s={kaldi.lap():.2f}")
    transcripts, seconds = decode(kaldi), kaldi.lap()
    print(f"unadapted: wer={kaldi.word_error_rate(transcripts, words)} decode_s={seconds:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("train", "test"):
        parser.add_argument(name, type=Path)
    with TemporaryDirectory() as folder:
        recipe(Kaldi(Path(folder)), vars(parser.parse_args()))


if __name__ == "__main__":
    main()
