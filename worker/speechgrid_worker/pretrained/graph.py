"""ONNX graphs, built from named weights and run by ONNX Runtime.

A network is a chain of small graphs, one for each layer. It can then stop at any layer, no model meets
ONNX's limit of 2 GB, and loading holds only one layer twice. Values are shaped (1, frames, dimensions).
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import onnxruntime
from onnx import NodeProto, TensorProto, helper, numpy_helper

from speechgrid_shared.errors import InputError
from speechgrid_shared.results import Arrays
from speechgrid_worker.pretrained import quantisation

CPU, GPU = "CPUExecutionProvider", "CUDAExecutionProvider"
RUNTIME_DOMAIN = "com.microsoft"
RUNTIME_OPERATORS = ("DynamicQuantizeMatMul", "MatMulNBits", "MultiHeadAttention")
OPSETS = (helper.make_opsetid("", 20), helper.make_opsetid(RUNTIME_DOMAIN, 1))
IR_VERSION = 9
INT8_ACTIVATIONS = 4  # MatMulNBits' accuracy_level

Block = Callable[..., list[np.ndarray]]  # takes a graph's inputs in order, and gives its outputs
Value = str  # the name of a tensor in a graph


def weight(arrays: Arrays, name: str) -> np.ndarray:
    if name not in arrays:
        raise InputError(f"the model's weights lack {name}, which its config.json calls for")
    return arrays[name]


class Graph:
    def __init__(self, arrays: Arrays, provider: str | None = None):
        self._arrays = arrays
        self._provider = provider or best_provider()
        self._inputs: list[Value] = []
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def input(self) -> Value:
        self._inputs.append(f"input{len(self._inputs)}")
        return self._inputs[-1]

    def op(self, operator: str, *operands: Value | np.ndarray | list[int], **attributes: Any) -> Value:
        inputs = [each if isinstance(each, Value) else self._constant(each) for each in operands]
        output = f"{operator}{len(self._nodes)}"
        domain = RUNTIME_DOMAIN if operator in RUNTIME_OPERATORS else None
        self._nodes.append(helper.make_node(operator, inputs, [output], domain=domain, **attributes))
        return output

    def weight(self, name: str) -> np.ndarray:
        return weight(self._arrays, name)

    def linear(self, name: str, x: Value) -> Value:
        matrix = self.weight(f"{name}.weight")
        bias = self._arrays.get(f"{name}.bias")
        if matrix.dtype != np.float32:
            scales = self.weight(f"{name}.weight.scales")
            if self._provider == CPU:
                return self._integer_linear(x, matrix, scales, bias)
            matrix = quantisation.dequantised(matrix, scales)  # CUDA lacks the integer operators
        product = self.op("MatMul", x, matrix.T)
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
        inputs = self._inputs
        graph = helper.make_graph(
            self._nodes,
            "block",
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in inputs],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        model = helper.make_model(graph, opset_imports=OPSETS, ir_version=IR_VERSION)
        session = onnxruntime.InferenceSession(model.SerializeToString(), _options(), [self._provider])
        return lambda *arrays: session.run(None, dict(zip(inputs, arrays, strict=True)))

    def _integer_linear(
        self, x: Value, levels: np.ndarray, scales: np.ndarray, bias: np.ndarray | None
    ) -> Value:
        if levels.dtype == np.int8:
            optional = () if bias is None else ("", bias)
            return self.op("DynamicQuantizeMatMul", x, levels.T, scales, *optional)
        rows, blocks, size = levels.shape
        shape = {"N": rows, "K": blocks * size, "block_size": size}
        optional_bias = () if bias is None else ("", "", bias)
        return self.op(
            "MatMulNBits", x, levels, scales, *optional_bias, bits=8, accuracy_level=INT8_ACTIVATIONS, **shape
        )

    def _constant(self, values: np.ndarray | list[int]) -> Value:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name


@cache
def best_provider() -> str:
    """The GPU if a graph really starts on it: onnxruntime-gpu also installs where there is none."""
    if GPU not in onnxruntime.get_available_providers():
        return CPU
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Relu", ["x"], ["y"])], "probe", [x], [y])
    model = helper.make_model(graph, opset_imports=OPSETS, ir_version=IR_VERSION)
    return onnxruntime.InferenceSession(model.SerializeToString(), providers=[GPU, CPU]).get_providers()[0]


@cache
def _options() -> onnxruntime.SessionOptions:
    """One thread, and one pool of memory for all graphs in place of one each."""
    onnxruntime.disable_telemetry_events()
    arena = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    memory = onnxruntime.OrtMemoryInfo("Cpu", arena, 0, onnxruntime.OrtMemType.DEFAULT)
    onnxruntime.create_and_register_allocator(memory, onnxruntime.OrtArenaCfg({}))
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it plans anew for each length of input
    return options
