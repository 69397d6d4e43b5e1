"""Viterbi beam search by token passing. Scores are in the language model's nats.

Each time that a token passes a junction it leaves a trace, and the traces become the lattice.
"""

from typing import NamedTuple

import numpy as np

from speechgrid_worker.compiled import IMPOSSIBLE, kernel
from speechgrid_worker.language.ngrams import Trie, subroutine
from speechgrid_worker.search.graph import UNEXPANDED, UNMADE, Expansion, Words, expand, node_of
from speechgrid_worker.search.network import LEAF, NO_PRONUNCIATION, NO_STATE, Network

TOKEN = np.dtype(
    [
        ("node", "i4"),
        ("state", "i4"),
        ("score", "f4"),
        ("trace", "i4"),  # the last that it left
        ("acoustic", "f8"),  # the log-likelihood since then
        ("pronunciation", "i4"),  # since then, once it is known
        ("word_end", "i4"),
    ],
    align=True,
)
TRACE = np.dtype(
    [
        ("previous", "i4"),
        ("frame", "i4"),  # the first after the junction
        ("junction", "i4"),
        ("score", "f4"),  # comparable only within the frame
        ("acoustic", "f8"),
        ("pronunciation", "i4"),
        ("word_end", "i4"),
    ],
    align=True,
)
PROGRESS = np.dtype(
    [
        ("frame", "i8"),
        ("tokens", "i8"),
        ("candidates", "i8"),
        ("traces", "i8"),
        ("best", "f8"),
        ("beam", "f8"),
    ],
    align=True,
)
WIDEST = 2.0  # times the beam, when few tokens are within it
NARROWEST = 0.5  # nats
HISTOGRAM_BINS = 64
BEAM_STEP = 0.03  # the share of the beam by which it widens or narrows in a frame


class Settings(NamedTuple):
    lm_weight: float = 12.0  # acoustic log-likelihoods are divided by this
    insertion_penalty: float = 0.0  # for each word
    beam: float = 13.5
    lattice_beam: float = 7.0
    min_active: int = 300  # the beam widens while fewer tokens are within it
    max_active: int = 10_000


class Search(NamedTuple):
    tokens: np.ndarray
    candidates: np.ndarray  # for the next frame's tokens
    traces: np.ndarray
    progress: np.ndarray  # one record


@kernel
def pass_tokens(
    search: Search,
    expansion: Expansion,
    network: Network,
    words: Words,
    trie: Trie,
    transitions: np.ndarray,
    settings: Settings,
    log_likelihoods: np.ndarray,
    outlook: np.ndarray,
) -> int:
    """Advance over frames until they end or an array is half full, and return how many were taken.

    `transitions` has each state's log probabilities of staying and of leaving, then a row for NO_STATE.
    """
    progress = search.progress[0]
    for taken in range(len(log_likelihoods)):
        crowded = 2 * progress.traces >= len(search.traces) or 2 * expansion.used.max() > len(expansion.arcs)
        if taken and crowded:
            return taken
        heard, ahead, on_leaving = log_likelihoods[taken], outlook[taken, 0], outlook[taken, 1]
        _stay(search, expansion.nodes, transitions, 1 / settings.lm_weight, heard, ahead)
        _leave(search, expansion, network, words, trie, transitions, settings, heard, ahead, on_leaving)
        _prune(search, settings, ahead)
        progress.frame += 1
    return len(log_likelihoods)


@subroutine
def _stay(
    search: Search,
    nodes: np.ndarray,
    transitions: np.ndarray,
    scale: float,
    heard: np.ndarray,
    ahead: np.ndarray,
) -> None:
    tokens, candidates, progress = search.tokens, search.candidates, search.progress[0]
    count, best = progress.tokens if progress.frame else 0, IMPOSSIBLE  # the first token is in no state
    for i in range(count):
        candidates[i] = tokens[i]
        token = candidates[i]
        gain = transitions[token.state, 0] + heard[token.state]
        token.score += scale * gain
        token.acoustic += gain
        nodes[token.node].token = i
        best = max(best, token.score + ahead[token.state])
    progress.candidates, progress.best = count, best


