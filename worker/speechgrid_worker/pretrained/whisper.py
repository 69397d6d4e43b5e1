"""Whisper's front end, encoder and decoder."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from speechgrid_shared.results import Arrays
from speechgrid_worker.pretrained.description import Description, WhisperConfig
from speechgrid_worker.pretrained.graph import Block, Graph, Value, weight

FFT_SIZE, HOP = 400, 160
POWER_FLOOR = 1e-10
DYNAMIC_RANGE = 8  # in bels


class WhisperEncoder:
    step = window = 2 * HOP

    def __init__(self, arrays: Arrays, description: Description):
        assert description.whisper
        self._arrays, self._config = arrays, description.whisper
        self.longest = self._config.max_source_positions * self.step  # samples
        self._filters = mel_filters(self._config.num_mel_bins, description.rate)
        self._convolutions = self._build_convolutions()
        self._layers: list[Block] = []  # built when first needed

    def hidden_states(self, samples: np.ndarray, depth: int) -> list[np.ndarray]:
        return [state[0, : len(samples) // self.step] for state in self.padded_states(samples, depth)]

    def padded_states(self, samples: np.ndarray, depth: int) -> list[np.ndarray]:
        """The model was trained on sound padded to 30 seconds, and needs the frames of the padding too."""
        states = self._convolutions(log_mel(samples, self._filters, self.longest)[None])
        while len(self._layers) < depth:
            self._layers.append(self._build_layer(f"encoder.layers.{len(self._layers)}"))
        for layer in self._layers[:depth]:
            states += layer(states[-1])
        return states

    def _build_convolutions(self) -> Block:
        graph = Graph(self._arrays)
        x = graph.op("Gelu", graph.convolution("encoder.conv1", graph.input(), pads=[1, 1]))
        x = graph.op("Gelu", graph.convolution("encoder.conv2", x, pads=[1, 1], strides=[2]))
        positions = graph.weight("encoder.embed_positions.weight")
        return graph.compile(graph.op("Add", graph.transposed(x), positions))

    def _build_layer(self, name: str) -> Block:
        graph, heads = Graph(self._arrays), self._config.encoder_attention_heads
        x = graph.input()
        normalised = graph.layer_norm(f"{name}.self_attn_layer_norm", x)
        x = graph.op("Add", x, graph.self_attention(f"{name}.self_attn", normalised, heads))
        return graph.compile(_feed_forward(graph, name, x))


class WhisperDecoder:
    """Keys are shaped (1, heads, head size, positions), and values (1, heads, positions, head size)."""

    KEYS, VALUES = (0, 2, 3, 1), (0, 2, 1, 3)

    def __init__(self, arrays: Arrays, config: WhisperConfig):
        self._arrays, self._heads = arrays, config.decoder_attention_heads
        self._head_size = config.d_model // self._heads
        self._embeddings = weight(arrays, "decoder.embed_tokens.weight")
        self._positions = weight(arrays, "decoder.embed_positions.weight")
        names = [f"decoder.layers.{n}" for n in range(config.decoder_layers)]
        self._memories = [self._build_memory(name) for name in names]
        self._layers = [self._build_layer(name) for name in names]
        graph = Graph(arrays)
        self._output = graph.compile(
            graph.linear("proj_out", graph.layer_norm("decoder.layer_norm", graph.input()))
        )

    def start(self, encoded: np.ndarray) -> Callable[[int], np.ndarray]:
        """A function that takes the tokens of a text one at a time, and gives the logits of the next."""
        memories = [memory(encoded) for memory in self._memories]
        no_values = np.empty((1, self._heads, 0, self._head_size), np.float32)
        pasts = [[no_values.swapaxes(2, 3), no_values] for _ in self._layers]
        positions = iter(self._positions)

        def advance(token: int) -> np.ndarray:
            x = (self._embeddings[token] + next(positions))[None, None]
            for n, layer in enumerate(self._layers):
                x, *pasts[n] = layer(x, *pasts[n], *memories[n])
            return self._output(x)[0][0, 0]

        return advance

    def _build_memory(self, name: str) -> Block:
        """The keys and values of the sound, which serve every token."""
        graph = Graph(self._arrays)
        encoded = graph.layer_norm("encoder.layer_norm", graph.input())
        keys = self._by_head(graph, f"{name}.encoder_attn.k_proj", encoded, self.KEYS)
        return graph.compile(keys, self._by_head(graph, f"{name}.encoder_attn.v_proj", encoded, self.VALUES))

    def _build_layer(self, name: str) -> Block:
        graph = Graph(self._arrays)
        x, past_keys, past_values, sound_keys, sound_values = (graph.input() for _ in range(5))
        normalised = graph.layer_norm(f"{name}.self_attn_layer_norm", x)
        key = self._by_head(graph, f"{name}.self_attn.k_proj", normalised, self.KEYS)
        value = self._by_head(graph, f"{name}.self_attn.v_proj", normalised, self.VALUES)
        keys = graph.op("Concat", past_keys, key, axis=3)
        values = graph.op("Concat", past_values, value, axis=2)
        x = graph.op("Add", x, self._attention(graph, f"{name}.self_attn", normalised, keys, values))
        normalised = graph.layer_norm(f"{name}.encoder_attn_layer_norm", x)
        heard = self._attention(graph, f"{name}.encoder_attn", normalised, sound_keys, sound_values)
        return graph.compile(_feed_forward(graph, name, graph.op("Add", x, heard)), keys, values)

    def _by_head(self, graph: Graph, name: str, x: Value, order: tuple[int, ...]) -> Value:
        heads = graph.op("Reshape", graph.linear(name, x), [1, -1, self._heads, self._head_size])
        return graph.op("Transpose", heads, perm=order)

    def _attention(self, graph: Graph, name: str, x: Value, keys: Value, values: Value) -> Value:
        query = self._by_head(graph, f"{name}.q_proj", x, self.VALUES)
        scaled = graph.op("Mul", query, np.full(1, self._head_size**-0.5, np.float32))
        attended = graph.op("MatMul", graph.op("Softmax", graph.op("MatMul", scaled, keys)), values)
        return graph.linear(f"{name}.out_proj", graph.op("Reshape", attended, [1, 1, -1]))


def _feed_forward(graph: Graph, name: str, x: Value) -> Value:
    normalised = graph.layer_norm(f"{name}.final_layer_norm", x)
    return graph.op("Add", x, graph.feed_forward(f"{name}.fc1", f"{name}.fc2", normalised))


def log_mel(samples: np.ndarray, filters: np.ndarray, length: int) -> np.ndarray:
    """Bands by frames, of the samples padded with zeros to `length`."""
    padded = np.pad(np.pad(samples, (0, length - len(samples))), FFT_SIZE // 2, mode="reflect")
    frames = sliding_window_view(padded, FFT_SIZE)[::HOP][: length // HOP]
    sounding = frames[: (len(samples) + FFT_SIZE) // HOP + 1]  # the rest hold only padding
    spectra = np.fft.rfft(sounding * np.hanning(FFT_SIZE + 1)[:-1].astype(np.float32))
    powers = np.zeros((len(filters), len(frames)), np.float32)
    powers[:, : len(sounding)] = filters @ (spectra.real**2 + spectra.imag**2).T
    levels = np.log10(np.maximum(powers, POWER_FLOOR))
    return (np.maximum(levels, levels.max() - DYNAMIC_RANGE) + 4) / 4


def mel_filters(bands: int, rate: int) -> np.ndarray:
    """Triangles of equal area on Slaney's mel scale, which is linear up to 15 mel, or 1 kHz."""
    mel_per_neper = 27 / np.log(6.4)
    mels = np.linspace(0, 15 + mel_per_neper * np.log(rate / 2 / 1000), bands + 2)
    corners = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) / mel_per_neper))
    frequencies = np.fft.rfftfreq(FFT_SIZE, 1 / rate)
    triangles = [
        np.interp(frequencies, [low, middle, high], [0, 2 / (high - low), 0])
        for low, middle, high in sliding_window_view(corners, 3)
    ]
    return np.array(triangles, np.float32)
