"""Decoding a recording, block by block, into a lattice."""

from collections.abc import Iterable

import numpy as np

from speechgrid_shared.errors import InputError
from speechgrid_worker.compiled import kernel
from speechgrid_worker.language.ngrams import END, START, Trie, advance
from speechgrid_worker.search.graph import UNMADE, Expansion, Graph, node_of
from speechgrid_worker.search.lattice import Lattice
from speechgrid_worker.search.network import (
    HEAD,
    JUNCTION,
    NO_PRONUNCIATION,
    NO_STATE,
    PAUSE_JUNCTION,
    Network,
)
from speechgrid_worker.search.outlook import outlook, state_pairs, windows
from speechgrid_worker.search.tokens import PROGRESS, TOKEN, TRACE, WIDEST, Search, Settings, pass_tokens
from speechgrid_worker.search.traces import keep_useful, lattice_of

# Room for each token of `max_active`. A frame that needs more than half of any is pruned harder.
TOKENS, TRACES, ARCS = 10, 100, 1400
LEAST_ROOM, MOST_ROOM = 1000, 40_000  # tokens
LEAST_LOG_LIKELIHOOD = -1e5  # below which the scores' rounding errors could pass the beam
START_JUNCTION = -1  # sorts before every other
SPARSE_ARCS = 10  # for each frame


class Decoder:
    """Keep one for many recordings, since it remembers the part of the graph that it has expanded."""

    def __init__(self, graph: Graph, settings: Settings):
        self.graph, network = graph, graph.network
        # Each setting gets its default's type, since other types would compile the search again.
        self.settings = Settings._make(
            (type(usual)(given) for usual, given in zip(Settings(), settings, strict=True))
        )
        if min(settings.lm_weight, settings.beam, settings.lattice_beam, settings.max_active) <= 0:
            raise InputError("lm_weight, beam, lattice_beam and max_active must be above zero")
        if settings.max_active > MOST_ROOM:
            raise InputError(f"max_active is at most {MOST_ROOM}")
        leaving = np.clip(graph.hmms.leaving, 1e-6, 1 - 1e-6)
        self._transitions = np.log(np.column_stack([np.append(1 - leaving, 1), np.append(leaving, 1)]))
        self._pairs = state_pairs(network, len(leaving))
        self._junctions = int(np.flatnonzero(network.part == JUNCTION)[-1]) + 1
        sources = np.arange(len(network.part)).repeat(np.diff(network.links))
        self._may_end = np.zeros(len(network.part), bool)
        self._may_end[sources[network.target == PAUSE_JUNCTION]] = True

        room = max(self.settings.max_active, LEAST_ROOM)
        self._expansion = Expansion.empty(ARCS * room, TOKENS * room)
        tokens, candidates = np.empty((2, TOKENS * room), TOKEN)
        self._search = Search(tokens, candidates, np.empty(TRACES * room, TRACE), np.zeros(1, PROGRESS))

    def decode(self, blocks: Iterable[np.ndarray]) -> Lattice:
        """Each block has a row for each frame, with the log-likelihood of each state."""
        settings = self.settings
        self._begin()
        for window, own in windows(map(self._checked, blocks)):
            ahead = outlook(window, self._transitions, self._pairs, 1 / settings.lm_weight)
            self._advance(window[:own], ahead[:own])
        lattice = lattice_of(self.graph, self._finish())
        lattice = lattice.rescored(self.graph.language_model, settings.lm_weight, self._history_beam(lattice))
        return lattice.pruned(settings.lm_weight, settings.insertion_penalty, settings.lattice_beam)

    def _history_beam(self, lattice: Lattice) -> float:
        """Narrower for the dense lattice of a weak model or a noisy recording, whose histories abound."""
        density = len(lattice.arcs.word) / max(1, int(lattice.frames[-1]))
        return self.settings.beam / max(1, density / SPARSE_ARCS) ** (1 / 3)

    def _advance(self, log_likelihoods: np.ndarray, ahead: np.ndarray) -> None:
        model = self.graph.network, self.graph.words, self.graph.language_model.trie, self._transitions
        while len(ahead):
            self._make_room()
            taken = pass_tokens(self._search, self._expansion, *model, self.settings, log_likelihoods, ahead)
            log_likelihoods, ahead = log_likelihoods[taken:], ahead[taken:]

    def _checked(self, block: np.ndarray) -> np.ndarray:
        states = len(self.graph.hmms.leaving)
        if block.ndim != 2 or block.shape[1] != states:
            raise ValueError(
                f"expected frames by {states} states, not log-likelihoods of shape {block.shape}"
            )
        block = np.maximum(block, LEAST_LOG_LIKELIHOOD, dtype=np.float32, order="C")
        if not np.isfinite(block.sum()):
            raise ValueError("some log-likelihoods are not numbers")
        return block

    @property
    def _tokens(self) -> np.ndarray:
        return self._search.tokens[: self._search.progress["tokens"][0]]

    @property
    def _traces(self) -> np.ndarray:
        return self._search.traces[: self._search.progress["traces"][0]]

    def _begin(self) -> None:
        node = _start_node(self._expansion, self.graph.network)
        self._search.tokens[0] = (node, NO_STATE, 0, 0, 0, NO_PRONUNCIATION, 0)
        self._search.traces[0] = (0, 0, START_JUNCTION, 0, 0, NO_PRONUNCIATION, 0)
        self._search.progress[0] = (0, 1, 0, 1, 0, WIDEST * self.settings.beam)

    def _make_room(self) -> None:
        if 2 * self._expansion.used.max() > len(self._expansion.arcs):
            _forget(self._expansion, self.graph.network, self._tokens)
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
def _start_node(expansion: Expansion, network: Network) -> int:
    return node_of(expansion, network, 1 + START, network.start, 0.0)


@kernel
def _ending(trie: Trie, histories: np.ndarray) -> np.ndarray:
    return np.array([advance(trie, history, END)[0] for history in histories])


@kernel
def _forget(expansion: Expansion, network: Network, tokens: np.ndarray) -> None:
    """Empty the expansion of all but the tokens' own nodes."""
    kept = np.empty(len(tokens), expansion.nodes.dtype)
    for i in range(len(tokens)):
        kept[i] = expansion.nodes[tokens[i].node]
    expansion.table[:], expansion.used[:] = UNMADE, 0
    for i, node in enumerate(kept):
        tokens[i].node = node_of(expansion, network, node.history, node.place, node.look_ahead)