@subroutine
def _leave(
    search: Search,
    expansion: Expansion,
    network: Network,
    words: Words,
    trie: Trie,
    transitions: np.ndarray,
    settings: Settings,
    heard: np.ndarray,
    ahead: np.ndarray,
    on_leaving: np.ndarray,
) -> None:
    """Send each token along its node's arcs. Of those that reach one node, the best is kept."""
    tokens, candidates, traces, progress = search
    nodes, arcs, scale, penalty = (
        expansion.nodes,
        expansion.arcs,
        1 / settings.lm_weight,
        settings.insertion_penalty,
    )
    frame, count, traced, best, beam = (
        progress[0].frame,
        progress[0].candidates,
        progress[0].traces,
        progress[0].best,
        progress[0].beam,
    )
    for i in range(progress[0].tokens):
        token = tokens[i]
        leaving = transitions[token.state, 1]
        leaves_with, floor = token.score + scale * leaving, best - beam - on_leaving[token.state]
        if leaves_with < floor:
            continue
        node = nodes[token.node]
        if node.first_arc == UNEXPANDED:
            expand(expansion, network, words, trie, penalty, token.node)
        word_end = frame if node.part == LEAF else token.word_end

        for a in range(node.first_arc, node.last_arc):
            arc = arcs[a]
            if leaves_with + arc.weight < floor:
                break
            score, acoustic, trace, said = (
                leaves_with,
                token.acoustic + leaving,
                token.trace,
                token.pronunciation,
            )
            first, last = a, a + 1
            if arc.state == NO_STATE:  # go through the junction, and along each of its arcs
                if traced == len(traces):
                    continue
                if arc.target == UNMADE:
                    arc.target = node_of(expansion, network, arc.history, arc.place, arc.look_ahead)
                junction, left = nodes[arc.target], traces[traced]
                if junction.first_arc == UNEXPANDED:
                    expand(expansion, network, words, trie, penalty, arc.target)
                score += arc.weight
                left.previous, left.frame, left.junction, left.score = trace, frame, arc.place, score
                left.acoustic, left.pronunciation, left.word_end = acoustic, said, word_end
                acoustic, trace, said = 0.0, traced, NO_PRONUNCIATION
                first, last = junction.first_arc, junction.last_arc
                traced += 1

            for b in range(first, last):
                step = arcs[b]
                total = score + step.weight + scale * heard[step.state]
                if total + ahead[step.state] < best - beam:
                    continue
                if step.target == UNMADE:
                    step.target = node_of(expansion, network, step.history, step.place, step.look_ahead)
                slot = nodes[step.target].token
                if slot >= count or candidates[slot].node != step.target:
                    if count == len(candidates):
                        continue
                    slot = nodes[step.target].token = count
                    count += 1
                elif candidates[slot].score >= total:
                    continue
                new = candidates[slot]
                new.node, new.state, new.score, new.trace = step.target, step.state, total, trace
                new.acoustic, new.word_end = acoustic + heard[step.state], word_end
                new.pronunciation = said if step.pronunciation == NO_PRONUNCIATION else step.pronunciation
                best = max(best, total + ahead[step.state])
    progress[0].candidates, progress[0].traces, progress[0].best = count, traced, best


@kernel
def _prune(search: Search, settings: Settings, ahead: np.ndarray) -> None:
    """The candidates within the beam become the tokens, with the best at zero. Then set the next beam."""
    tokens, candidates, progress = search.tokens, search.candidates, search.progress[0]
    best, beam, alive = progress.best, progress.beam, 0
    if progress.candidates > settings.max_active:
        counts, bins = np.zeros(HISTOGRAM_BINS + 1, np.int64), 0
        for token in candidates[: progress.candidates]:
            share = (best - token.score - ahead[token.state]) / beam
            counts[int(HISTOGRAM_BINS * min(max(share, 0), 1))] += 1
        while bins < HISTOGRAM_BINS and counts[: bins + 1].sum() <= settings.max_active:
            bins += 1
        beam = max(beam * bins / HISTOGRAM_BINS, NARROWEST)
    for i in range(progress.candidates):
        tokens[alive] = candidates[i]
        tokens[alive].score -= best
        alive += tokens[alive].score + ahead[tokens[alive].state] >= -beam
    progress.tokens, step = alive, BEAM_STEP * settings.beam
    if alive < settings.min_active:
        progress.beam = min(beam + step, WIDEST * settings.beam)
    else:
        progress.beam = max(min(beam + step, settings.beam), beam - step)
