"""Fitting a language model to a corpus's spelling, and to the words that have pronunciations."""

from collections.abc import Callable, Container

import numpy as np

from speechgrid_worker.compiled import kernel
from speechgrid_worker.language.ngrams import MARKERS, ROOT, LanguageModel, Trie, look_up
from speechgrid_worker.language.tables import Table, tables_of, trie_of

LEAST_MASS = 1e-6  # less probability than this is rounding error


def restricted(model: LanguageModel, words: Container[str]) -> LanguageModel:
    """Without the other words. The rest keep their probabilities."""
    wanted = np.array([word in MARKERS or word in words for word in model.words.tolist()])
    if wanted.all():
        return model
    trie, parents = model.trie, model.trie.parents()
    kept = np.append(True, wanted[trie.word[1:]])
    for level in trie.levels():
        kept[level] &= kept[parents[level]]
    return LanguageModel(model.words[wanted], trie.take(kept))


def respelt(model: LanguageModel, spell: Callable[[str], str]) -> LanguageModel:
    """Words that come to be spelt alike are merged, and those spelt as nothing are dropped."""
    spellings = [*MARKERS, *(word and spell(word) for word in model.words[len(MARKERS) :].tolist())]
    index = {word: number for number, word in enumerate(dict.fromkeys(spellings))}
    trie = model.trie
    if len(index) < len(spellings):
        trie = _merged(trie, np.array([index[word] for word in spellings], np.int32))
    return restricted(LanguageModel(np.array(list(index)), trie), index.keys() - {""})


def _merged(old: Trie, numbers: np.ndarray) -> Trie:
    """A merged word has the sum of its members' probabilities, and a merged history the mean of its
    members' predictions, each weighed by its own probability."""
    tables = [table._replace(words=numbers[table.words]) for table in tables_of(old)]
    size = numbers.max() + 1
    new = trie_of([Table(np.arange(size)[:, None], np.zeros(size), np.zeros(size)), *tables[1:]])
    members = np.argsort(numbers, kind="stable")
    _pool(old, new, numbers, members, np.searchsorted(numbers[members], np.arange(size + 1)))
    normalise_backoffs(new)
    return new


@kernel
def _pool(old: Trie, new: Trie, numbers: np.ndarray, members: np.ndarray, bounds: np.ndarray) -> None:
    image = np.zeros(len(old.word), np.int32)  # each old node's new one
    chance = np.ones(len(old.word))
    joint, total = np.zeros(len(new.word)), np.zeros(len(new.word))
    for history in range(len(old.word)):
        for node in range(old.children[history], old.children[history + 1]):
            image[node] = look_up(new, image[history], numbers[old.word[node]])[1]
            chance[node] = max(chance[history] * np.exp(np.float64(old.log_prob[node])), 1e-200)
        for node in range(new.children[image[history]], new.children[image[history] + 1]):
            total[node] += chance[history]
            for word in members[bounds[new.word[node]] : bounds[new.word[node] + 1]]:
                joint[node] += chance[history] * np.exp(look_up(old, history, word)[0])
    for node in range(1, len(new.word)):
        new.log_prob[node] = np.log(max(joint[node] / total[node], 1e-99))


@kernel
def normalise_backoffs(trie: Trie) -> None:
    """Set each history's weight so that its probabilities add up to one."""
    for history in range(ROOT + 1, len(trie.word)):
        left, left_shorter = 1.0, 1.0
        for node in range(trie.children[history], trie.children[history + 1]):
            left -= np.exp(trie.log_prob[node])
            left_shorter -= np.exp(look_up(trie, trie.suffix[history], trie.word[node])[0])
        trie.backoff[history] = np.log(max(left, LEAST_MASS) / max(left_shorter, LEAST_MASS))
