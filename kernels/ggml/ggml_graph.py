import ctypes
import functools
import os
from typing import Any

import numpy as np

os.environ.setdefault("GGML_VK_VISIBLE_DEVICES", "0")  # or it takes only a GPU
try:
    ggml = ctypes.CDLL("libggml.so")
except OSError as error:
    raise ImportError(error) from None
Pointer = ctypes.c_void_p


class Room(ctypes.Structure):
    _fields_ = (("bytes", ctypes.c_size_t), ("memory", Pointer), ("no_alloc", ctypes.c_bool))


def call(name: str, *arguments: Any, gives: Any = Pointer) -> Any:
    function = getattr(ggml, f"ggml_{name}")
    function.restype = gives
    result = function(*(ctypes.c_float(a) if isinstance(a, float) else a for a in arguments))
    return Pointer(result) if gives is Pointer else result


@functools.cache
def backend(name: str) -> Any:
    if not call("backend_reg_count", gives=ctypes.c_size_t):
        call("backend_load_all", gives=None)
    return call("backend_init_by_name", name.encode(), None)


def compute(device: str, op: str, x: Any, *arguments: Any) -> Any:
    """ggml_OP(context, x, ...) on f32, as a graph of that one node. The result is flat."""
    on, context, buffer = backend(device), call("init", Room(1 << 20, None, True)), None
    try:
        x = np.ascontiguousarray(x)
        given = call("new_tensor", context, 0, x.ndim, (ctypes.c_int64 * x.ndim)(*x.shape[::-1]))
        node = call(op, context, given, *arguments)
        if not call("backend_supports_op", on, node, gives=ctypes.c_bool):
            raise NotImplementedError
        graph = call("new_graph", context)
        call("build_forward_expand", graph, node, gives=None)
        if not (buffer := call("backend_alloc_ctx_tensors", context, on)):
            raise MemoryError
        dtype = np.int32 if op in ("argmax", "argsort", "top_k") else np.float32
        result = np.empty(call("nelements", node, gives=ctypes.c_int64), dtype)
        start = ctypes.c_size_t(0)
        call("backend_tensor_set", given, Pointer(x.ctypes.data), start, ctypes.c_size_t(x.nbytes))
        if status := call("backend_graph_compute", on, graph, gives=ctypes.c_int):
            raise RuntimeError(f"ggml_backend_graph_compute gave status {status}")
        size = ctypes.c_size_t(result.nbytes)
        call("backend_tensor_get", node, Pointer(result.ctypes.data), start, size)
        return result
    finally:
        call("backend_buffer_free", buffer, gives=None)
        call("free", context, gives=None)


def max_pool(device: str, x: Any, window: Any, stride: Any, pad: Any) -> Any:
    sizes = zip(x.shape[1:], window, stride, pad, strict=True)
    found = compute(device, "pool_2d", x, 0, *window[::-1], *stride[::-1], *map(float, pad[::-1]))
    return found.reshape(len(x), *((n + 2 * p - w) // s + 1 for n, w, s, p in sizes))
