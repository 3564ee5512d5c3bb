"""One call of a Python target: the host's memory as an array, and the results back again."""

import ctypes
import functools
import gc
import math
import struct
from typing import Any

import numpy as np

from nanfuzz._describe import UsageError
from nanfuzz._standalone import to_numpy
from nanfuzz._target import LAYOUTS, LONG_DTYPES, OPS, Target

CALL = struct.Struct("27q")  # python_call, in host/python.c
AXIS_SETS, ALL_AXES = (1 << LAYOUTS.index(name) for name in ("axis-sets", "all-axes"))
CPU = (1, 0)  # to DLPack
new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))
memory_at = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_ssize_t, ctypes.c_int)(
    ("PyMemoryView_FromMemory", ctypes.pythonapi)
)
WRITABLE = 0x200


class WrongResultError(Exception):
    """A result of the wrong shape or type, which is a finding."""


class Tensor:
    """The input, for any library that reads DLPack. It is valid during the call only."""

    def __init__(self, worker: ctypes.CDLL, device: int) -> None:
        worker.nf_python_input.restype = worker.nf_python_versioned.restype = ctypes.c_void_p
        self._worker = worker
        self._device = CPU if device < 0 else (2, device)

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        device = self._device if dl_device is None else tuple(map(int, dl_device))
        moves = device != self._device
        if moves and (device != CPU or copy is False):
            raise BufferError(f"the input is on the DLPack device {self._device}, not on {device}")
        copies = bool(copy) or moves
        tensor = self._worker.nf_python_input(copies, device == CPU)
        if not tensor:
            raise MemoryError("there is no room for another copy of the input")
        if not (copies and max_version and max_version[0] >= 1):
            return new_capsule(tensor, b"dltensor", None)
        versioned = self._worker.nf_python_versioned(ctypes.c_void_p(tensor), copies)
        return new_capsule(versioned, b"dltensor_versioned", None)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._device


@functools.cache
def numpy_dtype(name: str) -> Any:
    if hasattr(np, name):
        return np.dtype(name)
    try:
        import ml_dtypes
    except ImportError:
        raise UsageError(f"{name} needs ml_dtypes: pip install ml_dtypes") from None
    return np.dtype(getattr(ml_dtypes, name))


def view(address: int, dtype: Any, shape: tuple[int, ...], strides: tuple[int, ...]) -> Any:
    steps = [dtype.itemsize * stride for stride in strides]
    reach = [(size - 1) * step for size, step in zip(shape, steps, strict=True)] * (0 not in shape)
    below = -sum(r for r in reach if r < 0)
    memory = memory_at(address - below, sum(map(abs, reach)) + dtype.itemsize, WRITABLE)
    return np.ndarray(shape, dtype, memory, below, steps)


def importer(array: str) -> Any:
    """The function that makes this kind of array of a Tensor."""
    if array == "jax":
        import jax

        jax.config.update("jax_enable_x64", True)
        return jax.dlpack.from_dlpack
    if array in ("torch", "cupy"):
        return __import__(array).from_dlpack
    return lambda tensor: tensor


def store(address: int, dtype: Any, kept: list[int], result: Any, op: str) -> None:
    got = to_numpy(result)
    if got.dtype.kind in "OUSb":
        raise WrongResultError(f"it returned {result!r:.200}, which is no array of numbers")
    if (got.dtype.kind in "iu") != (dtype.kind == "i"):
        due = "indices" if dtype.kind == "i" else "values"
        raise UsageError(f"for {op}, it must return {due}, and returned {got.dtype}")
    if [size for size in got.shape if size != 1] != [size for size in kept if size != 1]:
        raise WrongResultError(f"it returned shape {list(got.shape)}, where {kept} is due")
    out = np.frombuffer(memory_at(address, math.prod(kept) * dtype.itemsize, WRITABLE), dtype)
    got = got.reshape(-1)
    out[:] = got
    if (
        got.dtype != dtype
        and dtype.kind != "i"
        and ((out.astype(got.dtype) != got) & (got == got)).any()
    ):
        raise WrongResultError(f"it returned a {got.dtype} value that {dtype} cannot hold")


class Caller:
    def __init__(self, target: Target, tensor: Tensor) -> None:
        self.target = target
        self.tensor = tensor
        self.to_array = importer(target.array)
        self.keywords = [name for name in ("op", "stream") if target.wants(name)]

    def __call__(self, address: int) -> None:
        fields = CALL.unpack(ctypes.string_at(address, CALL.size))
        op_number, dtype_number, mask, rank, x_at, value_at, index_at, stream, is_timed, tidies = (
            fields[:10]
        )
        takes, shape, strides = fields[10], fields[11 : 11 + rank], fields[19 : 19 + rank]
        op, dtype = OPS[op_number], numpy_dtype(LONG_DTYPES[dtype_number])
        axes = tuple(d for d in range(rank) if mask >> d & 1)
        try:
            is_numpy = self.target.array == "numpy"
            x = view(x_at, dtype, shape, strides) if is_numpy else self.to_array(self.tensor)
        except Exception as error:  # the library has no such array, which is not the target's doing
            raise NotImplementedError from error
        keywords = {name: op if name == "op" else stream for name in self.keywords}
        is_whole = takes & ALL_AXES and len(axes) == rank > 1
        axis = None if is_whole else axes if takes & AXIS_SETS else axes[0]
        result = self.target.function(x, axis, **keywords)
        if is_timed:
            return
        is_pair = isinstance(result, tuple) and len(result) == 2
        if op.endswith("loc") and not is_pair:
            raise UsageError(f"for {op}, it must return the pair (values, indices)")
        kept = [size for d, size in enumerate(shape) if d not in axes]
        if not op.startswith("arg"):
            store(value_at, dtype, kept, result[0] if is_pair else result, op)
        if op not in ("max", "min"):
            store(index_at, np.dtype(np.int64), kept, result[1] if is_pair else result, op)
        if tidies:
            gc.collect()
