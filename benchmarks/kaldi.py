"""Digits and the 500-word test against Kaldi's GMM recipes. Takes a quarter of an hour.

KALDI_PREFIX is where Kaldi is installed, and KALDI_RECIPES the folder of kaldi_digits.py and kaldi_words.py.
"""

import re
import sys
from statistics import mean

from benchmarks.experiments import digits, submit, word_test
from benchmarks.measure import folder_from, run, show, speech_data
from speechgrid_worker import warmup


def recipe(name, *arguments):
    """The figures that the recipe prints, for each line by what stands before its colon."""
    usage = run(sys.executable, folder_from("KALDI_RECIPES") / name, folder_from("KALDI_PREFIX"), *arguments)
    return {
        line.rpartition(":")[0]: {key: float(value) for key, value in re.findall(r"(\w+)=([\d.]+)", line)}
        for line in usage.output.splitlines()
    }


def compare_digits():
    recordings = speech_data() / "fsdd/recordings"
    speakers = sorted({file.name.split("_")[1] for file in recordings.glob("*.wav")})
    official, *folds = (
        recipe("kaldi_digits.py", recordings, test, "speaker")[""] for test in ["official", *speakers]
    )
    seen, unseen = (
        submit(digits({"test": {"take": [0, 1, 2, 3, 4]}})),
        submit(digits("leave-one-speaker-out")),
    )
    for what, ours, peers, least in (
        ("official split", seen, [official], 99.6),
        ("unseen speaker", unseen, folds, 95.4),
    ):
        theirs = 100 * mean(peer["accuracy"] for peer in peers)
        accuracy = 100 * ours.tables["table"].set_index("fold").accuracy["all"]
        show(f"digits, {what}, in % (Kaldi {theirs:.1f})", accuracy, least=least)
    theirs = sum(fold["cpu_s"] for fold in folds)
    show(f"CPU time of the six folds, over Kaldi's {theirs:.1f} s", unseen.cpu / theirs, most=1 / 3)


def compare_words():
    kaldi = recipe("kaldi_words.py")
    ours = submit(word_test([26], ["large"], features="mfcc", recognisers="phone-hmm"), "--workers", "1")
    top1 = 100 * ours.tables["table"].set_index(["support", "adaptation"]).top1
    for theirs, adaptation, label, least in (
        ("26 only", "none", ": 26, phone", 86),
        ("26+large", "large", "+ large", 95),
    ):
        mono, tri = kaldi[f"{theirs}, monophone"], kaldi[f"{theirs}, triphone (after the monophone)"]
        show(
            f"500 words, {theirs}, top-1 in % (Kaldi {100 * tri['top1']:.1f})",
            top1[26, adaptation],
            least=least,
        )
        # Adapting to the large set happens in the ranking job, and is training.
        stages, ranking = ours.stages(label), ours.stages(": 26, phone")["rank"]
        training, decoding = mono["train_s"] + tri["train_s"], min(mono["decode_s"], tri["decode_s"])
        show(
            f"  training time, over Kaldi's {training:.0f} s",
            (stages["train"] + stages["rank"] - ranking) / training,
            most=0.5,
        )
        show(f"  ranking time, over Kaldi's quicker decoding, {decoding:.0f} s", ranking / decoding, most=0.2)


def main():
    warmup.main()
    compare_digits()
    compare_words()
