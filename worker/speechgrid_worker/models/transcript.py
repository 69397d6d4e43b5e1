"""A transcript as a graph: its words in a row, their pronunciations side by side, and optional pauses."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from speechgrid_worker.compiled import IMPOSSIBLE
from speechgrid_worker.models.acoustic import AcousticModel
from speechgrid_worker.models.inventory import FILLER, FIRST, LAST, LEAST_FRAMES, SILENCE, Inventory, Units
from speechgrid_worker.models.sequences import bounds_of
from speechgrid_worker.models.viterbi import Graph

START = NO_WORD = -1
ANY = SILENCE, SILENCE  # the junction that every word passes if contexts stop at its edges

# The units on either side of a word boundary, and the phones that lead to it.
Junctions = dict[tuple[int, int], list[int]]


class Transcript(NamedTuple):
    graph: Graph
    states: np.ndarray  # whose densities the graph needs
    contexts: np.ndarray  # of each node
    words: np.ndarray  # each node's word, by its place in the transcript

    @classmethod
    def of(cls, model: AcousticModel, choices: Sequence[Sequence[Units]], silence: bool) -> "Transcript":
        """From each word's pronunciations."""
        phones = _Phones(choices, silence or not choices, model.inventory.across_words)
        contexts, words, bounds = _nodes(model.inventory, np.array(phones.rows))
        nodes, heads, tails = np.arange(len(contexts)), bounds[:-1], bounds[1:] - 1
        sources, targets = np.array(phones.links).T
        opening = sources == START

        start, end = np.full((2, len(nodes)), IMPOSSIBLE)
        start[heads[targets[opening]]] = 0
        end[tails[phones.ends]] = 0
        inner = np.delete(nodes, heads)
        left = np.concatenate([inner - 1, tails[sources[~opening]]])
        entered = np.concatenate([inner, heads[targets[~opening]]])
        states, emits = np.unique(model.states_of(contexts), return_inverse=True)
        leaving = model.leaving[states[emits]]
        weights = np.log(np.concatenate([1 - leaving, leaving[left]]))
        arcs = np.append(nodes, left), np.append(nodes, entered), weights
        return cls(Graph.of_arcs(emits, start, end, arcs), states, contexts, words)


class _Phones:
    """The graph before its phones become states. A word's outer phones have a copy for each neighbour."""

    def __init__(self, choices: Sequence[Sequence[Units]], pauses: bool, across_words: bool):
        self.rows: list[tuple[int, int, int, int, int]] = []  # unit, left, right, place, word
        self.links: list[tuple[int, int]] = []
        self.pauses, self.across_words = pauses, across_words

        firsts = [{way[0] for way in ways} if across_words else set() for ways in choices]
        openings = [sorted({SILENCE, *units}) for units in [*firsts, set()]]
        junctions = self._pause({ANY: [START]}, openings[0])
        for word, ways in enumerate(choices):
            reached: Junctions = {}
            for way in ways:
                self._word(word, way, junctions, openings[word + 1], reached)
            junctions = self._pause(reached, openings[word + 1])
        self.ends = [phone for phone in _before_silence(junctions) if phone != START]

    def _add(self, row: tuple[int, int, int, int, int], after: list[int]) -> int:
        self.links += [(source, len(self.rows)) for source in after]
        self.rows.append(row)
        return len(self.rows) - 1

    def _pause(self, junctions: Junctions, openings: list[int]) -> Junctions:
        """The junctions, with those that the start of the clip or a pause leads to."""
        quiet = junctions.pop(ANY, [])
        if self.pauses:
            pause = SILENCE, SILENCE, SILENCE, 0, NO_WORD
            quiet = [*quiet, self._add(pause, quiet + _before_silence(junctions))]
        return junctions | {(SILENCE, unit): quiet for unit in openings}

    def _word(self, word: int, way: Units, before: Junctions, openings: list[int], after: Junctions) -> None:
        first, last = (way[0], way[-1]) if self.across_words else ANY
        entries = [(left, sources) for (left, unit), sources in before.items() if unit == first]
        for index, unit in enumerate(way[:-1]):
            place = FIRST if self.across_words and not index else 0
            copies = [self._add((unit, left, way[index + 1], place, word), it) for left, it in entries]
            entries = [(unit, copies)]
        place = (LAST if len(way) > 1 else FIRST + LAST) if self.across_words else 0
        for right in openings:
            copies = [self._add((way[-1], left, right, place, word), it) for left, it in entries]
            after.setdefault((last, right), []).extend(copies)


def _before_silence(junctions: Junctions) -> list[int]:
    return [phone for (_, right), phones in junctions.items() if right == SILENCE for phone in phones]


def _nodes(inventory: Inventory, phones: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each node's context and word, and the bounds of each phone's nodes."""
    speech = phones[:, 0] > FILLER
    lengths = np.where(speech, np.diff(inventory.bounds)[phones[:, 0]], LEAST_FRAMES)
    bounds = bounds_of(lengths)
    units, left, right, place, words = phones.repeat(lengths, axis=0).T
    within = np.arange(bounds[-1]) - bounds[:-1].repeat(lengths)
    spoken = inventory.context(inventory.bounds[units] + within, left, right, place)
    return np.where(units > FILLER, spoken, inventory.context(units)), words, bounds
