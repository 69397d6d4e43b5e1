"""N-grams as tables of words, the form in which files list them and in which they are edited."""

from typing import NamedTuple

import numpy as np

from speechgrid_worker.compiled import kernel
from speechgrid_worker.language.ngrams import ROOT, Trie, look_up


class Table(NamedTuple):
    """The n-grams of one order."""

    words: np.ndarray  # a row for each n-gram
    log_prob: np.ndarray
    backoff: np.ndarray


def trie_of(tables: list[Table]) -> Trie:
    """The first table lists every word once. Of n-grams listed twice, the first counts.

    The beginning of an n-gram, if it is not listed itself, gets the probability that backing off gives it.
    """
    size = len(tables[0].words)
    reached = [np.full(len(table.words), ROOT) for table in tables]  # the node of each row's words so far
    levels, count = [], 1
    for column, table in enumerate(tables):
        keys = [reached[n] * size + tables[n].words[:, column] for n in range(column, len(tables))]
        distinct, rows, nodes = np.unique(np.concatenate(keys), return_index=True, return_inverse=True)
        reached[column:] = np.split(count + nodes, np.cumsum([len(part) for part in keys[:-1]], dtype=int))
        rows = np.minimum(rows, len(table.words))
        log_prob, backoff = np.append(table.log_prob, np.nan)[rows], np.append(table.backoff, 0)[rows]
        levels.append((*np.divmod(distinct, size), log_prob, backoff))
        count += len(distinct)
    trie = Trie.of(*map(np.concatenate, zip(*levels, strict=True)))
    unlisted = np.flatnonzero(np.isnan(trie.log_prob))
    _back_off(trie, unlisted, trie.parents()[unlisted])
    return trie


def tables_of(trie: Trie) -> list[Table]:
    parents, tables = trie.parents(), []
    words, first = np.empty((1, 0), np.int32), ROOT
    for level in trie.levels():
        words, first = np.column_stack([words[parents[level] - first], trie.word[level]]), level.start
        tables.append(Table(words, trie.log_prob[level], trie.backoff[level]))
    return tables


@kernel
def _back_off(trie: Trie, nodes: np.ndarray, parents: np.ndarray) -> None:
    for i, node in enumerate(nodes):
        shorter, _ = look_up(trie, trie.suffix[parents[i]], trie.word[node])
        trie.log_prob[node] = trie.backoff[parents[i]] + shorter
