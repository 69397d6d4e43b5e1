"""The decoding graph: the network composed with a language model, as far as the search has needed it.

A node is a place of the network with a history. Its look-ahead is the log probability of all the words
that it leads to, and arcs carry the changes in look-ahead, so a path pays for a word as early as it can.
Once a history has no n-gram for any word ahead, it backs off at once. That changes no path's score, and
lets paths with different histories merge long before the word ends.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from speechgrid_worker.compiled import kernel
from speechgrid_worker.language.ngrams import ROOT, LanguageModel, Trie, advance, lower_bound, subroutine
from speechgrid_worker.models.sequences import bounds_of, rows_of
from speechgrid_worker.search.network import (
    HEAD,
    NO_PRONUNCIATION,
    PAUSE,
    Hmms,
    Network,
    Units,
    build_network,
)

NO_WORD = -1  # the word of a pause
PAUSE_PROBABILITY = 0.3
LEAST_PROBABILITY = 1e-30  # in a look-ahead
UNEXPANDED = -1
UNMADE = 0  # no node has this number

NODE = np.dtype(
    [
        ("history", "i4"),
        ("place", "i4"),
        ("look_ahead", "f4"),
        ("part", "i4"),
        ("first_arc", "i4"),
        ("last_arc", "i4"),
        ("token", "i4"),  # where the search last put this node's token
    ],
    align=True,
)
ARC = np.dtype(
    [
        ("weight", "f4"),
        ("state", "i4"),
        ("pronunciation", "i4"),
        ("target", "i4"),  # most arcs are never taken, so it is made from the next three when needed
        ("history", "i4"),
        ("place", "i4"),
        ("look_ahead", "f4"),
    ],
    align=True,
)


class Pronunciation(NamedTuple):
    units: Units
    probability: float = 1.0


class Words(NamedTuple):
    """The language model in terms of the network's pronunciations."""

    word: np.ndarray  # of each pronunciation
    log_prob: np.ndarray  # of each pronunciation, given its word
    bounds: np.ndarray  # history h has the n-grams bounds[h]:bounds[h + 1] of the next two
    successor: np.ndarray  # pronunciations, in order
    probability: np.ndarray
    unigram_mass: np.ndarray  # of the words that each place leads to


@dataclass(frozen=True)
class Graph:
    hmms: Hmms
    language_model: LanguageModel
    network: Network
    words: Words

    @classmethod
    def of(
        cls,
        hmms: Hmms,
        lexicon: Mapping[str, Sequence[Pronunciation]],
        language_model: LanguageModel,
        pause_probability: float = PAUSE_PROBABILITY,
    ) -> "Graph":
        """The graph of the words that both the lexicon and the language model have."""
        entries = [
            (number, tuple(units), probability)
            for word, number in language_model.index.items()
            for units, probability in lexicon.get(word, ())
            if len(units) and probability > 0
        ]
        network, order = build_network(hmms, [units for _, units, _ in entries])
        word = np.array([NO_WORD, *(entries[i][0] for i in order)], np.int32)
        log_prob = np.log([pause_probability, *(entries[i][2] for i in order)]).astype(np.float32)
        bounds, successor, probability = _successors(language_model.trie, word, log_prob)
        words = Words(word, log_prob, bounds, successor, probability, np.empty(len(network.part), np.float32))
        _fill_unigram_mass(network, words)
        return cls(hmms, language_model, network, words)


class Expansion(NamedTuple):
    """The nodes and arcs made so far."""

    nodes: np.ndarray
    arcs: np.ndarray  # each node's are consecutive, best first
    table: np.ndarray  # the nodes, hashed by history and place
    used: np.ndarray  # how many nodes, and how many arcs

    @classmethod
    def empty(cls, arcs: int, tokens: int) -> "Expansion":
        nodes = 2 + tokens + arcs  # each is the start, was a token's when it was last emptied, or ends an arc
        table = np.zeros(1 << nodes.bit_length(), np.int32)
        return cls(np.empty(nodes, NODE), np.empty(arcs, ARC), table, np.zeros(2, np.int64))


