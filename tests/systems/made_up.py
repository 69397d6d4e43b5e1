"""Made-up speech, in which every frame's true phone is known, and a way to train on it."""

import numpy as np

from speechgrid_shared.training import phone_hmm_passes, word_hmm_passes
from speechgrid_worker.models.clips import Clips
from speechgrid_worker.models.sequences import Sequences
from speechgrid_worker.systems.passes import train_in_passes
from speechgrid_worker.systems.phone_hmm import PhoneHmm
from speechgrid_worker.systems.word_hmm import WordHmm

SOUNDS = dict(zip("abcde", np.random.default_rng(0).normal(0, 3, (5, 6)), strict=True))
for sound in SOUNDS.values():
    sound[0] = 3  # loudness
SOUNDS["_"] = np.array([-6.0, 0, 0, 0, 0, 0])
LEXICON = {word: [list(word)] for word in ("ab", "cde", "bad", "ec", "dac", "eba")} | {
    "ec": [["e", "c"], ["e", "d"]]
}
HEARD = ["ab", "cde", "bad", "ec", "dac"]
SETTINGS = {
    "states": None,
    "mixtures": 2,
    "silence": True,
    "fmllr": True,
    "self_training": True,
    "context": True,
    "templates": 14,
}


def speak(transcripts, seed=0, spoken=None):
    """The clips, and for each frame its word's place in the transcript or -1."""
    random, sequences, places = np.random.default_rng(seed), [], []
    for words in spoken or transcripts:
        sounds = [(-1, "_")]
        for place, word in enumerate(words):
            sounds += [(place, phone) for phone in word] + [(-1, "_")] * (random.random() < 0.5)
        lengths = random.integers(5, 10, len(sounds))
        means = np.array([SOUNDS[phone] for _, phone in sounds]).repeat(lengths, axis=0)
        sequences.append(means + random.standard_normal(means.shape))
        places.append(np.array([place for place, _ in sounds]).repeat(lengths))
    names, times = np.full(len(sequences), "one"), np.zeros(len(sequences))
    words = np.array(["\t".join(words) for words in transcripts])
    return Clips(Sequences.of(sequences), names, times, times, names, words), np.concatenate(places)


def isolated(words, times, seed):
    return speak([[word] for word in words * times], seed)[0]


def train(system, *shards, model=None):
    passes = {WordHmm: word_hmm_passes, PhoneHmm: phone_hmm_passes}.get(type(system), lambda settings: 1)
    return train_in_passes(system, passes(system.settings), lambda: enumerate(shards), model or {})


def rank(system, model, clips, vocabulary, labelled=None):
    return system.rank(model, clips.unlabelled(), vocabulary, labelled)


def share_right(scores, clips, vocabulary):
    return np.mean(np.array(vocabulary)[scores.argmax(axis=1)] == clips.word)


def accuracy(system, model, clips, vocabulary):
    return share_right(rank(system, model, clips, vocabulary).scores, clips, vocabulary)
