"""A call as the worker hands it over: its tensors and scalars, and arrays on their memory."""

import ctypes
import functools
import json
import struct
from typing import Any, NamedTuple

import numpy as np

from nanfuzz._describe import UsageError
from nanfuzz._target import LONG_DTYPES

MOST_TENSORS, TENSOR, MOST_RANK = 28, 20, 8  # as in python_call, of execute/python_backend.c
IS_WIDE, USES_TF32, IS_BORROWED, WHOLE_FRAME = 1, 2, 4, MOST_TENSORS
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
    result: int  # where a function's result for it goes
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class Request(NamedTuple):
    """Mirrors the struct python_call."""

    outputs: int
    flags: int
    is_traced: int
    is_symbolic: int
    stays_on_device: int
    op: int
    axes: int
    schedule: int
    stream: int
    is_timed: int
    tidies: int
    takes: int
    dtype: int
    target_dtype: int
    tensor_count: int
    scalar_count: int
    memory: Any

    def layout(self, which: int) -> Layout:
        address, result, dtype, rank, *sizes = self.memory[HEAD + which * TENSOR :][:TENSOR]
        shape, strides = tuple(sizes[:rank]), tuple(sizes[MOST_RANK : MOST_RANK + rank])
        return Layout(address, result, LONG_DTYPES[dtype], shape, strides)

    def scalar(self, which: int) -> Any:
        bits, dtype = self.memory[SCALARS + 2 * which :][:2]
        name = LONG_DTYPES[dtype]
        if name == "bfloat16":  # which needs no ml_dtypes
            return struct.unpack("f", struct.pack("I", bits << 16))[0]
        return bits if name == "int64" else np.array([bits]).view(numpy_dtype(name))[0].item()

    def answer(self, field: str, value: int) -> None:
        self.memory[self._fields.index(field)] = value


HEAD = len(Request._fields) - 1
SCALARS = HEAD + (MOST_TENSORS + 1) * TENSOR


def request_at(address: int) -> Request:
    scalars = ctypes.c_int64.from_address(address + 8 * (HEAD - 1)).value
    size = 8 * (SCALARS + 2 * scalars)
    memory = memory_at(address, size, WRITABLE).cast("q")
    return Request._make((*memory[:HEAD], memory))


class Names(NamedTuple):
    """Of a call's tensors and then its scalars. `inputs` and `outputs` are places among them."""

    names: list[str]
    bools: list[bool]
    inputs: list[int]
    outputs: list[int]


def ask(worker: ctypes.CDLL, question: str) -> Any:
    function = getattr(worker, f"nf_python_{question}")
    function.restype = ctypes.c_char_p
    return json.loads(function())


@functools.cache
def names_of(worker: ctypes.CDLL, op: int) -> Names:
    """The op must be that of the call under way."""
    return Names(**ask(worker, "names"))


def view(address: int, dtype: Any, shape: tuple[int, ...], strides: tuple[int, ...]) -> Any:
    steps = [dtype.itemsize * stride for stride in strides]
    reach = [(size - 1) * step for size, step in zip(shape, steps, strict=True)] * (0 not in shape)
    below = -sum(r for r in reach if r < 0)
    memory = memory_at(address - below, sum(map(abs, reach)) + dtype.itemsize, WRITABLE)
    return np.ndarray(shape, dtype, memory, below, steps)


class Arrays:
    """Makes a library's arrays of a call's tensors."""

    def __init__(self, kind: str, worker: ctypes.CDLL, device: int) -> None:
        self.kind, self.on_runner = kind, ask(worker, "setup")["on_runner"]
        self.has_cpu_tensors = kind == "torch" and device < 0 and not self.on_runner
        self.tensors = [Tensor(worker, device, which) for which in range(MOST_TENSORS)]
        self.convert: Any = lambda tensor: tensor
        if kind == "jax":
            import jax

            jax.config.update("jax_enable_x64", True)
            self.convert = jax.dlpack.from_dlpack
        elif self.on_runner:
            from_dlpack = __import__("torch")._C._from_dlpack
            self.convert = lambda tensor: from_dlpack(tensor.__dlpack__())
        elif kind in ("torch", "cupy"):
            self.convert = __import__(kind).from_dlpack

    def tensor(self, request: Request, which: int) -> Any:
        try:
            if self.kind != "numpy":
                return self.convert(self.tensors[which])
            at = request.layout(which)
            return view(at.address, numpy_dtype(at.dtype), at.shape, at.strides)
        except Exception as error:  # the library has no such array, which is not the target's doing
            raise NotImplementedError from error

    def trace_result(self, request: Request, which: int, result: Any) -> None:
        """Copies a result again, on the runner, so that the tracer can follow it to its output."""
        if request.is_traced and getattr(result, "is_cuda", False):
            output = self.tensor(request, which)
            if result.data_ptr() != output.data_ptr():
                output.copy_(result.detach().reshape(output.shape))

    def argument(self, request: Request, names: Names, place: int) -> Any:
        if place >= request.tensor_count:
            number = request.scalar(place - request.tensor_count)
            return bool(number) if names.bools[place] else number
        array = self.tensor(request, place)
        if names.bools[place]:
            return array.view(__import__("torch").bool if self.kind == "torch" else np.bool_)
        return array
