"""ONNX Runtime, set up for this machine."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import onnxruntime
from onnx import NodeProto, TensorProto, helper, numpy_helper

CPU, GPU = "CPUExecutionProvider", "CUDAExecutionProvider"
DOMAIN = "com.microsoft"  # of ONNX Runtime's own operators
OPSETS = (helper.make_opsetid("", 20), helper.make_opsetid(DOMAIN, 1))
IR_VERSION = 9


def model(
    nodes: Sequence[NodeProto],
    inputs: Sequence[str],
    outputs: Sequence[str],
    constants: Sequence[TensorProto] = (),
) -> bytes:
    """Its inputs and outputs are float32, of any shape."""
    taken = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in inputs]
    given = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
    graph = helper.make_graph(nodes, "block", taken, given, constants)
    return helper.make_model(graph, opset_imports=OPSETS, ir_version=IR_VERSION).SerializeToString()


def session(content: bytes) -> onnxruntime.InferenceSession:
    options = _one_thread()
    options.enable_mem_pattern = False  # it would plan anew for each length of input
    _share_memory()
    options.add_session_config_entry("session.use_env_allocators", "1")
    if int8_saturates():
        options.add_session_config_entry("session.x64quantprecision", "1")  # exact, and half as fast
    return onnxruntime.InferenceSession(content, options, [provider()])


@cache
def provider() -> str:
    """The GPU if a graph really starts on it: onnxruntime-gpu also installs where there is none."""
    if GPU not in onnxruntime.get_available_providers():
        return CPU
    probe = model([helper.make_node("Relu", ["x"], ["y"])], ["x"], ["y"])
    return onnxruntime.InferenceSession(probe, _one_thread(), [GPU, CPU]).get_providers()[0]


@cache
def int8_saturates() -> bool:
    """Without VNNI, x86 adds pairs of int8 products in 16 bits. Try the largest of them."""
    size, largest = 64, 127
    levels = numpy_helper.from_array(np.full((size, size), largest, np.int8), "levels")
    scales = numpy_helper.from_array(np.ones(size, np.float32), "scales")
    product = helper.make_node("DynamicQuantizeMatMul", ["x", "levels", "scales"], ["y"], domain=DOMAIN)
    probe = onnxruntime.InferenceSession(
        model([product], ["x"], ["y"], [levels, scales]), _one_thread(), [CPU]
    )
    (sums,) = probe.run(None, {"x": np.ones((size, size), np.float32)})
    return not np.allclose(sums, size * largest)


@cache
def _share_memory() -> None:
    """One arena for all graphs, in place of one for each."""
    arena = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    memory = onnxruntime.OrtMemoryInfo("Cpu", arena, 0, onnxruntime.OrtMemType.DEFAULT)
    onnxruntime.create_and_register_allocator(memory, onnxruntime.OrtArenaCfg({}))


def _one_thread() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return options
