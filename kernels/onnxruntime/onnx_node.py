import functools
from typing import Any

import numpy as np
import onnxruntime
from onnx import helper
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel


@functools.lru_cache(maxsize=256)
def session(operator: str, types: Any, results: Any, attributes: Any) -> Any:
    """A model of one node, for any sizes."""
    element = helper.np_dtype_to_tensor_dtype
    inputs = [
        helper.make_tensor_value_info(f"x{i}", element(dtype), [None] * rank)
        for i, (dtype, rank) in enumerate(types)
    ]
    outputs = [
        helper.make_tensor_value_info(f"y{i}", element(t), None) for i, t in enumerate(results)
    ]
    names = [each.name for each in inputs], [each.name for each in outputs]
    node = helper.make_node(operator, names[0], names[1], **dict(attributes))
    graph = helper.make_graph([node], operator, inputs, outputs)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 2  # each session has its own
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        return onnxruntime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"]
        )
    except NoKernel as error:
        raise NotImplementedError from error


def run_op(operator: str, *inputs: Any, gives: str = "value", **attributes: Any) -> Any:
    results = tuple(
        inputs[0].dtype if g == "value" else np.dtype(np.int64) for g in gives.split(",")
    )
    types = tuple((each.dtype, each.ndim) for each in inputs)
    made = session(operator, types, results, tuple(attributes.items()))
    found = made.run(None, {f"x{i}": each for i, each in enumerate(inputs)})
    return tuple(found) if len(found) > 1 else found[0]


def run_node(operator: str, x: Any, axis: Any, last: bool = False) -> Any:
    if operator.startswith("Arg"):
        return run_op(
            operator, x, gives="index", axis=axis, keepdims=0, select_last_index=int(last)
        )
    return run_op(operator, x, np.array(axis, np.int64), keepdims=0, noop_with_empty_axes=1)


def max_pool(x: Any, gives: str, window: Any, stride: Any, pad: Any) -> Any:
    """Its indices count through all planes."""
    found = run_op(
        "MaxPool", x[None], gives=gives, kernel_shape=window, strides=stride, pads=pad * 2
    )
    if gives == "value":
        return found
    return found[0], found[1] - x[0].size * np.arange(len(x))[:, None, None]
