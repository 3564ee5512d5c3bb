import functools
from typing import Any

import onnxruntime
from onnx import TensorProto, helper


@functools.lru_cache(maxsize=256)
def session(operator: str, dtype: Any, rank: int, axis: Any, last: bool) -> Any:
    """A model of one node, for any sizes."""
    element = helper.np_dtype_to_tensor_dtype(dtype)
    constants = []
    if operator.startswith("Arg"):
        node = helper.make_node(
            operator, ["x"], ["y"], axis=axis, keepdims=0, select_last_index=int(last)
        )
    else:
        node = helper.make_node(operator, ["x", "axes"], ["y"], keepdims=0, noop_with_empty_axes=1)
        constants.append(helper.make_tensor("axes", TensorProto.INT64, [len(axis)], axis))
    x = helper.make_tensor_value_info("x", element, [None] * rank)
    y = helper.make_tensor_value_info("y", element if constants else TensorProto.INT64, None)
    graph = helper.make_graph([node], operator, [x], [y], constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 2  # each session has its own
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"]
    )


def run_node(operator: str, x: Any, axis: Any, last: bool = False) -> Any:
    return session(operator, x.dtype, x.ndim, axis, last).run(None, {"x": x})[0]
