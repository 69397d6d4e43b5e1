"""A back-off n-gram model of any order, as a trie in flat arrays. Logarithms are natural.

Node 0 is the empty history, node 1 + w is the unigram of word w, and longer n-grams follow order by order.
A node is both an n-gram and, as a history, a state of the model.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from speechgrid_shared.results import Arrays
from speechgrid_worker.compiled import kernel

MARKERS = ("<s>", "</s>", "<unk>")  # the first words of every vocabulary
START, END, UNKNOWN = range(len(MARKERS))
ROOT = 0
LONGEST_WORD = 100  # characters; an array of words is as wide as its longest
LOG_ZERO = -99 * float(np.log(10))  # as ARPA files write it

# For what kernels call with tuples of arrays. It cannot allocate, and so counts no references to them,
# which would take most of its time.
subroutine = register_jitable(_nrt=False, fastmath=True, error_model="numpy")


class Trie(NamedTuple):
    word: np.ndarray  # each node's last word
    log_prob: np.ndarray  # of that word after the others
    backoff: np.ndarray
    children: np.ndarray  # node n's are the nodes children[n]:children[n + 1], in the order of their words
    suffix: np.ndarray  # the longest n-gram that ends this one, to which it backs off

    @classmethod
    def of(cls, parent: np.ndarray, word: np.ndarray, log_prob: np.ndarray, backoff: np.ndarray) -> "Trie":
        """From the nodes after the root, sorted by parent and then by word."""
        children = np.ones(len(parent) + 2, np.int32)
        children[1:] += np.bincount(parent, minlength=len(parent) + 1).cumsum(dtype=np.int32)
        trie = cls(
            np.insert(word.astype(np.int32, copy=False), 0, -1),
            np.insert(log_prob.astype(np.float32, copy=False), 0, 0),
            np.insert(backoff.astype(np.float32, copy=False), 0, 0),
            children,
            np.zeros(len(parent) + 1, np.int32),
        )
        _link_suffixes(trie)
        return trie

    def take(self, kept: np.ndarray) -> "Trie":
        """With the nodes of a mask, which holds the parent and the word of each. Words are renumbered."""
        numbers, nodes = kept.cumsum() - 1, np.flatnonzero(kept)[1:]
        return Trie.of(
            numbers[self.parents()[nodes]],
            numbers[1 + self.word[nodes]] - 1,
            self.log_prob[nodes],
            self.backoff[nodes],
        )

    def parents(self) -> np.ndarray:
        """The root is its own parent."""
        counts = np.diff(self.children)
        counts[ROOT] += 1
        return np.arange(len(counts), dtype=np.int32).repeat(counts)

    def levels(self) -> list[slice]:
        """The nodes of each order, unigrams first."""
        levels = [slice(1, int(self.children[1]))]
        while levels[-1].stop < len(self.word):
            levels.append(slice(levels[-1].stop, int(self.children[levels[-1].stop])))
        return levels


@dataclass(frozen=True)
class LanguageModel:
    words: np.ndarray  # the vocabulary, which begins with MARKERS
    trie: Trie

    @classmethod
    def word_loop(cls, words: Iterable[str]) -> "LanguageModel":
        """Any word, or the end of the sentence, is as likely as any other."""
        vocabulary = vocabulary_of(words)
        count = len(vocabulary)
        log_prob = np.full(count, -np.log(count - 2))
        log_prob[[START, UNKNOWN]] = LOG_ZERO
        trie = Trie.of(np.full(count, ROOT), np.arange(count), log_prob, np.zeros(count))
        return cls(np.array(vocabulary), trie)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "LanguageModel":
        # Read-only arrays are another type to Numba, which would compile every kernel again.
        columns = (np.require(arrays[f"ngram_{name}"], requirements=["C", "A", "W"]) for name in Trie._fields)
        return cls(arrays["vocabulary"], Trie(*columns))

    def to_arrays(self) -> Arrays:
        trie = {f"ngram_{name}": array for name, array in self.trie._asdict().items()}
        return {"vocabulary": self.words, **trie}

    @cached_property
    def index(self) -> dict[str, int]:
        """The number of each word, the markers aside."""
        return {word: number for number, word in enumerate(self.words.tolist()) if number >= len(MARKERS)}

    @property
    def counts(self) -> list[int]:
        """How many n-grams there are of each order."""
        return [level.stop - level.start for level in self.trie.levels()]

    def numbers(self, words: Iterable[str]) -> np.ndarray:
        """A word out of the vocabulary is <unk>."""
        return np.array([self.index.get(word, UNKNOWN) for word in words], np.int32)

    def log_probs(self, sentence: Sequence[str]) -> np.ndarray:
        """Of each word, and then of the sentence's end."""
        return _log_probs(self.trie, np.append(self.numbers(sentence), END))


def vocabulary_of(words: Iterable[str]) -> list[str]:
    return [*MARKERS, *sorted({word for word in words if len(word) <= LONGEST_WORD}.difference(MARKERS))]


@subroutine
def lower_bound(values: np.ndarray, first: int, last: int, value: int) -> int:
    """The first place in the sorted values[first:last] that holds at least `value`."""
    while first < last:
        middle = (first + last) >> 1
        if values[middle] < value:
            first = middle + 1
        else:
            last = middle
    return first


@subroutine
def look_up(trie: Trie, history: int, word: int) -> tuple[float, int]:
    """The word's log probability, and the longest n-gram that ends with it."""
    backoff = 0.0
    while history != ROOT:
        last = trie.children[history + 1]
        node = lower_bound(trie.word, trie.children[history], last, word)
        if node < last and trie.word[node] == word:
            return backoff + trie.log_prob[node], node
        backoff += trie.backoff[history]
        history = trie.suffix[history]
    return backoff + trie.log_prob[1 + word], 1 + word


@subroutine
def advance(trie: Trie, history: int, word: int) -> tuple[float, int]:
    """The word's log probability, and the shortest history, of one word at least, that predicts the rest."""
    log_prob, node = look_up(trie, history, word)
    while trie.suffix[node] != ROOT and trie.children[node] == trie.children[node + 1]:
        if trie.backoff[node] != 0:
            break
        node = trie.suffix[node]
    return log_prob, node


@kernel
def _log_probs(trie: Trie, words: np.ndarray) -> np.ndarray:
    log_probs, history = np.empty(len(words)), 1 + START
    for i, word in enumerate(words):
        log_probs[i], history = advance(trie, history, word)
    return log_probs


@kernel
def _link_suffixes(trie: Trie) -> None:
    for parent in range(1, len(trie.word)):
        for node in range(trie.children[parent], trie.children[parent + 1]):
            trie.suffix[node] = look_up(trie, trie.suffix[parent], trie.word[node])[1]
