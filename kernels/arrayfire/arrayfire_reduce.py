import ctypes
from typing import Any

import numpy as np

try:
    af = ctypes.CDLL("libaf.so.3")
except OSError as error:
    raise ImportError(error) from None
AF_DTYPES = {"f4": 0, "f8": 2, "i4": 5, "u4": 6, "u1": 7, "i8": 8, "u8": 9, "i2": 10, "u2": 11}
NO_MEMORY, NOT_SUPPORTED, NO_DOUBLE = 101, 301, 401


def call(name: str, *arguments: Any) -> None:
    if status := getattr(af, f"af_{name}")(*arguments):
        errors: dict[int, type[Exception]] = {NO_MEMORY: MemoryError}
        errors |= dict.fromkeys((NOT_SUPPORTED, NO_DOUBLE), NotImplementedError)
        raise errors.get(status, RuntimeError)(f"af_{name} gave status {status}")


def reduce(backend: int, name: str, x: Any, axis: int) -> Any:
    """af_min, af_max, af_imin or af_imax. ArrayFire counts dims from the contiguous one."""
    if x.ndim > 4:
        raise NotImplementedError
    x, shape = np.ascontiguousarray(x), x.shape[:axis] + x.shape[axis + 1 :]
    results = [np.empty(shape, dtype) for dtype in (x.dtype, np.uint32)[: 1 + (name[0] == "i")]]
    given, outputs = ctypes.c_void_p(), [ctypes.c_void_p() for _ in results]
    dims, dtype = (ctypes.c_longlong * x.ndim)(*x.shape[::-1]), AF_DTYPES[x.dtype.str[1:]]
    call("set_backend", backend)
    try:
        call("create_array", ctypes.byref(given), x.ctypes, x.ndim, dims, dtype)
        call(name, *map(ctypes.byref, outputs), given, x.ndim - 1 - axis)
        for result, output in zip(results, outputs, strict=True):
            call("get_data_ptr", result.ctypes, output)
    finally:
        for array in filter(None, (given, *outputs)):
            call("release_array", array)
    return tuple(results) if name[0] == "i" else results[0]
