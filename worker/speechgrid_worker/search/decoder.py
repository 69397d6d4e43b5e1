"""Decoding a recording, block by block, into a lattice."""

from collections.abc import Iterable

import numpy as np

from speechgrid_worker.compiled import kernel
from speechgrid_worker.language.ngrams import END, START, Trie, advance
from speechgrid_worker.search.graph import EMPTY, Expansion, Graph, node_of
from speechgrid_worker.search.lattice import Lattice
from speechgrid_worker.search.network import HEAD, JUNCTION, LEAF, NO_PRONUNCIATION, NO_STATE, PAUSE_JUNCTION
from speechgrid_worker.search.tokens import PROGRESS, TOKEN, TRACE, WIDEST, Search, Settings, pass_tokens
from speechgrid_worker.search.traces import keep_useful, lattice_of

# Room for each token of `max_active`. A frame that needs more than half of any is pruned harder.
TOKENS, TRACES, NODES = 10, 100, 800
START_JUNCTION = -1  # sorts before every other


class Decoder:
    """Keep one for many recordings, since it remembers the part of the graph that it has expanded."""

    def __init__(self, graph: Graph, settings: Settings):
        self.graph = graph
        self.settings = Settings(*map(float, settings[:4]), *map(int, settings[4:]))  # one compiled form
        leaving = np.clip(graph.hmms.leaving, 1e-6, 1 - 1e-6)
        self._transitions = np.log(np.column_stack([np.append(1 - leaving, 1), np.append(leaving, 1)]))
        self._expansion = Expansion.empty(NODES * settings.max_active)
        tokens, spare = np.empty((2, TOKENS * settings.max_active), TOKEN)
        traces = np.empty(TRACES * settings.max_active, TRACE)
        self._search = Search(tokens, spare, traces, np.zeros(1, PROGRESS))
        self._junctions = int(np.flatnonzero(graph.network.part == JUNCTION)[-1]) + 1
        pauses = graph.network.target == PAUSE_JUNCTION
        self._may_end = np.zeros(len(graph.network.part), bool)
        self._may_end[np.searchsorted(graph.network.links, np.flatnonzero(pauses), "right") - 1] = True

    def decode(self, blocks: Iterable[np.ndarray]) -> Lattice:
        """Each block has a row for each frame, with the log-likelihood of each state."""
        graph, settings = self.graph, self.settings
        model = graph.network, graph.words, graph.language_model.trie, self._transitions
        self._begin()
        for block in blocks:
            remaining = self._checked(block)
            while len(remaining):
                self._make_room()
                taken = pass_tokens(self._search, self._expansion, *model, settings, remaining)
                remaining = remaining[taken:]
        lattice = lattice_of(graph, self._finish())
        lattice = lattice.rescored(graph.language_model, settings.lm_weight, settings.beam)
        return lattice.pruned(settings.lm_weight, settings.insertion_penalty, settings.lattice_beam)

    def _checked(self, block: np.ndarray) -> np.ndarray:
        states = len(self.graph.hmms.leaving)
        if block.ndim != 2 or block.shape[1] != states:
            raise ValueError(
                f"expected frames by {states} states, not log-likelihoods of shape {block.shape}"
            )
        if not np.isfinite(block.sum()):
            raise ValueError("log-likelihoods must be finite")
        return np.ascontiguousarray(block, np.float32)

    @property
    def _tokens(self) -> np.ndarray:
        return self._search.tokens[: self._search.progress["tokens"][0]]

    @property
    def _traces(self) -> np.ndarray:
        return self._search.traces[: self._search.progress["traces"][0]]

    def _begin(self) -> None:
        node = node_of(self._expansion, 1 + START, self.graph.network.start, LEAF, 0.0)
        self._search.tokens[0] = (node, NO_STATE, 0, 0, 0, NO_PRONUNCIATION, 0)
        self._search.traces[0] = (0, 0, START_JUNCTION, 0, 0, NO_PRONUNCIATION, 0)
        self._search.progress[0] = (0, 1, 1, 0, WIDEST * self.settings.beam)

    def _make_room(self) -> None:
        if 2 * self._expansion.used.max() > len(self._expansion.arcs):
            _forget(self._expansion, self._tokens)
        if 2 * len(self._traces) >= len(self._search.traces):
            ends = self._tokens["trace"].copy()
            self._search.progress["traces"] = self._keep_useful(self._traces, ends, np.zeros(len(ends)))
            self._tokens["trace"] = ends
            if 4 * len(self._traces) > len(self._search.traces):
                traces = np.empty(2 * len(self._search.traces), TRACE)
                traces[: len(self._traces)] = self._traces
                self._search = self._search._replace(traces=traces)

    def _keep_useful(self, traces: np.ndarray, ends: np.ndarray, behind: np.ndarray) -> int:
        return keep_useful(traces, ends, behind, self._junctions, self.settings.lattice_beam)

    def _finish(self) -> np.ndarray:
        """The useful traces, with a last one for each token that ends a word, or failing those for any."""
        frames, tokens = self._search.progress["frame"][0], self._tokens
        if not frames:
            return self._traces
        finished = self._may_end[self._expansion.nodes["place"][tokens["node"]]]
        tokens = tokens[finished] if finished.any() else tokens
        nodes = self._expansion.nodes[tokens["node"]]
        leaving = self._transitions[tokens["state"], 1]
        ending = _ending(self.graph.language_model.trie, nodes["history"])

        last = np.zeros(len(tokens), TRACE)
        last["previous"], last["pronunciation"] = tokens["trace"], tokens["pronunciation"]
        last["frame"], last["junction"], last["acoustic"] = (
            frames,
            PAUSE_JUNCTION,
            tokens["acoustic"] + leaving,
        )
        last["score"] = tokens["score"] + leaving / self.settings.lm_weight + ending
        last["word_end"] = np.where(nodes["part"] == HEAD, tokens["word_end"], frames)
        traces = np.concatenate([self._traces, last])
        ends = np.arange(len(self._traces), len(traces), dtype=np.int32)
        behind = (last["score"].max() - last["score"]).astype(float)
        return traces[: self._keep_useful(traces, ends, behind)]


@kernel
def _ending(trie: Trie, histories: np.ndarray) -> np.ndarray:
    return np.array([advance(trie, history, END)[0] for history in histories])


@kernel
def _forget(expansion: Expansion, tokens: np.ndarray) -> None:
    """Empty the expansion of all but the tokens' own nodes."""
    kept = np.empty(len(tokens), expansion.nodes.dtype)
    for i in range(len(tokens)):
        kept[i] = expansion.nodes[tokens[i].node]
    expansion.table[:], expansion.used[:] = EMPTY, 0
    for i, node in enumerate(kept):
        tokens[i].node = node_of(expansion, node.history, node.place, node.part, node.look_ahead)
