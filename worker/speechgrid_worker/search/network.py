"""The pronunciation tree as a network of HMM states, with phonetic context across words.

A word passes through four parts:

    head       its first unit: a small tree for each unit that the word before may end with
    junction   a place that takes no frame, after which nothing depends on the word before
    body       its inner units: one tree of all the words that begin with the same two units
    tail       its last unit: a small tree with a leaf for each group of units that may follow

The word is known from the link into its tail. A word of one unit, and a pause, has only a junction and a
tail. Pronunciations are so numbered that those beyond any place of a body are consecutive.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

EDGE = 0  # the unit that stands as context beside a pause, and at either end of a recording
PAUSE = 0  # the number of the pronunciation that is a pause
NO_STATE = NO_PRONUNCIATION = -1
HEAD, JUNCTION, BODY, TAIL, LEAF = range(5)  # a word ends after a leaf of its tail
PAUSE_JUNCTION = 0  # the first place

Units = tuple[int, ...]
States = tuple[int, ...]


class Hmms(NamedTuple):
    """All that the search knows of an acoustic model."""

    tying: np.ndarray  # [position, left unit, right unit] -> state
    bounds: np.ndarray  # unit u has the positions bounds[u]:bounds[u + 1]
    leaving: np.ndarray  # each state's probability of moving on after a frame
    pause: Sequence[int]  # the states that a pause passes through
    across_words: bool = True  # otherwise a word's outer contexts are always EDGE


class Network(NamedTuple):
    part: np.ndarray  # of each place
    state: np.ndarray
    first: np.ndarray  # the pronunciations that a place leads to are among first:last,
    last: np.ndarray
    accepts: np.ndarray  # and are those whose second unit is true in this row of `unit_sets`
    unit_sets: np.ndarray
    second_unit: np.ndarray  # of each pronunciation
    links: np.ndarray  # place p has the links links[p]:links[p + 1]
    target: np.ndarray  # of each link
    pronunciation: np.ndarray  # of a link into a tail
    start: int  # a leaf that a recording begins by leaving


def build_network(hmms: Hmms, pronunciations: Sequence[Units]) -> tuple[Network, np.ndarray]:
    """The network, and which of the given pronunciations each of its own, after the pause, is."""
    builder = _Builder(hmms, pronunciations)
    return builder.network(), np.array(builder.order, np.int64)


class _Builder:
    def __init__(self, hmms: Hmms, pronunciations: Sequence[Units]):
        self.hmms = hmms
        self.places: list[tuple[int, int, int, int, int]] = []  # part, state, first, last, accepts
        self.links: list[int] = []  # source, target and pronunciation of each, in a row
        self.unit_sets = {frozenset(range(len(hmms.bounds) - 1)): 0}
        self.states = cache(self._states)
        self.entries, self.heads = cache(self._entries), cache(self._heads)
        self.tail, self.shared_tail = cache(self._tail), cache(self._shared_tail)

        keys = [(units[:2], self._body_states(units)) for units in pronunciations]
        self.order = sorted(range(len(keys)), key=keys.__getitem__)
        self.openings, self.bodies = (
            [(), *(keys[i][0] for i in self.order)],
            [(), *(keys[i][1] for i in self.order)],
        )
        self.spoken = [(), *(pronunciations[i] for i in self.order)]
        self.spans: dict[Units, range] = {}  # the pronunciations that begin with each pair of units
        for number, opening in enumerate(self.openings[1:], 1):
            self.spans[opening] = range(self.spans.get(opening, range(number, 0)).start, number + 1)
        pairs = [opening for opening in self.spans if len(opening) == 2]
        self.seconds = {first: [pair[1] for pair in same] for first, same in groupby(pairs, lambda p: p[0])}
        self.first_units = sorted({EDGE, *(opening[0] for opening in self.spans)})
        self._place(JUNCTION)
        self.junctions = {pair: self._place(JUNCTION, NO_STATE, self.spans[pair]) for pair in pairs}
        self.unlinked: list[tuple[int, int, int]] = []  # junction, left unit and unit of one-unit words

    def network(self) -> Network:
        for pair, junction in self.junctions.items():
            self._add_body(junction, self.spans[pair])
        pause = self.shared_tail((tuple(self.hmms.pause),) * len(self.first_units), EDGE)
        self._link(PAUSE_JUNCTION, pause, PAUSE)
        start = self._place(LEAF)
        for unit in self.first_units:
            self._link(start, self.entries(EDGE, unit))
        while self.unlinked:
            junction, left, unit = self.unlinked.pop()
            for number in self.spans[unit,]:
                self._link(junction, self.tail(left, unit), number)

        part, state, first, last, accepts = np.array(self.places, np.int32).T.copy()
        links = np.array(self.links, np.int32).reshape(-1, 3)
        source, target, pronunciation = links[np.argsort(links[:, 0], kind="stable")].T.copy()
        bounds = np.searchsorted(source, np.arange(len(part) + 1))
        unit_sets = np.zeros((len(self.unit_sets), len(self.hmms.bounds) - 1), bool)
        for units, row in self.unit_sets.items():
            unit_sets[row, list(units)] = True
        second = np.array([units[1] if len(units) > 1 else EDGE for units in self.spoken], np.int32)
        return Network(
            part, state, first, last, accepts, unit_sets, second, bounds, target, pronunciation, start
        )

    def _states(self, left: int, unit: int, right: int) -> States:
        return tuple(
            self.hmms.tying[self.hmms.bounds[unit] : self.hmms.bounds[unit + 1], left, right].tolist()
        )

    def _body_states(self, units: Units) -> States:
        return tuple(chain.from_iterable(map(self.states, units, units[1:], units[2:])))

    def _across(self, unit: int) -> int:
        return unit if self.hmms.across_words else EDGE

    def _place(self, part: int, state: int = NO_STATE, span: range = range(0), accepts: int = 0) -> int:
        self.places.append((part, state, span.start, span.stop, accepts))
        return len(self.places) - 1

    def _link(self, source: int, targets: Iterable[int], pronunciation: int = NO_PRONUNCIATION) -> None:
        for target in targets:
            self.links += source, target, pronunciation

    def _add_body(self, junction: int, span: range) -> None:
        pending = [(junction, span, 0)]
        while pending:
            place, span, depth = pending.pop()
            first = span.start
            for ahead, same in groupby(self.bodies[number][depth : depth + 1] for number in span):
                branch = range(first, first + len(list(same)))
                first = branch.stop
                if ahead:
                    child = self._place(BODY, ahead[0], branch)
                    self._link(place, [child])
                    pending.append((child, branch, depth + 1))
                else:
                    for number in branch:
                        self._link(place, self.tail(*self.spoken[number][-2:]), number)

    def _entries(self, left: int, unit: int) -> list[int]:
        """Where the words that begin with a unit begin, after another unit."""
        if unit == EDGE:
            return [PAUSE_JUNCTION]
        places = self.heads(unit, tuple(self.states(left, unit, each) for each in self.seconds.get(unit, [])))
        if (unit,) not in self.spans:
            return places
        junction = self._place(JUNCTION, NO_STATE, self.spans[unit,])
        self.unlinked.append((junction, left, unit))
        return [*places, junction]

    def _heads(self, unit: int, chains: tuple[States, ...]) -> list[int]:
        places: dict[States, int] = {}
        for prefix, seconds in _prefixes(chains, self.seconds.get(unit, [])).items():
            span = range(self.spans[unit, seconds[0]].start, self.spans[unit, seconds[-1]].stop)
            accepts = self.unit_sets.setdefault(frozenset(seconds), len(self.unit_sets))
            places[prefix] = self._place(HEAD, prefix[-1], span, accepts)
            if len(prefix) == len(chains[0]):
                self._link(places[prefix], (self.junctions[unit, second] for second in seconds))
        return self._join(places)

    def _tail(self, left: int, unit: int) -> list[int]:
        chains = tuple(self.states(left, unit, self._across(right)) for right in self.first_units)
        return self.shared_tail(chains, self._across(unit))

    def _shared_tail(self, chains: tuple[States, ...], unit: int) -> list[int]:
        places: dict[States, int] = {}
        for prefix, rights in _prefixes(chains, self.first_units).items():
            is_leaf = len(prefix) == len(chains[0])
            places[prefix] = self._place(LEAF if is_leaf else TAIL, prefix[-1])
            if is_leaf:
                self._link(places[prefix], [place for right in rights for place in self.entries(unit, right)])
        return self._join(places)

    def _join(self, places: dict[States, int]) -> list[int]:
        """Link the places of a small tree, and return its roots."""
        for prefix, place in places.items():
            if len(prefix) > 1:
                self._link(places[prefix[:-1]], [place])
        return [place for prefix, place in places.items() if len(prefix) == 1]


def _prefixes(chains: Sequence[States], units: Sequence[int]) -> dict[States, list[int]]:
    """Every way in which a chain begins, with the units whose chains begin so."""
    found: dict[States, list[int]] = {}
    for states, unit in zip(chains, units, strict=True):
        for length in range(1, len(states) + 1):
            found.setdefault(states[:length], []).append(unit)
    return found
