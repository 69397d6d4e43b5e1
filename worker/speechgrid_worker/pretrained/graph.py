"""ONNX graphs, built from named weights and run by ONNX Runtime.

A network is a chain of small graphs, one for each layer. It can then stop at any layer, no model meets
ONNX's limit of 2 GB, and loading holds only one layer twice. Values are shaped (1, frames, dimensions).
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from speechgrid_shared.errors import InputError
from speechgrid_shared.results import Arrays
from speechgrid_worker.pretrained import quantisation, runtime

RUNTIME_OPERATORS = ("DynamicQuantizeMatMul", "MatMulNBits", "MultiHeadAttention")
INT8_ACTIVATIONS = 4  # MatMulNBits' accuracy_level
SMALLEST_PEAK = 1e-20

Block = Callable[..., list[np.ndarray]]  # takes a graph's inputs in order, and gives its outputs
Value = str  # the name of a tensor in a graph


def weight(arrays: Arrays, name: str) -> np.ndarray:
    if name not in arrays:
        raise InputError(f"the model's weights lack {name}, which its config.json calls for")
    return arrays[name]


class Graph:
    def __init__(self, arrays: Arrays):
        self._arrays = arrays
        self._inputs: list[Value] = []
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._levelled: dict[Value, tuple[Value, Value]] = {}

    def input(self) -> Value:
        self._inputs.append(f"input{len(self._inputs)}")
        return self._inputs[-1]

    def op(self, operator: str, *operands: Value | np.ndarray | list[int], **attributes: Any) -> Value:
        inputs = [each if isinstance(each, Value) else self._constant(each) for each in operands]
        output = f"{operator}{len(self._nodes)}"
        domain = runtime.DOMAIN if operator in RUNTIME_OPERATORS else None
        self._nodes.append(helper.make_node(operator, inputs, [output], domain=domain, **attributes))
        return output

    def weight(self, name: str) -> np.ndarray:
        return weight(self._arrays, name)

    def linear(self, name: str, x: Value) -> Value:
        matrix = self.weight(f"{name}.weight")
        scales = self._arrays.get(f"{name}.weight.scales")
        if scales is None:
            product = self.op("MatMul", x, matrix.T)
        elif runtime.provider() == runtime.GPU:  # CUDA lacks the integer operators
            product = self.op("MatMul", x, quantisation.dequantised(matrix, scales).T)
        elif matrix.dtype == np.int8:
            product = self._product_by_row(x, matrix, scales)
        else:
            product = self._product_by_block(x, matrix, scales)
        bias = self._arrays.get(f"{name}.bias")
        return product if bias is None else self.op("Add", product, bias)

    def convolution(self, name: str, x: Value, **attributes: Any) -> Value:
        """Its values alone are shaped (1, dimensions, frames)."""
        return self.op("Conv", x, self.weight(f"{name}.weight"), self.weight(f"{name}.bias"), **attributes)

    def transposed(self, x: Value) -> Value:
        return self.op("Transpose", x, perm=[0, 2, 1])

    def layer_norm(self, name: str, x: Value, epsilon: float = 1e-5) -> Value:
        scale, bias = self.weight(f"{name}.weight"), self.weight(f"{name}.bias")
        return self.op("LayerNormalization", x, scale, bias, epsilon=epsilon)

    def self_attention(self, name: str, x: Value, heads: int, bias: Value | None = None) -> Value:
        """`bias` is added to the scores, and is shaped (1, heads, frames, frames)."""
        query, key, value = (self.linear(f"{name}.{part}_proj", x) for part in "qkv")
        optional = ("", "", bias) if bias else ()
        attended = self.op("MultiHeadAttention", query, key, value, *optional, num_heads=heads)
        return self.linear(f"{name}.out_proj", attended)

    def feed_forward(self, first: str, second: str, x: Value) -> Value:
        return self.linear(second, self.op("Gelu", self.linear(first, x)))

    def compile(self, *outputs: Value) -> Block:
        session = runtime.session(runtime.model(self._nodes, self._inputs, outputs, self._constants))
        inputs = self._inputs  # not `self`, which holds a copy of the weights
        return lambda *arrays: session.run(None, dict(zip(inputs, arrays, strict=True)))

    def _product_by_row(self, x: Value, levels: np.ndarray, scales: np.ndarray) -> Value:
        """The operator has one int8 scale for all frames, which would drown the weak ones: level them."""
        if x not in self._levelled:
            peaks = self.op("ReduceMax", self.op("Abs", x), [-1])
            peaks = self.op("Max", peaks, np.full(1, SMALLEST_PEAK, np.float32))
            self._levelled[x] = self.op("Mul", x, self.op("Reciprocal", peaks)), peaks
        levelled, peaks = self._levelled[x]
        return self.op("Mul", self.op("DynamicQuantizeMatMul", levelled, levels.T, scales), peaks)

    def _product_by_block(self, x: Value, levels: np.ndarray, scales: np.ndarray) -> Value:
        rows, blocks, size = levels.shape
        shape = {"N": rows, "K": blocks * size, "block_size": size}
        return self.op("MatMulNBits", x, levels, scales, bits=8, accuracy_level=INT8_ACTIVATIONS, **shape)

    def _constant(self, values: np.ndarray | list[int]) -> Value:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name
