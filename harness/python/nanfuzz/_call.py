"""One call of a Python target: the worker's buffers as arrays, and the results back again."""

import ctypes
import functools
import gc
import inspect
import math
import struct
from typing import Any, NamedTuple

import numpy as np

from nanfuzz._describe import UsageError
from nanfuzz._ops import ALONG_AXES, ALONG_AXIS, BASIC, INDEX, VALUE, Op, all_ops
from nanfuzz._standalone import to_numpy
from nanfuzz._target import LAYOUTS, LONG_DTYPES, Target

PARAMS, TENSOR = 10, 19  # int64s in the parts of python_call, in execute/python_backend.c
OF_VALUE, OF_INDEX, OF_X = range(3)  # its tensors; the extras follow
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
    """An input or output, for any library that reads DLPack. It is valid during the call only."""

    def __init__(self, worker: ctypes.CDLL, device: int, which: int) -> None:
        worker.nf_python_tensor.restype = worker.nf_python_versioned.restype = ctypes.c_void_p
        self._worker = worker
        self._which = which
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
        tensor = self._worker.nf_python_tensor(self._which, copies, device == CPU)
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


class Layout(NamedTuple):
    address: int
    dtype: Any
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class Request(NamedTuple):
    """Mirrors the struct python_call, in execute/python_backend.c."""

    outputs: int
    has_gaps: int
    op: int
    is_max: int
    axes: int
    rows: int
    n: int
    schedule: int
    stream: int
    is_timed: int
    tidies: int
    takes: int
    rest: tuple[int, ...]

    def layout(self, which: int) -> Layout:
        address, dtype, rank, *sizes = self.rest[PARAMS + which * TENSOR :][:TENSOR]
        shape, strides = tuple(sizes[:rank]), tuple(sizes[8 : 8 + rank])
        return Layout(address, numpy_dtype(LONG_DTYPES[dtype]), shape, strides)

    def param(self, which: int, kind: str) -> Any:
        if kind == "element":
            return np.array([self.rest[which]]).view(self.layout(OF_X).dtype)[0].item()
        return self.rest[which]


HEAD = len(Request._fields) - 1
CALL = struct.Struct(f"{HEAD + PARAMS + 5 * TENSOR}q")


def request_at(address: int) -> Request:
    fields = CALL.unpack(ctypes.string_at(address, CALL.size))
    return Request._make((*fields[:HEAD], fields[HEAD:]))


def view(address: int, dtype: Any, shape: tuple[int, ...], strides: tuple[int, ...]) -> Any:
    steps = [dtype.itemsize * stride for stride in strides]
    reach = [(size - 1) * step for size, step in zip(shape, steps, strict=True)] * (0 not in shape)
    below = -sum(r for r in reach if r < 0)
    memory = memory_at(address - below, sum(map(abs, reach)) + dtype.itemsize, WRITABLE)
    return np.ndarray(shape, dtype, memory, below, steps)


def importer(array: str) -> Any:
    """The function that turns a Tensor into this library's array."""
    if array == "jax":
        import jax

        jax.config.update("jax_enable_x64", True)
        return jax.dlpack.from_dlpack
    if array in ("torch", "cupy"):
        return __import__(array).from_dlpack
    return lambda tensor: tensor


def store(to: Layout, result: Any, op: str, is_index: bool) -> None:
    got, dtype, due = to_numpy(result), to.dtype, list(to.shape)
    if got.dtype.kind in "OUSb":
        raise WrongResultError(f"it returned {result!r:.200}, which is no array of numbers")
    if (got.dtype.kind in "iu") != (dtype.kind in "iu") and (is_index or dtype.kind not in "iu"):
        what = "indices" if is_index else "values"
        raise UsageError(f"for {op}, it must return {what}, and returned {got.dtype}")
    if [size for size in got.shape if size != 1] != [size for size in due if size != 1]:
        raise WrongResultError(f"it returned shape {list(got.shape)}, where {due} is due")
    out = np.frombuffer(memory_at(to.address, math.prod(due) * dtype.itemsize, WRITABLE), dtype)
    got = got.reshape(-1)
    out[:] = got
    if got.dtype == dtype or is_index:
        return
    is_lost = (out.astype(got.dtype) != got) & (got == got)
    if op == "absmax" and dtype.kind == "i":  # the lowest integer's magnitude, which is not judged
        is_lost &= got != -float(np.iinfo(dtype).min)
    if is_lost.any():
        raise WrongResultError(f"it returned a {got.dtype} value that {dtype} cannot hold")


