"""sclite's alignment of texts with alternatives or optionally deletable words.

Each text becomes a network, listed so that a node follows those that lead to it. A node is a word, the empty
word, or the join of two choices. sclite charges 0.001 for passing the empty word and adds in single
precision, and the rounding decides some ties, so the sums here are made in the same way.
"""

from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np

from speechgrid_shared.scoring.markup import Alternatives, Deletable, Marked

SUBSTITUTION_COST, GAP_COST, DELETABLE_COST, EMPTY_COST = 4.0, 3.0, 2.0, 0.001
PAIR, DELETE, INSERT, FIRST_CHOICE, SECOND_CHOICE = range(5)
NO_JOIN = -1


class Node(NamedTuple):
    word: str
    gap_cost: float
    before: int
    other: int = NO_JOIN  # at a join, the end of the second choice


class Pair(NamedTuple):
    """A step of an alignment. The side that has no word is empty."""

    said: str
    heard: str
    forgiven: bool  # an optionally deletable word that the other side lacks


def network(text: Marked, normalise: Callable[[str], str]) -> list[Node]:
    nodes = [Node("", 0.0, 0)]

    def add(node: Node) -> int:
        nodes.append(node)
        return len(nodes) - 1

    def extend(last: int, parts: Marked) -> int:
        for part in parts:
            if isinstance(part, Alternatives):
                last = branch(last, part)
                continue
            words, cost = (part.word, DELETABLE_COST) if isinstance(part, Deletable) else (part, GAP_COST)
            for word in normalise(words).split():
                last = add(Node(word, cost, last))
        return last

    def branch(fork: int, alternatives: Alternatives) -> int:
        joined = None
        for choice in alternatives.choices:
            end = extend(fork, choice)
            if end == fork:
                end = add(Node("", EMPTY_COST, fork))
            joined = end if joined is None else add(Node("", 0.0, joined, end))
        return fork if joined is None else joined

    extend(0, text)
    return nodes


def align_networks(reference: list[Node], hypothesis: list[Node]) -> list[Pair]:
    moves = _best_moves(reference, hypothesis)
    pairs = []
    row, column = len(reference) - 1, len(hypothesis) - 1
    while row or column:
        said, heard, move = reference[row], hypothesis[column], moves[row, column]
        if move == PAIR:
            pairs.append(Pair(said.word, heard.word, False))
            row, column = said.before, heard.before
        elif move == DELETE:
            pairs.append(Pair(said.word, "", said.gap_cost == DELETABLE_COST))
            row = said.before
        elif move == INSERT:
            pairs.append(Pair("", heard.word, heard.gap_cost == DELETABLE_COST))
            column = heard.before
        elif said.other != NO_JOIN:
            row = said.before if move == FIRST_CHOICE else said.other
        else:
            column = heard.before if move == FIRST_CHOICE else heard.other
    return [pair for pair in reversed(pairs) if pair.said or pair.heard]


def _best_moves(reference: list[Node], hypothesis: list[Node]) -> np.ndarray:
    words, gap_costs, befores, others = zip(*hypothesis, strict=True)
    codes = {word: code for code, word in enumerate(words)}
    columns = (
        np.array([codes[word] for word in words]),
        np.array(gap_costs, np.float32),
        np.array(befores),
        np.array(others),
    )
    last_use = {source: row for row, node in enumerate(reference) for source in (node.before, node.other)}
    moves = np.empty((len(reference), len(hypothesis)), np.uint8)
    costs = {0: np.full(len(hypothesis), np.inf, np.float32)}  # of the rows that are still needed
    for row, node in enumerate(reference):
        if node.other == NO_JOIN:
            code = codes.get(node.word, -1) if node.word else -1
            costs[row] = _word_row(costs[node.before], code, np.float32(node.gap_cost), *columns, moves[row])
        else:
            first, second = costs[node.before], costs[node.other]
            moves[row] = np.where(second < first, SECOND_CHOICE, FIRST_CHOICE)
            costs[row] = np.minimum(first, second)
        for source in (node.before, node.other):
            if row and last_use[source] == row:
                costs.pop(source, None)
    return moves


@numba.njit(cache=True, nogil=True)  # no fast maths, which would change the rounding
def _word_row(
    above: np.ndarray,
    code: int,
    gap_cost: np.float32,
    codes: np.ndarray,
    gap_costs: np.ndarray,
    befores: np.ndarray,
    others: np.ndarray,
    moves: np.ndarray,
) -> np.ndarray:
    """One reference word's costs, and its best moves. Above the first row, every cost is infinite."""
    costs = np.empty_like(above)
    costs[0] = above[0] + gap_cost if np.isfinite(above[0]) else np.float32(0)
    moves[0] = DELETE
    for column in range(1, len(costs)):
        before, other = befores[column], others[column]
        if other != NO_JOIN:
            moves[column] = SECOND_CHOICE if costs[other] < costs[before] else FIRST_CHOICE
            costs[column] = min(costs[before], costs[other])
            continue
        paired = above[before] + np.float32(0 if codes[column] == code else SUBSTITUTION_COST)
        deleted = above[column] + gap_cost
        inserted = costs[before] + gap_costs[column]
        if paired <= deleted and paired <= inserted:
            costs[column], moves[column] = paired, PAIR
        elif deleted < inserted:
            costs[column], moves[column] = deleted, DELETE
        else:
            costs[column], moves[column] = inserted, INSERT
    return costs