def _successors(trie: Trie, word: np.ndarray, log_prob: np.ndarray) -> tuple[np.ndarray, ...]:
    by_word = np.argsort(word, kind="stable").astype(np.int32)
    bounds = np.searchsorted(word[by_word], np.arange(trie.children[1]))
    counts = np.diff(bounds)[trie.word[1:]]
    successor = by_word[rows_of(bounds, trie.word[1:])]
    total = np.exp(trie.log_prob[1:].repeat(counts) + log_prob[successor]).clip(LEAST_PROBABILITY)
    order = np.argsort(trie.parents()[1:].repeat(counts).astype(np.int64) * len(word) + successor)
    return bounds_of(counts)[trie.children - 1].astype(np.int32), successor[order], total[order]


@subroutine
def _mass(network: Network, words: Words, history: int, place: int) -> float:
    """The probability of the history's own n-grams for the words that the place leads to."""
    mass, end = 0.0, words.bounds[history + 1]
    accepts, last = network.accepts[place], network.last[place]
    for i in range(lower_bound(words.successor, words.bounds[history], end, network.first[place]), end):
        if words.successor[i] >= last:
            break
        mass += words.probability[i] * network.unit_sets[accepts, network.second_unit[words.successor[i]]]
    return mass


@kernel
def _fill_unigram_mass(network: Network, words: Words) -> None:
    for place in range(len(network.part)):
        words.unigram_mass[place] = _mass(network, words, ROOT, place)


@subroutine
def _look_ahead(
    network: Network, words: Words, trie: Trie, history: int, place: int
) -> tuple[int, float, float]:
    """The history that matters at a place, the weight of backing off to it, and its look-ahead.

    A head keeps the last word, so that the lattice learns of every word that reaches a junction.
    """
    paid, mass = 0.0, 0.0
    while history != ROOT:
        mass = _mass(network, words, history, place)
        if mass > 0 or (trie.suffix[history] == ROOT and network.part[place] == HEAD):
            break
        paid += trie.backoff[history]
        history = trie.suffix[history]
    shorter, weight = history, 1.0
    while shorter != ROOT:
        weight *= np.exp(trie.backoff[shorter])
        shorter = trie.suffix[shorter]
        if shorter != ROOT:
            mass += weight * _mass(network, words, shorter, place)
    return history, paid, np.log(max(mass + weight * words.unigram_mass[place], LEAST_PROBABILITY))


@subroutine
def node_of(expansion: Expansion, network: Network, history: int, place: int, look_ahead: float) -> int:
    """Find a node, or make it."""
    nodes, table = expansion.nodes, expansion.table
    slot = ((history * 0x9E3779B1 + place) * 0x2545F4914F6CDD1D >> 32) & (len(table) - 1)
    while table[slot] != UNMADE:
        if nodes[table[slot]].history == history and nodes[table[slot]].place == place:
            return table[slot]
        slot = (slot + 1) & (len(table) - 1)
    expansion.used[0] += 1
    table[slot] = expansion.used[0]
    node = nodes[table[slot]]
    node.history, node.place, node.part, node.look_ahead = history, place, network.part[place], look_ahead
    node.first_arc, node.last_arc, node.token = UNEXPANDED, UNEXPANDED, 0
    return table[slot]


@subroutine
def expand(
    expansion: Expansion, network: Network, words: Words, trie: Trie, penalty: float, number: int
) -> None:
    """Make a node's arcs, if there is room for them."""
    node, arcs = expansion.nodes[number], expansion.arcs
    first, last = network.links[node.place], network.links[node.place + 1]
    if expansion.used[1] + last - first > len(arcs):
        return
    node.first_arc = expansion.used[1]
    for link in range(first, last):
        place, pronunciation = network.target[link], network.pronunciation[link]
        history, paid, look_ahead = node.history, 0.0, 0.0
        if pronunciation == PAUSE:
            paid = words.log_prob[PAUSE]
        elif pronunciation != NO_PRONUNCIATION:
            paid, history = advance(trie, history, words.word[pronunciation])
            paid += words.log_prob[pronunciation] - penalty
        elif network.first[place] < network.last[place]:
            history, paid, look_ahead = _look_ahead(network, words, trie, history, place)
            look_ahead -= penalty
        weight = paid + look_ahead - node.look_ahead

        rank = expansion.used[1]
        expansion.used[1] += 1
        while rank > node.first_arc and arcs[rank - 1].weight < weight:
            arcs[rank] = arcs[rank - 1]
            rank -= 1
        arc = arcs[rank]
        arc.target, arc.history, arc.place, arc.look_ahead = UNMADE, history, place, look_ahead
        arc.weight, arc.state, arc.pronunciation = weight, network.state[place], pronunciation
    node.last_arc = expansion.used[1]
