"""A word lattice: its best path under any weights, and the confidence of each word on it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from speechgrid_shared.results import Arrays
from speechgrid_worker.compiled import IMPOSSIBLE, kernel
from speechgrid_worker.language.ngrams import END, START, LanguageModel, Trie, advance
from speechgrid_worker.search.graph import NO_WORD


class Arcs(NamedTuple):
    """In the order of their sources. An arc runs from just after its word's first unit to the same point
    of the next word, so that its acoustic score holds whichever arcs come before and after it."""

    source: np.ndarray
    target: np.ndarray
    word: np.ndarray  # its number in the language model, or NO_WORD
    word_end: np.ndarray  # the frame at which the next word or pause begins
    acoustic: np.ndarray  # log-likelihood, transitions included
    pronunciation: np.ndarray  # log probability of the pronunciation, or of the pause
    language: np.ndarray  # log probability of the word; into the last node, of the sentence's end too

    def take(self, chosen: np.ndarray) -> "Arcs":
        return Arcs(*(column[chosen] for column in self))


class Hypothesis(NamedTuple):
    words: np.ndarray  # their numbers in the language model
    starts: np.ndarray  # frames
    ends: np.ndarray
    confidences: np.ndarray
    score: float


@dataclass(frozen=True)
class Lattice:
    frames: np.ndarray  # of each node. Paths run from the first node to the last, and never to a lower one
    arcs: Arcs

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Lattice":
        return cls(arrays["node_frames"], Arcs(*(arrays[name].copy() for name in Arcs._fields)))

    def to_arrays(self) -> Arrays:
        return {"node_frames": self.frames, **self.arcs._asdict()}

    def best_words(self, lm_weight: float, insertion_penalty: float = 0.0) -> np.ndarray:
        """The words of `best_path` alone, which is all that tuning needs."""
        words = self.arcs.word[self._best_arcs(self._scores(lm_weight, insertion_penalty))]
        return words[words != NO_WORD]

    def best_path(self, lm_weight: float, insertion_penalty: float = 0.0) -> Hypothesis:
        """A word's confidence is the posterior probability of that word at the frame where it is highest."""
        arcs, scores = self.arcs, self._scores(lm_weight, insertion_penalty)
        path = self._best_arcs(scores)
        starts = np.append(0, arcs.word_end[path])[:-1]
        spoken = arcs.word[path] != NO_WORD
        words = path[spoken]
        forward, backward = _forward_backward(arcs.source, arcs.target, scores, len(self.frames), True)
        posteriors = np.exp(forward[arcs.source] + scores + backward[arcs.target] - forward[-1])
        confidences = _confidences(arcs, self.frames[arcs.source], posteriors, words)
        total = float(scores[path].sum())
        return Hypothesis(arcs.word[words], starts[spoken], arcs.word_end[words], confidences, total)

    def rescored(
        self, model: LanguageModel, lm_weight: float, beam: float, numbers: np.ndarray | None = None
    ) -> "Lattice":
        """With another model's scores. Nodes are split by history, and a history is dropped if it reaches
        its node more than `beam` behind another. `numbers` has that model's number for each of our words."""
        arcs = self.arcs
        if numbers is not None:
            arcs = arcs._replace(
                word=np.where(arcs.word == NO_WORD, NO_WORD, numbers[arcs.word]).astype(np.int32)
            )
        bounds = np.searchsorted(arcs.source, np.arange(len(self.frames) + 1))
        scores = arcs.acoustic / lm_weight + arcs.pronunciation
        nodes, rows, language = _split_by_history(arcs, bounds, scores, model.trie, beam)
        order = np.argsort(nodes, kind="stable")
        ranks = np.argsort(order).astype(np.int32)
        origin, source, target = rows.reshape(-1, 3).T
        split = arcs.take(origin)._replace(source=ranks[source], target=ranks[target], language=language)
        return Lattice(self.frames[nodes[order]], split.take(np.argsort(split.source, kind="stable")))

    def pruned(self, lm_weight: float, insertion_penalty: float, beam: float) -> "Lattice":
        """With only the arcs on paths within `beam` of the best."""
        arcs, scores = self.arcs, self._scores(lm_weight, insertion_penalty)
        forward, backward = _forward_backward(arcs.source, arcs.target, scores, len(self.frames), False)
        arcs = arcs.take(forward[arcs.source] + scores + backward[arcs.target] >= forward[-1] - beam)
        used = np.unique(np.concatenate([[0], arcs.source, arcs.target]))
        source, target = np.searchsorted(used, [arcs.source, arcs.target]).astype(np.int32)
        return Lattice(self.frames[used], arcs._replace(source=source, target=target))

    def _scores(self, lm_weight: float, insertion_penalty: float) -> np.ndarray:
        arcs = self.arcs
        penalties = insertion_penalty * (arcs.word != NO_WORD)
        return arcs.acoustic / lm_weight + arcs.pronunciation + arcs.language - penalties

    def _best_arcs(self, scores: np.ndarray) -> np.ndarray:
        return _viterbi(self.arcs.source, self.arcs.target, scores, len(self.frames))


