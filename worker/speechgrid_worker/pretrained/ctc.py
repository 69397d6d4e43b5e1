"""Greedy decoding of a CTC model, with the times of the words."""

import re
from collections.abc import Sequence

import numpy as np

from speechgrid_worker.pretrained.chunks import with_context
from speechgrid_worker.pretrained.description import Description
from speechgrid_worker.pretrained.interfaces import CtcNetwork, Transcript


class CtcTranscriber:
    def __init__(self, network: CtcNetwork, description: Description):
        self._network, self._tokens = network, description.tokens
        self.rate, self.size_mb = description.rate, description.size_mb

    def transcribe(self, clips: Sequence[np.ndarray], language: str | None = None) -> list[Transcript]:
        """A CTC model's language is fixed when it is converted."""
        return [self._transcript(samples) for samples in clips]

    def _transcript(self, samples: np.ndarray) -> Transcript:
        if len(samples) < self._network.window or not samples.any():
            return Transcript([], [], [], [])
        path, log_probabilities = [], []
        for chunk, kept in with_context(samples, self.rate, self._network):
            logits = self._network.logits(chunk)[kept]
            path.append(logits.argmax(axis=1))
            log_probabilities.append(-np.log(np.exp(logits - logits.max(axis=1, keepdims=True)).sum(axis=1)))
        frame_seconds = self._network.step / self.rate
        return collapse(np.concatenate(path), np.concatenate(log_probabilities), self._tokens, frame_seconds)


def collapse(
    path: np.ndarray, log_probabilities: np.ndarray, tokens: Sequence[str], frame_seconds: float
) -> Transcript:
    """The words that a token per frame spells, once repeats are merged and blanks are dropped."""
    firsts = np.flatnonzero(np.diff(path, prepend=-1))
    ends = np.append(firsts[1:], len(path))
    scores = np.maximum.reduceat(log_probabilities, firsts)
    # An output layer may be padded beyond the vocabulary.
    texts = [tokens[token] if token < len(tokens) else "" for token in path[firsts]]
    run_of_character = np.repeat(np.arange(len(texts)), [len(text) for text in texts])

    words = list(re.finditer(r"\S+", "".join(texts)))
    runs = [np.unique(run_of_character[word.start() : word.end()]) for word in words]
    return Transcript(
        words=[word[0] for word in words],
        starts=[float(firsts[each[0]] * frame_seconds) for each in runs],
        ends=[float(ends[each[-1]] * frame_seconds) for each in runs],
        confidences=[float(np.exp(scores[each].mean())) for each in runs],
    )
