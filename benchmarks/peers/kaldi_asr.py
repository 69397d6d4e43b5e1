"""Kaldi's usual GMM ladder: monophones, triphones, LDA+MLLT, and speaker-adaptive training with fMLLR.

python -m benchmarks.peers.kaldi_asr TRAIN.tsv TEST.tsv (MODEL.arpa[.gz] | WORDS.txt)

The tables are described in kaldi_tools.py. With WORDS.txt, each test clip is one of its words. The schedule
and the beams are those of Kaldi's mini_librispeech recipe, without its pronunciation probabilities. Two
things favour Kaldi, as they do there: the language model's weight is chosen on the test set, and the decoding
without fMLLR still takes out each test speaker's mean. Times are CPU seconds.
"""

import argparse
import gzip
from collections.abc import Callable, Container
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.peers.kaldi_lexicon import UNKNOWN, read_dictionary, write_language
from benchmarks.peers.kaldi_tools import Kaldi, one_word_grammar

SCALES = "--transition-scale=1.0 --acoustic-scale=0.1 --self-loop-scale=0.1"
MONOPHONE_REALIGNMENTS = {*range(1, 11), 12, 14, 16, 18, 20, 23, 26, 29, 32, 35, 38}
REALIGNMENTS, TRANSFORM_PASSES = {10, 20, 30}, {2, 4, 6, 12}
BOOST = 1.25  # of silence, in the first two stages
SPEECH_POSTERIORS = "ali-to-post ark:ali ark:- | weight-silence-post 0.0 1:2 mdl ark:- ark:-"
ACOUSTIC_SCALE = "--acoustic-scale=0.083333"
SEARCH = f"gmm-latgen-faster {ACOUSTIC_SCALE} --allow-partial=true --lattice-beam=6"
LATTICE_POSTERIORS = (
    f"lattice-to-post {ACOUSTIC_SCALE} ark:- ark:- | weight-silence-post 0.01 1:2 mdl ark:- ark:-"
)