@kernel
def _viterbi(source: np.ndarray, target: np.ndarray, scores: np.ndarray, nodes: int) -> np.ndarray:
    best, arrival = np.full(nodes, IMPOSSIBLE), np.full(nodes, -1)
    best[0] = 0
    for arc, score in enumerate(scores):
        if best[source[arc]] + score > best[target[arc]]:
            best[target[arc]], arrival[target[arc]] = best[source[arc]] + score, arc
    path, first, arc = np.empty(nodes, np.int64), nodes, arrival[-1]
    while arc >= 0:
        first -= 1
        path[first], arc = arc, arrival[source[arc]]
    return path[first:]


@kernel
def _forward_backward(
    source: np.ndarray, target: np.ndarray, scores: np.ndarray, nodes: int, summed: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The score of all paths, or of the best one, up to each node and on from it."""
    forward, backward = np.full(nodes, IMPOSSIBLE), np.full(nodes, IMPOSSIBLE)
    forward[0] = backward[-1] = 0
    for arc in range(len(scores)):
        forward[target[arc]] = _combine(forward[target[arc]], forward[source[arc]] + scores[arc], summed)
    for arc in range(len(scores) - 1, -1, -1):
        backward[source[arc]] = _combine(backward[source[arc]], backward[target[arc]] + scores[arc], summed)
    return forward, backward


@kernel
def _combine(first: float, second: float, summed: bool) -> float:
    return max(first, second) + (np.log1p(np.exp(-abs(first - second))) if summed else 0.0)


def _confidences(arcs: Arcs, starts: np.ndarray, posteriors: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Add up the arcs' posteriors along one line, on which each word has its own copy of the frames."""
    if not len(chosen):
        return np.empty(0)
    offsets = arcs.word.astype(np.int64) * (int(arcs.word_end.max()) + 1)
    points, places = np.unique([offsets + starts, offsets + arcs.word_end], return_inverse=True)
    totals = np.bincount(places.ravel(), np.append(posteriors, -posteriors), len(points)).cumsum()
    return np.array([totals[first:last].max() for first, last in places[:, chosen].T]).clip(0, 1)


@kernel
def _split_by_history(
    arcs: Arcs, bounds: np.ndarray, scores: np.ndarray, trie: Trie, beam: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each new node's old one; each new arc's old one, source and target; and its language score."""
    final = len(bounds) - 2
    nodes, histories, forward, earlier = [0], [1 + START], [0.0], [-1]
    newest, best = np.full(final + 1, -1), np.full(final + 1, IMPOSSIBLE)  # of each old node's copies
    newest[0] = best[0] = 0
    rows, language = [0][:0], [0.0][:0]
    for node in range(final):
        copy = newest[node]
        while copy >= 0:
            for arc in range(bounds[node], bounds[node + 1] if forward[copy] >= best[node] - beam else 0):
                log_prob, history, target = 0.0, histories[copy], arcs.target[arc]
                if arcs.word[arc] != NO_WORD:
                    log_prob, history = advance(trie, history, arcs.word[arc])
                if target == final:
                    log_prob, history = log_prob + advance(trie, history, END)[0], 1 + END
                score = forward[copy] + scores[arc] + log_prob
                if score < best[target] - beam:
                    continue
                twin = newest[target]
                while twin >= 0 and histories[twin] != history:
                    twin = earlier[twin]
                if twin < 0:
                    earlier.append(newest[target])
                    twin = newest[target] = len(nodes)
                    nodes.append(target)
                    histories.append(history)
                    forward.append(score)
                forward[twin], best[target] = max(forward[twin], score), max(best[target], score)
                rows.extend((arc, copy, twin))
                language.append(log_prob)
            copy = earlier[copy]
    return np.array(nodes), np.array(rows), np.array(language).astype(np.float32)
