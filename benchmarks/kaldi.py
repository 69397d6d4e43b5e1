"""Digits and the 500-word test against Kaldi's GMM recipes in benchmarks/peers. Takes a quarter of an hour.

Adapted results are set against Kaldi's with fMLLR, and unadapted ones against Kaldi's without. Kaldi's
programs are found under KALDI_PREFIX, or else on the PATH.
"""

import re
import sys
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from benchmarks.experiments import digits, submit, word_test
from benchmarks.measure import Skipped, run, show, speech_data
from benchmarks.peers.kaldi_tools import kaldi_programs
from speechgrid_worker import warmup

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
SMALL_LADDER = ("--leaves", "120", "--gaussians", "600")


def recipe(name, train, test, *arguments, words=None):
    """The figures that a recipe prints for rows of clips, by what stands before each line's colon."""
    tables = [train, test] if words is None else [train, test, [[word] for word in words]]
    with TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.txt") for number in range(len(tables))]
        for file, rows in zip(files, tables, strict=True):
            file.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
        output = run(sys.executable, "-m", f"benchmarks.peers.{name}", *files, *arguments).output
    return {
        line.partition(":")[0]: {key: float(value) for key, value in re.findall(r"(\w+)=([\d.]+)", line)}
        for line in output.splitlines()
    }


def digit_folds():
    """The training and test rows of the official split, and of each fold that leaves one speaker out."""
    rows, takes = [], []
    for file in sorted(speech_data().glob("fsdd/recordings/*.wav")):
        digit, speaker, take = file.stem.split("_")
        rows.append((speaker, file, DIGITS[int(digit)]))
        takes.append(int(take))

    def split(tested):
        return [
            [row for row, test in zip(rows, tested, strict=True) if test == side] for side in (False, True)
        ]

    speakers = sorted({row[0] for row in rows})
    return split([take < 5 for take in takes]), [split([row[0] == each for row in rows]) for each in speakers]


def librispeech_rows(folder="librispeech/audio"):
    for file in sorted(speech_data().glob(f"{folder}/*/*/*.trans.txt")):
        for line in file.read_text().splitlines():
            name, text = line.split(maxsplit=1)
            yield name.split("-")[0], file.with_name(f"{name}.ogg"), text


def accuracy(results, decoding):
    return 100 - mean(result[decoding]["wer"] for result in results)


def seconds(results, decoding):
    return sum(sum(result["training"].values()) + result[decoding]["decode_s"] for result in results)


def compare_digits():
    official, unseen = digit_folds()
    for what, split, folds, least in (
        ("official split", {"test": {"take": [0, 1, 2, 3, 4]}}, [official], 99.6),
        ("unseen speaker", "leave-one-speaker-out", unseen, 97.0),
    ):
        plain = [recipe("kaldi_digits", *fold) for fold in folds]
        ladder = [recipe("kaldi_asr", *fold, *SMALL_LADDER, words=DIGITS) for fold in folds]
        ours = submit(digits(split))
        row = ours.tables["table"].set_index("fold").loc["all"]
        print(f"  digits, {what}")
        show(
            f"  adapted, in % (Kaldi with fMLLR {accuracy(ladder, 'adapted'):.1f})",
            100 * row.accuracy,
            least=least,
        )
        peers = (
            f"Kaldi's words {accuracy(plain, 'unadapted'):.1f}, ladder {accuracy(ladder, 'unadapted'):.1f}"
        )
        show(f"  unadapted, in % ({peers})", 100 * row.accuracy_unadapted)
        for name, theirs in ("words", seconds(plain, "unadapted")), ("ladder", seconds(ladder, "adapted")):
            show(f"  CPU time, over the {theirs:.0f} s of Kaldi's {name}", ours.cpu / theirs)


def compare_words():
    """Both learn from all of the LibriSpeech speakers, and have no labelled speech of the target."""
    lists, train = speech_data() / "arctic/word-test", list(librispeech_rows())
    spans = (line.split("\t") for line in (lists / "test-words.tsv").read_text().splitlines()[1:])
    test = [
        ("bdl", speech_data() / f"arctic/audio/bdl/{name}.ogg", word, start, end)
        for name, start, end, word in spans
    ]
    words = sorted({line.split()[0] for line in (lists / "dictionary.txt").read_text().splitlines()})
    kaldi = [recipe("kaldi_asr", train, test, words=words)]

    speakers = len({speaker for speaker, _, _ in train})
    ours = submit(
        word_test([speakers], ["large"], features="mfcc", recognisers="phone-hmm"),
        "--workers",
        "1",
        traced=True,
    )
    row = ours.tables["table"].set_index(["support", "adaptation"]).loc[speakers, "none"]
    show(f"500 words, top-1 in % (Kaldi with fMLLR {accuracy(kaldi, 'adapted'):.1f})", 100 * row.top1)
    show("  Kaldi without fMLLR", accuracy(kaldi, "unadapted"))
    stages = ours.stages(f": {speakers}, phone")
    training, decoding = kaldi[0]["training"]["train_s"], kaldi[0]["adapted"]["decode_s"]
    show(f"  training time, over Kaldi's {training:.0f} s", stages["train"] / training, most=0.5)
    show(f"  ranking time, over Kaldi's decoding, {decoding:.0f} s", stages["rank"] / decoding)


def main():
    if kaldi_programs() is None:
        raise Skipped("Kaldi's programs are neither on the PATH nor under KALDI_PREFIX")
    warmup.main()
    compare_digits()
    compare_words()
