"""Adaptation on lopsided test sets: each FSDD speaker in turn, with the other five training.

The default is set against each clip alone (`unadapted`), and against models trained with all adaptation off.
"""

from collections import defaultdict
from itertools import combinations

import numpy as np
import soundfile

from benchmarks.measure import best_time, show, speech_data
from speechgrid_shared.front_end import FrontEnd
from speechgrid_shared.training import phone_hmm_passes, word_hmm_passes
from speechgrid_worker import warmup
from speechgrid_worker.features.cepstra import with_deltas
from speechgrid_worker.features.mfcc import mfcc
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.sequences import Sequences
from speechgrid_worker.systems.passes import train_in_passes
from speechgrid_worker.systems.phone_hmm import PhoneHmm
from speechgrid_worker.systems.templates import Templates
from speechgrid_worker.systems.word_hmm import WordHmm

PHONES = "Z IH R OW, W AH N, T UW, TH R IY, F AO R, F AY V, S IH K S, S EH V AH N, EY T, N AY N"
LEXICON = {str(digit): [phones.split()] for digit, phones in enumerate(PHONES.split(","))}
DIGITS = np.array(list(LEXICON))
HMM = {"silence": True, "fmllr": True, "self_training": True}
SYSTEMS = {
    "word-hmm": (WordHmm, HMM | {"states": None, "mixtures": 4}, word_hmm_passes),
    "phone-hmm": (PhoneHmm, HMM | {"mixtures": 16, "context": True}, phone_hmm_passes),
    "dtw": (Templates, {"templates": 100}, lambda settings: 1),
}
OFF = {"fmllr": False, "self_training": False}
DRAWS = 10  # of each kind of test set, for each speaker


def recordings():
    files = sorted(speech_data().glob("fsdd/recordings/*.wav"))
    front_end = FrontEnd(rate=8000, taper="hamming")
    samples = (soundfile.read(file, dtype="int16")[0].astype(np.float32) for file in files)
    frames = Sequences.of(with_deltas(mfcc(each, front_end), 2) for each in samples)
    words, speakers, _ = np.array([file.stem.split("_") for file in files]).T
    times = np.zeros(len(files))
    return Clips(frames, np.array([file.stem for file in files]), times, times, speakers, words)


def lopsided(words, random):
    """Each kind of test set, and the rows of one such set."""
    for count, kind in enumerate(("one word", "two words", "three words"), start=1):
        for chosen in random.permutation(list(combinations(DIGITS, count)))[:DRAWS]:
            yield kind, np.flatnonzero(np.isin(words, chosen))
    for word in DIGITS:
        many = np.flatnonzero(words == word)
        yield "90/10", np.append(many, random.choice(np.flatnonzero(words != word), len(many) // 9, False))
    for _ in range(DRAWS):
        yield "ten clips", random.choice(len(words), 10, replace=False)
    yield "all words", np.arange(len(words))


def ranker(name, examples, normalise, changes):
    kind, settings, passes = SYSTEMS[name]
    system = kind(settings | changes, LEXICON, normalise)
    model = train_in_passes(system, passes(settings | changes), lambda: [(0, examples)], {})
    return lambda clips: system.rank(model, clips.unlabelled(), list(LEXICON), None)


def compare(name, clips):
    accuracies, random, sureness = defaultdict(list), np.random.default_rng(0), []
    for speaker in np.unique(clips.speaker):
        examples, own = (
            clips.take(np.flatnonzero((clips.speaker == speaker) == side)) for side in (False, True)
        )
        default = ranker(name, examples, "speaker", {})
        off = [ranker(name, examples, normalise, OFF)(own).scores for normalise in ("none", "recording")]
        for kind, rows in lopsided(own.word, random):
            ranking = default(own.take(rows))
            scores = ranking.scores, ranking.unadapted, *(each[rows] for each in off)
            accuracies[kind].append(
                [100 * np.mean(DIGITS[s.argmax(axis=1)] == own.word[rows]) for s in scores]
            )
        sureness.append(ranking.probabilities.max(axis=1).mean())

    for kind, rows in accuracies.items():
        adapted, *baselines = np.transpose(rows)
        least = 97 if (name, kind) == ("word-hmm", "all words") else None
        show(f"{name}, {kind}, in %", adapted.mean(), least=least)
        for what, baseline in zip(
            ("unadapted", "normalise: none", "normalise: recording"), baselines, strict=True
        ):
            show(f"  mean gain over {what}", (adapted - baseline).mean(), least=0)
            show("    the worst", (adapted - baseline).min(), least=-10)
    show(f"{name}, all words, mean probability of the guess in %", 100 * np.mean(sureness))
    second = own.take([np.abs(own.sequences.lengths - 100).argmin()])
    show(
        f"{name}, ms for a clip of {second.sequences.lengths[0]} frames",
        1000 * best_time(lambda: default(second)),
        most=10,
    )


def main():
    warmup.main()
    clips = recordings()
    for name in SYSTEMS:
        compare(name, clips)
