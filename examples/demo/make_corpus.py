"""python examples/demo/make_corpus.py: make the synthetic demo corpus again. Needs espeak-ng."""

import shutil
from collections import Counter, defaultdict
from itertools import cycle, groupby, islice, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from espeak import Espeak, Phoneme

from speechgrid_coordinator.corpora.labels.textgrid import Tier, format_textgrid
from speechgrid_shared.cuts import Span
from speechgrid_shared.lexicons import Pronunciation
from speechgrid_shared.text import split_words

HERE = Path(__file__).parent
CORPUS = HERE / "corpus"
RATE = 16000
SENTENCES_A_RECORDING = 3
PAUSE = 0.2  # seconds around each sentence
NOISE_DB = 30  # below the speech: digital silence would be unlike any recording


class Voice(NamedTuple):
    variant: str  # espeak-ng's name for it
    sex: str
    speed: int  # words a minute
    pitch: int
    sentences: int = 30


VOICES = {
    "target": Voice("m3", "m", 160, 45, sentences=90),
    "f1": Voice("f1", "f", 155, 50),
    "f2": Voice("f2", "f", 170, 55),
    "f3": Voice("f3", "f", 160, 45),
    "f4": Voice("f4", "f", 150, 60),
    "f5": Voice("f5", "f", 175, 50),
    "f6": Voice("steph", "f", 165, 50),
    "m1": Voice("m1", "m", 165, 50),
    "m2": Voice("m2", "m", 150, 40),
    "m3": Voice("m4", "m", 175, 50),
    "m4": Voice("m6", "m", 155, 55),
    "m5": Voice("m7", "m", 170, 35),
}

# Each ARPAbet phone, or run of them, and the espeak-ng phonemes that it stands for.
SPELLINGS = """
    AA: 0 A:    AA R: A@    AE: a aa    AH: @ @2 V a#    AH L: @L    AH N: n-    AO: O: O2    AO R: O@ o@
    AW: aU    AY: aI    AY AH: aI@    AY ER: aI3    EH: E    EH R: e@    ER: 3 3:    EY: eI    IH: I I# I2
    IH R: i@3    IY: i i:    OW: oU    OY: OI    UH: U    UW: u:    B: b    CH: tS    D: d    DH: D    F: f
    G: g    HH: h    JH: dZ    K: k    L: l    M: m    N: n    NG: N    P: p    R: r    S: s    SH: S
    T: t t# t2 ?    TH: T    V: v    W: w    Y: j    Z: z    ZH: Z
"""
ARPABET = {
    phoneme: phones.split()
    for phones, phonemes in (entry.split(": ", 1) for entry in SPELLINGS.split("    ") if entry.strip())
    for phoneme in phonemes.split()
}


class Word(NamedTuple):
    span: Span
    phones: list[Span]


def timed_words(sentence: str, phonemes: list[Phoneme], offset: float) -> list[Word]:
    """A phoneme lasts until the next starts, and the last is always a pause."""
    phones = []
    # An L after a vowel is blended into it, and reported only when both are over.
    for at in range(1, len(phonemes) - 1):
        before, phoneme, after = phonemes[at - 1 : at + 2]
        if phoneme.name == "l" and after.start - phoneme.start < 0.02:
            phonemes[at] = phoneme._replace(start=(before.start + after.start) / 2)
    for (name, word, start), following in pairwise(phonemes):
        if not name.startswith("_"):
            edges = (offset + np.linspace(start, following.start, len(ARPABET[name]) + 1)).round(3)
            phones += [(word, Span(phone, *edges[at : at + 2])) for at, phone in enumerate(ARPABET[name])]
    groups = [[span for _, span in group] for _, group in groupby(phones, key=lambda each: each[0])]
    return [
        Word(Span(word, group[0].start, group[-1].end), group)
        for word, group in zip(split_words(sentence), groups, strict=True)
    ]


def record(
    espeak: Espeak, voice: Voice, sentences: list[str], random: np.random.Generator
) -> tuple[np.ndarray, list[Word]]:
    """Speed, pitch and loudness wander, or every example of a word would be the same samples."""
    pause = np.zeros(round(PAUSE * espeak.rate))
    parts, words = [pause], []
    for sentence in sentences:
        speed, pitch = (int(usual + random.integers(-15, 16)) for usual in (voice.speed, voice.pitch))
        samples, phonemes = espeak.say(sentence, voice.variant, speed, pitch)
        words += timed_words(sentence, phonemes, sum(map(len, parts)) / espeak.rate)
        parts += [samples, pause]
    speech = soxr.resample(np.concatenate(parts), espeak.rate, RATE)
    speech += random.normal(0, speech.std() * 10 ** (-NOISE_DB / 20), len(speech))
    return speech * random.uniform(0.4, 0.8) / np.abs(speech).max(), words


def save(stem: Path, samples: np.ndarray, words: list[Word]) -> None:
    stem.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(stem.with_suffix(".ogg"), samples, RATE, compression_level=1.0)
    tiers = [
        Tier("words", [word.span for word in words]),
        Tier("phones", [phone for word in words for phone in word.phones]),
    ]
    stem.with_suffix(".TextGrid").write_text(format_textgrid(tiers, len(samples) / RATE))


def main() -> None:
    espeak, random = Espeak(), np.random.default_rng(0)
    sentences = (HERE / "sentences.txt").read_text().splitlines()
    heard: dict[str, Counter[Pronunciation]] = defaultdict(Counter)
    dealt = cycle(sentences)
    for name, voice in VOICES.items():
        shutil.rmtree(CORPUS / name, ignore_errors=True)
        own = random.permutation(list(islice(dealt, voice.sentences))).reshape(-1, SENTENCES_A_RECORDING)
        for number, read in enumerate(own.tolist(), 1):
            samples, words = record(espeak, voice, read, random)
            save(CORPUS / name / f"{name}_{number:02}", samples, words)
            for word in words:
                heard[word.span.label][tuple(phone.label for phone in word.phones)] += 1
    entries = [f"{word} {' '.join(way)}\n" for word in sorted(heard) for way, _ in heard[word].most_common()]
    (CORPUS / "dictionary.txt").write_text("".join(entries))
    speakers = [f"{name},{voice.sex},synthetic\n" for name, voice in VOICES.items()]
    (CORPUS / "speakers.csv").write_text("speaker,sex,origin\n" + "".join(speakers))


if __name__ == "__main__":
    main()