class Ladder(Kaldi):
    def features(self, part: str, rate: int) -> None:
        self.run(
            f"compute-mfcc-feats --sample-frequency={rate} --use-energy=false --snip-edges=false"
            f" scp:{part}.scp ark:raw",
            f"compute-cmvn-stats --spk2utt=ark:{part}.spk2utt ark:raw ark:cmvn",
            f"apply-cmvn --utt2spk=ark:{part}.utt2spk ark:cmvn ark:raw ark:plain",
            f"add-deltas ark:plain ark:{part}.deltas",
            f"splice-feats --left-context=3 --right-context=3 ark:plain ark:{part}.spliced",
        )

    def monophones(self, keys: list[str], gaussians: int) -> None:
        self.write("short.ids", keys)
        self.run(
            "subset-feats --include=short.ids ark:train.deltas ark:feats",
            "grep -wFf short.ids train.int > short.int",
            "gmm-init-mono --shared-phones=sets"
            " --train-feats='ark:subset-feats --n=10 ark:feats ark:- |' topo 39 mdl tree",
            "compile-train-graphs tree mdl L.fst ark:short.int ark:graphs",
            "align-equal-compiled ark:graphs ark:feats ark:ali",
            "gmm-acc-stats-ali mdl ark:feats ark:ali acc",
            "gmm-est --min-gaussian-occupancy=3 mdl acc mdl",
        )
        self._estimate(40, 127, min(1000, gaussians), MONOPHONE_REALIGNMENTS, BOOST)

    def triphones(self, leaves: int, gaussians: int) -> None:
        self.run("cp train.deltas feats", "compile-train-graphs tree mdl L.fst ark:train.int ark:graphs")
        self._align(BOOST)
        self._new_tree(leaves)
        self._estimate(35, leaves, gaussians, REALIGNMENTS, BOOST)

    def lda_mllt(self, leaves: int, gaussians: int) -> None:
        self._align()
        self.run(
            f"{SPEECH_POSTERIORS} | acc-lda --rand-prune=4.0 mdl ark:train.spliced ark:- lacc",
            "est-lda --dim=40 lda lacc",
            "transform-feats lda ark:train.spliced ark:feats",
        )
        self._new_tree(leaves)
        self._estimate(35, leaves, gaussians, REALIGNMENTS, transform=self._mllt)

    def speaker_adaptive(self, leaves: int, gaussians: int) -> None:
        """Also makes first.mdl, for frames that have no transform yet."""
        self._align()
        self.run("cp feats unadapted")
        self._fmllr()
        self._new_tree(leaves)
        self._estimate(35, leaves, gaussians, REALIGNMENTS, transform=self._fmllr)
        self.run(
            "ali-to-post ark:ali ark:- | gmm-acc-stats-twofeats mdl ark:feats ark:unadapted ark:- acc",
            "gmm-est --remove-low-count-gaussians=false mdl acc first.mdl",
        )

    def graph(self) -> None:
        self.run(
            "fsttablecompose Lm.fst G.fst | fstdeterminizestar --use-log=true | fstminimizeencoded"
            " | fstpushspecial"
            " | fstarcsort --sort_type=ilabel | fstcomposecontext --read-disambig-syms=marks labels"
            " | fstarcsort --sort_type=ilabel > CLG.fst",
            "make-h-transducer --disambig-syms-out=dt labels tree mdl > H.fst",
            "fsttablecompose H.fst CLG.fst | fstdeterminizestar --use-log=true | fstrmsymbols dt"
            " | fstrmepslocal"
            " | fstminimizeencoded | add-self-loops --self-loop-scale=0.1 --reorder=true mdl"
            " | fstconvert --fst_type=const > HCLG.fst",
        )

    def decode(self) -> None:
        self.run(
            "transform-feats lda ark:test.spliced ark:t0",
            f"{SEARCH} --beam=10 --max-active=2000 first.mdl HCLG.fst ark:t0 ark:first.lat",
        )

    def decode_with_fmllr(self) -> None:
        self.run(
            f"cat first.lat | {LATTICE_POSTERIORS} | gmm-post-to-gpost first.mdl ark:t0 ark:- ark:-"
            " | gmm-est-fmllr-gpost --spk2utt=ark:test.spk2utt mdl ark:t0 ark:- ark:turns",
            "transform-feats --utt2spk=ark:test.utt2spk ark:turns ark:t0 ark:t1",
            f"{SEARCH} --beam=13 --max-active=7000 --determinize-lattice=false mdl HCLG.fst ark:t1 ark:raw.la"
            "t",
            f"lattice-determinize-pruned {ACOUSTIC_SCALE} --beam=4 ark:raw.lat ark:- | {LATTICE_POSTERIORS}"
            " | gmm-est-fmllr --spk2utt=ark:test.spk2utt mdl ark:t1 ark:- ark:turns",
            "transform-feats --utt2spk=ark:test.utt2spk ark:turns ark:t1 ark:t2",
            "gmm-rescore-lattice mdl ark:raw.lat ark:t2 ark:-"
            f" | lattice-determinize-pruned {ACOUSTIC_SCALE} --beam=6 ark:- ark:final.lat",
        )

    def least_error_rate(self, lattices: str, words: dict[int, str]) -> float:
        paths = (
            self.run(
                f"lattice-scale --inv-acoustic-scale={weight} ark:{lattices} ark:-"
                f" | lattice-add-penalty --word-ins-penalty={penalty} ark:- ark:-"
                " | lattice-best-path ark:- ark,t:-"
            )
            for weight, penalty in product(range(9, 20, 2), (0, 0.5))
        )
        return min(self.word_error_rate(transcripts, words) for transcripts in paths)

    def _align(self, boost: float = 1.0) -> None:
        model = f"'gmm-boost-silence --boost={boost} 1 mdl - |'"
        self.run(
            f"gmm-align-compiled {SCALES} --beam=10 --retry-beam=40 {model} ark:graphs ark:feats ark:ali"
        )

    def _estimate(
        self,
        passes: int,
        fewest: int,
        most: int,
        realignments: Container[int],
        boost: float = 1.0,
        transform: Callable[[], None] | None = None,
    ) -> None:
        for number in range(1, passes):
            if number in realignments:
                self._align(boost)
            if transform and number in TRANSFORM_PASSES:
                transform()
            gaussians = min(most, fewest + (most - fewest) * number // (passes - 10))
            self.run(
                "gmm-acc-stats-ali mdl ark:feats ark:ali acc",
                f"gmm-est --power=0.25 --mix-up={gaussians} mdl acc mdl",
            )

    def _new_tree(self, leaves: int) -> None:
        self.run(
            "acc-tree-stats --ci-phones=1:2 mdl ark:feats ark:ali stats",
            "cluster-phones stats sets questions",
            "cat extra >> questions",
            "compile-questions topo questions qst",
            f"build-tree --max-leaves={leaves} stats roots qst topo tree",
            "gmm-init-model tree stats topo new",
            "convert-ali mdl new tree ark:ali ark:converted",
            "mv converted ali",
            "mv new mdl",
            "compile-train-graphs tree mdl L.fst ark:train.int ark:graphs",
        )

    def _mllt(self) -> None:
        self.run(
            f"{SPEECH_POSTERIORS} | gmm-acc-mllt --rand-prune=4.0 mdl ark:feats ark:- macc",
            "est-mllt turn macc",
            "gmm-transform-means turn mdl mdl",
            "compose-transforms turn lda lda",
            "transform-feats lda ark:train.spliced ark:feats",
        )

    def _fmllr(self) -> None:
        self.run(
            f"{SPEECH_POSTERIORS} | gmm-est-fmllr --spk2utt=ark:train.spk2utt mdl ark:feats ark:- ark:turns",
            "transform-feats --utt2spk=ark:train.utt2spk ark:turns ark:feats ark:next",
            "mv next feats",
        )


def unigrams(arpa: str) -> list[str]:
    section = arpa.split("\\1-grams:")[1].split("\\")[0]
    return [line.split()[1] for line in section.strip().splitlines()]


def recipe(kaldi: Ladder, options: argparse.Namespace) -> None:
    train, test = kaldi.prepare("train", options.train), kaldi.prepare("test", options.test)
    with (gzip.open if options.grammar.suffix == ".gz" else open)(options.grammar, "rt") as file:
        grammar = file.read()
    isolated = ".arpa" not in options.grammar.suffixes
    listed = grammar.split() if isolated else unigrams(grammar)
    spoken = (word for text in train.words.values() for word in text)
    numbers = write_language(kaldi, [*listed, *spoken], read_dictionary(options.dictionary))
    words = {number: word for word, number in numbers.items() if number != UNKNOWN}
    kaldi.write_transcripts("train.int", train, numbers, UNKNOWN)
    shortest = sorted(train.samples, key=train.samples.__getitem__)

    kaldi.lap()
    kaldi.features("train", train.rate)
    kaldi.features("test", test.rate)
    kaldi.monophones(shortest if isolated else shortest[: len(shortest) // 3], options.gaussians)
    kaldi.triphones(options.leaves, options.gaussians)
    larger = options.leaves * 5 // 4, options.gaussians * 3 // 2
    kaldi.lda_mllt(*larger)
    kaldi.speaker_adaptive(*larger)
    training = kaldi.lap()

    if isolated:
        kaldi.write("G.txt", one_word_grammar(numbers[word] for word in listed if word in numbers))
        kaldi.run("fstcompile G.txt | fstarcsort > G.fst")
    else:
        kaldi.write("G.arpa", [grammar])
        kaldi.run("arpa2fst --disambig-symbol='#0' --read-symbol-table=words.txt G.arpa G.fst")
    kaldi.graph()
    print(f"training: train_s={training:.1f} graph_s={kaldi.lap():.1f}", flush=True)

    kaldi.decode()
    first = kaldi.lap()
    kaldi.decode_with_fmllr()
    both = first + kaldi.lap()
    print(f"unadapted: wer={kaldi.least_error_rate('first.lat', words)} decode_s={first:.1f}")
    print(f"adapted: wer={kaldi.least_error_rate('final.lat', words)} decode_s={both:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("train", "test", "grammar"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--dictionary", type=Path, help="by default, CMUdict")
    parser.add_argument("--leaves", type=int, default=2000)
    parser.add_argument("--gaussians", type=int, default=10000)
    with TemporaryDirectory() as folder:
        recipe(Ladder(Path(folder)), parser.parse_args())


if __name__ == "__main__":
    main()