def outputs_given(op: Op, asked: int, result: Any, dtype: Any) -> int:
    """A lone array is the indices if it is of integers and the input is not, or else the values."""
    due = op.outputs & asked or op.outputs
    if (isinstance(result, tuple) and len(result) == 2) or due != VALUE | INDEX:
        return due
    if op.name in BASIC or asked:
        raise UsageError(f"for {op.name}, it must return the pair (values, indices)")
    return INDEX if to_numpy(result).dtype.kind in "iu" and dtype.kind not in "iu" else VALUE


class Caller:
    def __init__(self, target: Target, worker: ctypes.CDLL, device: int) -> None:
        self.target = target
        self.tensors = [Tensor(worker, device, OF_X + which) for which in range(3)]
        self.to_array = importer(target.array)
        self.keywords = [name for name in ("op", "stream") if target.wants(name)]

    def array(self, request: Request, which: int, is_copy: bool = False) -> Any:
        try:
            if self.target.array == "numpy":
                x = view(*request.layout(OF_X + which))
            else:
                x = self.to_array(self.tensors[which])
        except Exception as error:  # the library has no such array, which is not the target's doing
            raise NotImplementedError from error
        copy = getattr(x, "clone", None) or getattr(x, "copy", None) if is_copy else None
        return copy() if copy else x

    def arguments(self, op: Op, request: Request) -> list[Any]:
        """x, any axis, the extras, and the parameters that those do not imply."""
        mask, takes, x = request.axes, request.takes, request.layout(OF_X)
        axes = tuple(d for d in range(len(x.shape)) if mask >> d & 1)
        arguments = [self.array(request, 0)]
        if op.form == ALONG_AXES:
            is_whole = takes & ALL_AXES and len(axes) == len(x.shape) > 1
            arguments.append(None if is_whole else axes if takes & AXIS_SETS else axes[0])
        elif op.form == ALONG_AXIS:
            arguments.append(axes[0])
        arguments += [
            self.array(request, 1 + i, kind == "start") for i, kind in enumerate(op.extras)
        ]
        return arguments + [
            request.param(i, kind) for i, kind in enumerate(op.params) if kind != "implied"
        ]

    def check_signature(self, op: Op, arguments: list[Any], keywords: dict[str, Any]) -> None:
        try:
            inspect.signature(self.target.function).bind(*arguments, **keywords)
        except TypeError as error:
            name = self.target.name.lstrip(":")
            raise UsageError(f"nanfuzz calls {name}({op.signature}): {error}") from None
        except ValueError:  # a built-in with no signature
            pass

    def __call__(self, address: int) -> None:
        request = request_at(address)
        op = all_ops()[request.op]
        keywords = {name: op.name if name == "op" else request.stream for name in self.keywords}
        arguments = self.arguments(op, request)
        try:
            result = self.target.function(*arguments, **keywords)
        except TypeError:
            self.check_signature(op, arguments, keywords)
            raise
        if request.is_timed:
            return
        value = request.layout(OF_VALUE)
        given = outputs_given(op, request.outputs, result, value.dtype)
        pair = result if isinstance(result, tuple) and len(result) == 2 else (result, result)
        if given & VALUE:
            store(value, pair[0], op.name, is_index=False)
        if given & INDEX:
            store(request.layout(OF_INDEX), pair[1], op.name, is_index=True)
        ctypes.c_int64.from_address(address).value = given
        if request.tidies:
            gc.collect()
