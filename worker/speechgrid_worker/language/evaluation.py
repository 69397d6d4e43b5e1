"""How well a language model suits some sentences, and whether its text gave them away."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from speechgrid_worker.language.ngrams import LanguageModel

TELLING_LENGTH = 8  # so many words in a row seldom recur by chance
BLOCK_WORDS = 100_000


class Fit(NamedTuple):
    """Those of different sentences add up, field by field."""

    sentences: int
    words: int
    out_of_vocabulary: int
    log_prob: float  # of the words in the vocabulary, and of the sentences' ends

    @property
    def perplexity(self) -> float:
        scored = self.words - self.out_of_vocabulary + self.sentences
        return float(np.exp(-self.log_prob / scored)) if scored else float("nan")

    @property
    def out_of_vocabulary_share(self) -> float:
        return self.out_of_vocabulary / self.words if self.words else float("nan")


def evaluate(model: LanguageModel, sentences: Iterable[Sequence[str]]) -> Fit:
    count, words, unknown, log_prob = 0, 0, 0, 0.0
    for sentence in filter(None, sentences):
        known = [word in model.index for word in sentence]
        count, words, unknown = count + 1, words + len(known), unknown + known.count(False)
        log_prob += float(model.log_probs(sentence)[[*known, True]].sum())
    return Fit(count, words, unknown, log_prob)


def contained(sentences: Sequence[Sequence[str]], text: Iterable[Sequence[str]]) -> list[int]:
    """Which of the sentences are lines of the text or, if of telling length, stand anywhere in it."""
    wanted = {tuple(sentence) for sentence in sentences if sentence}
    by_opening = defaultdict(list)
    for sentence in wanted:
        by_opening[sentence[:TELLING_LENGTH]].append(sentence)
    longest = max(map(len, wanted), default=1)
    found: set[tuple[str, ...]] = set()

    def search(words: list[str]) -> None:
        runs = zip(*(words[skipped:] for skipped in range(TELLING_LENGTH)), strict=False)
        joined = _spaced(words)
        for opening in set(filter(by_opening.__contains__, runs)):
            found.update(sentence for sentence in by_opening[opening] if _spaced(sentence) in joined)

    block: list[str] = []
    for line in map(tuple, text):
        if line in wanted:
            found.add(line)
        block += line
        if len(block) > BLOCK_WORDS + longest:
            search(block)
            del block[:-longest]
    search(block)
    return [number for number, sentence in enumerate(sentences) if tuple(sentence) in found]


def _spaced(words: Sequence[str]) -> str:
    return f" {' '.join(words)} "
