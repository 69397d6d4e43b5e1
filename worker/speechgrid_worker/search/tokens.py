"""Viterbi beam search by token passing. Scores are in the language model's nats.

Each time that a token passes a junction it leaves a trace, and the traces become the lattice.
"""

from typing import NamedTuple

import numpy as np

from speechgrid_worker.compiled import IMPOSSIBLE, kernel
from speechgrid_worker.language.ngrams import Trie
from speechgrid_worker.search.graph import UNEXPANDED, Expansion, Words, expand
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
    [("frame", "i8"), ("tokens", "i8"), ("traces", "i8"), ("best", "f8"), ("beam", "f8")], align=True
)
WIDEST = 2.0  # times the beam, when few tokens are within it
BEAM_STEP = 0.03  # the share of the beam by which it widens or narrows in a frame


class Settings(NamedTuple):
    lm_weight: float = 12.0  # acoustic log-likelihoods are divided by this
    insertion_penalty: float = 0.0  # for each word
    beam: float = 13.0
    lattice_beam: float = 7.0
    min_active: int = 300  # the beam widens while fewer tokens are within it
    max_active: int = 10_000


class Search(NamedTuple):
    tokens: np.ndarray
    spare: np.ndarray  # the next frame's tokens are made here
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
) -> int:
    """Advance over frames until they end or an array is half full, and return how many were taken.

    `transitions` has each state's log probabilities of staying and of leaving, then a row for NO_STATE.
    """
    tokens, following, traces, progress = search.tokens, search.spare, search.traces, search.progress[0]
    nodes, arcs, scale = expansion.nodes, expansion.arcs, 1 / settings.lm_weight
    taken = 0
    while taken < len(log_likelihoods) and 2 * progress.traces < len(traces):
        if taken and 2 * max(expansion.used[0], expansion.used[1]) > len(arcs):
            break
        heard, frame, traced = log_likelihoods[taken], progress.frame, progress.traces
        alive = _prune(tokens, progress, settings)
        beam, best, count = progress.beam, IMPOSSIBLE, 0

        for i in range(alive if frame else 0):  # the first token is in no state, so cannot stay
            token = tokens[i]
            gain = transitions[token.state, 0] + heard[token.state]
            following[i] = token
            following[i].score += scale * gain
            following[i].acoustic += gain
            nodes[token.node].token = i
            best = max(best, following[i].score)
            count += 1

        for i in range(alive):
            token = tokens[i]
            node, leaving = nodes[token.node], transitions[token.state, 1]
            if node.first_arc == UNEXPANDED:
                expand(expansion, network, words, trie, settings.insertion_penalty, token.node)
            word_end = frame if node.part == LEAF else token.word_end
            for a in range(node.first_arc, node.last_arc):
                arc = arcs[a]
                score, acoustic = token.score + scale * leaving + arc.weight, token.acoustic + leaving
                if score < -beam:
                    break
                trace, pronunciation, first, last = token.trace, token.pronunciation, a, a + 1
                if arc.state != NO_STATE:
                    score -= arc.weight
                elif traced < len(traces):  # go through the junction, and along each of its arcs
                    left, junction = traces[traced], nodes[arc.target]
                    left.previous, left.frame, left.junction, left.score = trace, frame, junction.place, score
                    left.acoustic, left.pronunciation, left.word_end = acoustic, pronunciation, word_end
                    if junction.first_arc == UNEXPANDED:
                        expand(expansion, network, words, trie, settings.insertion_penalty, arc.target)
                    trace, pronunciation, acoustic = traced, NO_PRONUNCIATION, 0.0
                    first, last = junction.first_arc, junction.last_arc
                    traced += 1
                else:
                    continue

                for b in range(first, last):
                    step = arcs[b]
                    total = score + step.weight + scale * heard[step.state]
                    if total < best - beam:
                        continue
                    slot = nodes[step.target].token
                    if slot >= count or following[slot].node != step.target:
                        if count == len(following):
                            continue
                        slot = nodes[step.target].token = count
                        count += 1
                    elif following[slot].score >= total:
                        continue
                    new = following[slot]
                    new.node, new.state, new.score, new.trace = step.target, step.state, total, trace
                    new.acoustic, new.word_end = acoustic + heard[step.state], word_end
                    known = step.pronunciation != NO_PRONUNCIATION
                    new.pronunciation = step.pronunciation if known else pronunciation
                    best = max(best, total)

        tokens, following = following, tokens
        progress.frame, progress.tokens, progress.traces, progress.best = frame + 1, count, traced, best
        taken += 1
    if taken % 2:
        for i in range(progress.tokens):
            following[i] = tokens[i]
    return taken


@kernel
def _prune(tokens: np.ndarray, progress: np.record, settings: Settings) -> int:
    """Move the tokens within the beam to the front, with the best at zero, and set the next beam."""
    beam, alive = progress.beam, 0
    if progress.tokens > settings.max_active:
        behind = np.empty(progress.tokens, np.float32)
        for i in range(progress.tokens):
            behind[i] = progress.best - tokens[i].score
        beam = min(beam, np.partition(behind, settings.max_active)[settings.max_active])
    for i in range(progress.tokens):
        tokens[alive] = tokens[i]
        tokens[alive].score -= progress.best
        alive += tokens[alive].score >= -beam
    step = BEAM_STEP * settings.beam
    if alive < settings.min_active:
        progress.beam = min(beam + step, WIDEST * settings.beam)
    else:
        progress.beam = max(min(beam + step, settings.beam), beam - step)
    return alive
