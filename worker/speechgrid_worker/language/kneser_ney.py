"""Interpolated modified Kneser-Ney (Chen and Goodman), and pruning to a given size."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np

from speechgrid_shared.errors import InputError
from speechgrid_worker.language.editing import normalise_backoffs
from speechgrid_worker.language.ngrams import (
    END,
    LOG_ZERO,
    MARKERS,
    ROOT,
    START,
    UNKNOWN,
    LanguageModel,
    Trie,
    vocabulary_of,
)

FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)  # of n-grams seen once, twice and more often
LEAST_DISCOUNT = 0.1  # a smaller estimate comes from too few n-grams, and would rule out all unseen ones


def estimate(
    sentences: Iterable[Sequence[str]],
    order: int = 3,
    vocabulary: Iterable[str] | None = None,
    most_ngrams: int | None = None,
) -> LanguageModel:
    """With a vocabulary, other words count as <unk>, and its words that the text lacks are still possible.

    `most_ngrams` limits the n-grams of two words and more.
    """
    if order < 1:
        raise InputError(f"a language model's order is at least 1, not {order}")
    words, tokens = _numbered(sentences, vocabulary)
    if not len(tokens):
        raise InputError("the text for the language model has no words")
    trie, counts = _count(tokens, len(words), order)
    _smooth(trie, _adjusted(trie, counts))
    if most_ngrams is not None and len(counts) - 1 - len(words) > most_ngrams:
        trie = _pruned(trie, counts, most_ngrams)
    return LanguageModel(np.array(words), trie)


def _numbered(
    sentences: Iterable[Sequence[str]], vocabulary: Iterable[str] | None
) -> tuple[list[str], np.ndarray]:
    """The vocabulary, and the sentences laid end to end, each between START and END."""
    numbers: dict[str | int, int] = defaultdict(count().__next__)  # in the order met
    met, start, end = array("i"), numbers[START], numbers[END]
    for sentence in sentences:
        if sentence:
            met.append(start)
            met.extend(map(numbers.__getitem__, sentence))
            met.append(end)
    spellings = [str(word) for word in numbers][2:]
    words = vocabulary_of(spellings if vocabulary is None else vocabulary)
    index = {word: number for number, word in enumerate(words)}
    # Markers that the text spells out are dropped, since every sentence has been given its own.
    index.update(dict.fromkeys(MARKERS[:UNKNOWN], -1))
    renumbered = [START, END, *(index.get(word, UNKNOWN) for word in spellings)]
    tokens = np.array(renumbered, np.int32)[np.asarray(met)]
    return words, tokens[tokens >= 0]


def _count(tokens: np.ndarray, size: int, order: int) -> tuple[Trie, np.ndarray]:
    """A trie with no probabilities yet, and how often each of its nodes occurs."""
    parents, words = [np.full(size, ROOT, np.int32)], [np.arange(size, dtype=np.int32)]
    counts = [np.zeros(1, np.int32), np.bincount(tokens, minlength=size).astype(np.int32)]
    ends, nodes = np.arange(len(tokens), dtype=np.int32), 1 + tokens  # of each n-gram in the text
    for length in range(2, order + 1):
        goes_on = tokens[ends] != END
        ends = ends[goes_on] + 1
        keys = nodes[goes_on].astype(np.int64) * size + tokens[ends]
        if length < order:
            ends = ends[np.argsort(keys)]
        keys.sort()
        firsts = np.flatnonzero(np.append(len(keys) > 0, keys[1:] != keys[:-1]))
        occurrences = np.diff(firsts, append=len(keys)).astype(np.int32)
        nodes = (sum(map(len, counts)) + np.arange(len(firsts), dtype=np.int32)).repeat(occurrences)
        keys = keys[firsts]
        parents.append((keys // size).astype(np.int32))
        words.append((keys % size).astype(np.int32))
        counts.append(occurrences)
    blank = np.zeros(sum(map(len, words)), np.float32)
    return Trie.of(np.concatenate(parents), np.concatenate(words), blank, blank), np.concatenate(counts)


def _adjusted(trie: Trie, counts: np.ndarray) -> np.ndarray:
    """How many different words precede each n-gram. The longest, and those after START, keep their counts."""
    predecessors = np.bincount(trie.suffix, minlength=len(counts))
    adjusted = np.where(predecessors > 0, predecessors, counts).astype(np.int32)
    adjusted[1 + START] = 0  # it is never predicted
    return adjusted


def _discounts(counts: np.ndarray) -> np.ndarray:
    """For counts of 0, 1, 2 and more."""
    seen = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if seen.all():
        times = np.arange(1, 4)
        discounts = times - (times + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:-1]
        if discounts.min() >= LEAST_DISCOUNT:
            return np.append(0, discounts)
    return np.append(0, FALLBACK_DISCOUNTS)


def _smooth(trie: Trie, counts: np.ndarray) -> None:
    """Fill in the probabilities and the back-off weights, order by order."""
    parents, levels = trie.parents(), trie.levels()
    trie.log_prob[ROOT] = -np.log(levels[0].stop - 2)  # unigrams back off to all words but START alike
    for level in levels:
        own, parent = counts[level], parents[level]
        discounts = _discounts(own)[np.minimum(own, 3)]
        totals = np.bincount(parent, own)
        histories = np.flatnonzero(totals)
        trie.backoff[histories] = np.log(np.bincount(parent, discounts)[histories] / totals[histories])
        shorter = np.exp(trie.backoff[parent] + trie.log_prob[trie.suffix[level]], dtype=float)
        trie.log_prob[level] = np.log((own - discounts) / totals[parent] + shorter)
    trie.log_prob[ROOT] = trie.backoff[ROOT] = 0
    trie.log_prob[1 + START] = LOG_ZERO


def _pruned(trie: Trie, counts: np.ndarray, most_ngrams: int) -> Trie:
    """Keep the n-grams without which the text would lose most likelihood (Seymore and Rosenfeld).

    The text's own counts weigh them, since Kneser-Ney's lower orders do not say how common a history is.
    """
    parents, levels = trie.parents(), trie.levels()
    loss = (counts - FALLBACK_DISCOUNTS[0]) * (
        trie.log_prob - trie.backoff[parents] - trie.log_prob[trie.suffix]
    )
    for level in levels[:1:-1]:  # an n-gram stays as long as any that it begins
        np.maximum.at(loss, parents[level], loss[level])
    first = levels[0].stop
    kept = np.zeros(len(loss), bool)
    kept[:first] = True
    kept[first + np.argsort(-loss[first:], kind="stable")[:most_ngrams]] = True
    smaller = trie.take(kept)
    normalise_backoffs(smaller)
    return smaller
