"""From the traces that tokens leave to a lattice.

A lattice node is a junction at a frame. What follows it sounds the same whatever came before, so any
trace that ends there may go on with any that starts there, even if the search merged their tokens.
"""

import numpy as np

from speechgrid_worker.compiled import kernel
from speechgrid_worker.search.graph import NO_WORD, Graph
from speechgrid_worker.search.lattice import Arcs, Lattice
from speechgrid_worker.search.network import NO_PRONUNCIATION

UNREACHED = 1e30


def lattice_of(graph: Graph, traces: np.ndarray) -> Lattice:
    """Without the language model's scores. The first trace is the start, and the last is at the end."""
    keys = traces["frame"].astype(np.int64) * len(graph.network.part) + traces["junction"]
    _, examples, nodes = np.unique(keys, return_index=True, return_inverse=True)
    source, target, rest = nodes[traces["previous"][1:]], nodes[1:], traces[1:]

    order = np.lexsort((-rest["acoustic"], rest["pronunciation"], target, source))
    identity = np.column_stack([source, target, rest["pronunciation"]])[order]
    best = order[np.diff(identity, axis=0, prepend=-1).any(axis=1)]
    said = rest["pronunciation"][best]
    arcs = Arcs(
        source[best].astype(np.int32),
        target[best].astype(np.int32),
        np.where(said == NO_PRONUNCIATION, NO_WORD, graph.words.word[said]),
        rest["word_end"][best],
        rest["acoustic"][best],
        np.where(said == NO_PRONUNCIATION, 0, graph.words.log_prob[said]),
        np.zeros(len(best), np.float32),
    )
    return Lattice(traces["frame"][examples], arcs)


@kernel
def keep_useful(traces: np.ndarray, ends: np.ndarray, behind: np.ndarray, junctions: int, beam: float) -> int:
    """Move to the front the traces on paths within the beam of the best, and return how many they are.

    Paths finish with the traces `ends`, so far `behind` the best. Those are renumbered in place.
    """
    loss = np.full(len(traces), UNREACHED, np.float32)  # of the best path through each trace
    for i, end in enumerate(ends):
        loss[end] = min(loss[end], behind[i])
    least, par = np.full(junctions, UNREACHED), np.full(junctions, UNREACHED)
    last = len(traces)
    while last > 1:
        first = last - 1
        while first > 1 and traces[first - 1].frame == traces[first].frame:
            first -= 1
        for i in range(first, last):
            if loss[i] <= beam:
                junction = traces[i].junction
                least[junction] = min(least[junction], loss[i])
                par[junction] = min(par[junction], loss[i] + traces[i].score)
        for i in range(first, last):  # a trace may stand in for another at its node
            trace = traces[i]
            loss[i] = min(loss[i], max(least[trace.junction], par[trace.junction] - trace.score))
            if loss[i] <= beam:
                loss[trace.previous] = min(loss[trace.previous], loss[i])
        for i in range(first, last):
            least[traces[i].junction] = par[traces[i].junction] = UNREACHED
        last = first

    numbers, kept = np.zeros(len(traces), np.int32), 1
    for i in range(1, len(traces)):
        if loss[i] <= beam:
            numbers[i], traces[kept] = kept, traces[i]
            traces[kept].previous = numbers[traces[kept].previous]
            kept += 1
    for i, end in enumerate(ends):
        ends[i] = numbers[end]
    return kept
