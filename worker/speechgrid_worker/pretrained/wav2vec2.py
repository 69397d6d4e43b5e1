"""wav2vec 2.0 and the models of its shape: HuBERT, WavLM, data2vec, UniSpeech, XLS-R and MMS."""

import math
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from speechgrid_shared.results import Arrays
from speechgrid_worker.pretrained.description import Description
from speechgrid_worker.pretrained.graph import Block, Graph, Value, weight

# The convolutions take this many frames at a time, so that their outputs (6 MB per second) stay in the cache.
TILE = 16
CONVOLUTIONS = "feature_extractor.conv_layers"
GROUP_NORM_EPSILON = 1e-5


class Wav2Vec2:
    def __init__(self, arrays: Arrays, description: Description):
        assert description.wav2vec2
        self._arrays, self._config, self._normalise = arrays, description.wav2vec2, description.normalise
        kernels, strides = self._config.conv_kernel, self._config.conv_stride
        self.step = math.prod(strides)
        self.window = 1 + sum((kernel - 1) * math.prod(strides[:n]) for n, kernel in enumerate(kernels))

        self._filters = weight(arrays, f"{CONVOLUTIONS}.0.conv.weight")
        self._filter_bias = arrays.get(f"{CONVOLUTIONS}.0.conv.bias", np.zeros_like(self._filters[:, 0]))
        self._first_norm = [weight(arrays, f"{CONVOLUTIONS}.0.layer_norm.{p}") for p in ("weight", "bias")]
        self._bucket_biases = arrays.get("encoder.layers.0.attention.rel_attn_embed.weight")
        self._convolutions = self._build_convolutions()
        self._projection = self._build_projection()
        self._layers: list[Block] = []  # built when first needed

    def logits(self, samples: np.ndarray) -> np.ndarray:
        last = self.hidden_states(samples, self._config.num_hidden_layers)[-1]
        return self._output(last[None])[0][0]

    def hidden_states(self, samples: np.ndarray, depth: int) -> list[np.ndarray]:
        if self._normalise:
            samples = (samples - samples.mean()) / np.sqrt(samples.var() + 1e-7)
        states = self._projection(self._convolved(samples))
        biases = [] if self._bucket_biases is None else [self._position_biases(states[0].shape[1])]
        while len(self._layers) < depth:
            self._layers.append(self._build_layer(f"encoder.layers.{len(self._layers)}"))
        for layer in self._layers[:depth]:
            states += layer(states[-1], *biases)
        return [state[0] for state in states]

    def _convolved(self, samples: np.ndarray) -> np.ndarray:
        filters, bias = self._first_convolution(samples)
        frames = (len(samples) - self.window) // self.step + 1
        starts = range(0, frames * self.step, TILE * self.step)
        padded = np.pad(samples, (0, TILE * self.step))
        tiles = [padded[None, start : start + self._tile_samples, None] for start in starts]
        return np.hstack([self._convolutions(tile, filters, bias)[0] for tile in tiles])[:, :frames]

    @property
    def _tile_samples(self) -> int:
        return (TILE - 1) * self.step + self.window

    def _first_convolution(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Its filters and bias. Group normalisation, which spans all tiles, is folded into them.

        The mean and variance of each filter's output follow from those of the windows that it meets.
        """
        if self._config.feat_extract_norm == "layer":
            return self._filters.T, self._filter_bias
        kernel, stride = self._config.conv_kernel[0], self._config.conv_stride[0]
        windows = sliding_window_view(samples, kernel)[::stride]
        means = self._filters @ windows.mean(axis=0, dtype=np.float64)
        variances = (self._filters @ np.cov(windows.T, bias=True) * self._filters).sum(axis=1)
        scale, shift = self._first_norm
        gains = scale / np.sqrt(variances + GROUP_NORM_EPSILON)
        return (self._filters.T * gains).astype(np.float32, "C"), (shift - means * gains).astype(np.float32)

    def _position_biases(self, frames: int) -> np.ndarray:
        """WavLM's bias for each head, query and key. Far offsets share buckets on a logarithmic scale."""
        assert self._bucket_biases is not None
        per_side = len(self._bucket_biases) // 2
        exact = per_side // 2
        offsets = np.arange(1 - frames, frames)
        distances = np.abs(offsets)
        growth = np.log(np.maximum(distances, exact) / exact) / np.log(
            self._config.max_bucket_distance / exact
        )
        far = np.minimum(exact + (growth * (per_side - exact)).astype(int), per_side - 1)
        buckets = np.where(distances < exact, distances, far) + per_side * (offsets > 0)
        by_offset = self._bucket_biases[buckets].T
        return np.ascontiguousarray(sliding_window_view(by_offset, frames, axis=1)[None, :, ::-1])

    def _build_convolutions(self) -> Block:
        """Each is a product with the frames under its kernel, as products have the fast int8 kernels."""
        graph, config = Graph(self._arrays), self._config
        x, filters, bias = graph.input(), graph.input(), graph.input()
        length = self._tile_samples
        for n, (kernel, stride) in enumerate(zip(config.conv_kernel, config.conv_stride, strict=True)):
            windows = sliding_window_view(np.arange(length), kernel)[::stride]
            length = len(windows)
            x = graph.op("Reshape", graph.op("Gather", x, windows, axis=1), [1, length, -1])
            if n == 0:
                x = graph.op("Add", graph.op("MatMul", x, filters), bias)
            else:
                x = graph.linear(f"{CONVOLUTIONS}.{n}.conv", x)
            if config.feat_extract_norm == "layer":
                x = graph.layer_norm(f"{CONVOLUTIONS}.{n}.layer_norm", x)
            x = graph.op("Gelu", x)
        return graph.compile(x)

    def _build_projection(self) -> Block:
        graph, config = Graph(self._arrays), self._config
        x = graph.input()
        if "feature_projection.layer_norm.weight" in self._arrays:
            x = graph.layer_norm("feature_projection.layer_norm", x, config.layer_norm_eps)
        x = graph.linear("feature_projection.projection", x)
        x = graph.op("Add", x, self._positions(graph, x))
        if not config.do_stable_layer_norm:
            x = graph.layer_norm("encoder.layer_norm", x, config.layer_norm_eps)
        return graph.compile(x)

    def _positions(self, graph: Graph, x: Value) -> Value:
        def convolved(name: str, x: Value) -> Value:
            groups = self._config.num_conv_pos_embedding_groups
            y = graph.convolution(name, graph.transposed(x), group=groups, auto_pad="SAME_LOWER")
            return graph.transposed(y)

        if self._config.model_type != "data2vec-audio":
            return graph.op("Gelu", convolved("encoder.pos_conv_embed.conv", x))
        ones = np.ones_like(graph.weight("encoder.layer_norm.weight"))
        for n in range(self._config.num_conv_pos_embeddings):
            x = convolved(f"encoder.pos_conv_embed.layers.{n}.conv", x)
            x = graph.op("Gelu", graph.op("LayerNormalization", x, ones))
        return x

    def _build_layer(self, name: str) -> Block:
        graph, config = Graph(self._arrays), self._config

        def attention(x: Value) -> Value:
            bias = None if self._bucket_biases is None else self._gated(graph, f"{name}.attention", x)
            return graph.self_attention(f"{name}.attention", x, config.num_attention_heads, bias)

        def feed_forward(x: Value) -> Value:
            dense = f"{name}.feed_forward"
            return graph.feed_forward(f"{dense}.intermediate_dense", f"{dense}.output_dense", x)

        x = graph.input()
        for part, norm in ((attention, f"{name}.layer_norm"), (feed_forward, f"{name}.final_layer_norm")):
            if config.do_stable_layer_norm:
                x = graph.op("Add", x, part(graph.layer_norm(norm, x, config.layer_norm_eps)))
            else:
                x = graph.layer_norm(norm, graph.op("Add", x, part(x)), config.layer_norm_eps)
        adapter = f"{name}.adapter_layer"
        if f"{adapter}.norm.weight" in self._arrays:
            narrow = graph.linear(f"{adapter}.linear_1", graph.layer_norm(f"{adapter}.norm", x))
            x = graph.op("Add", x, graph.linear(f"{adapter}.linear_2", graph.op("Relu", narrow)))
        return graph.compile(x)

    def _gated(self, graph: Graph, name: str, x: Value) -> Value:
        """WavLM's position biases, a second input of the layer, scaled by what each query holds."""
        heads = graph.op("Reshape", x, [0, 0, self._config.num_attention_heads, -1])
        scores = graph.linear(f"{name}.gru_rel_pos_linear", graph.op("Transpose", heads, perm=[0, 2, 1, 3]))
        halves = np.repeat(np.eye(2, dtype=np.float32), 4, axis=0)
        gates = graph.op("Sigmoid", graph.op("MatMul", scores, halves))
        first, second = (graph.op("Gather", gates, [n], axis=3) for n in range(2))
        scaled = graph.op("Mul", second, graph.weight(f"{name}.gru_rel_pos_const"))
        gain = graph.op("Mul", first, graph.op("Sub", scaled, np.ones(1, np.float32)))
        return graph.op("Mul", graph.op("Add", gain, np.full(1, 2, np.float32)), graph.input())

    @cached_property
    def _output(self) -> Block:
        graph = Graph(self._arrays)
        x = graph.input()
        if self._config.do_stable_layer_norm:
            x = graph.layer_norm("encoder.layer_norm", x, self._config.layer_norm_eps)
        return graph.compile(graph.linear("lm_head", x))
