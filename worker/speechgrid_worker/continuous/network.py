"""A small feed-forward network that tells the states apart, and its training by Adam."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from speechgrid_worker.compiled import kernel, larger
from speechgrid_worker.models.mixtures import _exp as fast_exp


@dataclass(frozen=True)
class Network:
    """Rectified layers, then a linear bottleneck that keeps the wide output layer cheap."""

    widths: np.ndarray
    parameters: np.ndarray  # float32: each layer's weights, and then its biases

    @classmethod
    def random(cls, widths: list[int], log_priors: np.ndarray) -> "Network":
        count = sum((inputs + 1) * outputs for inputs, outputs in pairwise(widths))
        network, random = cls(np.array(widths), np.zeros(count, np.float32)), np.random.default_rng(0)
        for weights, _ in network.layers:
            weights[:] = random.normal(0, len(weights) ** -0.5, weights.shape)
        network.layers[-1][1][:] = log_priors
        return network

    @cached_property
    def layers(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Views of the parameters."""
        layers, start = [], 0
        for inputs, outputs in pairwise(self.widths):
            block = self.parameters[start : start + (inputs + 1) * outputs].reshape(-1, outputs)
            layers.append((block[:-1], block[-1]))
            start += block.size
        return layers

    def activations(self, inputs: np.ndarray) -> list[np.ndarray]:
        """From the inputs to the logits."""
        values = [inputs]
        for depth, (weights, biases) in enumerate(self.layers):
            values.append(values[-1] @ weights)
            _activate(values[-1], biases, self._rectifies(depth))
        return values

    def gradient(self, inputs: np.ndarray, targets: np.ndarray, out: "Network") -> float:
        """The cross-entropy, summed over the frames. Its gradient is written into `out`."""
        *values, error = self.activations(inputs)
        loss = _softmax_error(error, targets)
        for depth in reversed(range(len(self.layers))):
            weights, biases = out.layers[depth]
            _deactivate(error, values[depth + 1] if self._rectifies(depth) else None, biases)
            np.matmul(values[depth].T, error, out=weights)
            if depth:
                error = error @ self.layers[depth][0].T
        return loss

    def _rectifies(self, depth: int) -> bool:
        return depth < len(self.layers) - 2


class Adam:
    """Trains a copy of a network."""

    def __init__(self, network: Network):
        self.network = Network(network.widths, network.parameters.copy())
        self._gradient = Network(network.widths, np.empty_like(network.parameters))
        self._moments, self._steps = np.zeros((2, len(network.parameters)), np.float32), 0

    def step(self, inputs: np.ndarray, targets: np.ndarray, rate: float) -> float:
        loss = self.network.gradient(inputs, targets, self._gradient)
        self._steps += 1
        rate *= np.sqrt(1 - SQUARE_DECAY**self._steps)
        _adam(self.network.parameters, self._gradient.parameters, *self._moments, np.float32(rate))
        return loss


MEAN_DECAY, SQUARE_DECAY = 0.8, 0.98


@kernel
def _activate(values: np.ndarray, biases: np.ndarray, rectify: bool) -> None:
    least = np.float32(0 if rectify else -1e30)
    for row in values:
        for i in range(len(biases)):
            row[i] = larger(row[i] + biases[i], least)


@kernel
def _deactivate(error: np.ndarray, rectified: np.ndarray | None, total: np.ndarray) -> None:
    """Take the error back through a rectifier, if there is one, and add it up over the frames."""
    total[:] = 0
    for t in range(len(error)):
        row = error[t]
        if rectified is not None:
            values = rectified[t]
            for i in range(len(row)):
                row[i] *= np.float32(values[i] > 0)
        for i in range(len(row)):
            total[i] += row[i]


@kernel
def _softmax_error(logits: np.ndarray, targets: np.ndarray) -> float:
    """Turn logits into the derivatives of the cross-entropy, and return it."""
    loss = 0.0
    for t in range(len(logits)):
        row = logits[t]
        peak, total = row[0], np.float32(0)
        for i in range(len(row)):
            peak = larger(peak, row[i])
        loss += peak - row[targets[t]]
        for i in range(len(row)):
            row[i] = fast_exp(row[i] - peak)
            total += row[i]
        scale = np.float32(1) / total
        for i in range(len(row)):
            row[i] *= scale
        row[targets[t]] -= 1
        loss += np.log(total)
    return loss


@kernel
def _adam(
    parameters: np.ndarray, gradient: np.ndarray, mean: np.ndarray, square: np.ndarray, rate: np.float32
) -> None:
    single = np.float32
    for i in range(len(parameters)):
        slope = gradient[i] + single(1e-15)  # an idle unit's averages must not decay into denormals
        mean[i] += single(1 - MEAN_DECAY) * (slope - mean[i])
        square[i] += single(1 - SQUARE_DECAY) * (slope * slope - square[i])
        parameters[i] -= rate * mean[i] / np.sqrt(square[i] + single(1e-4))
