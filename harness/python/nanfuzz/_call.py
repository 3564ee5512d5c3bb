"""One call of a Python target of an op that has an `x`, and its results back again."""

import ctypes
import gc
import inspect
import math
from typing import Any

import numpy as np

from nanfuzz._describe import UsageError
from nanfuzz._ops import ALONG_AXES, ALONG_AXIS, BASIC, INDEX, VALUE, Op, all_ops
from nanfuzz._request import (
    WRITABLE,
    Arrays,
    Layout,
    Request,
    WrongResultError,
    memory_at,
    numpy_dtype,
    request_at,
)
from nanfuzz._standalone import to_numpy
from nanfuzz._target import LAYOUTS, Target

OF_VALUE, OF_INDEX, OF_X = range(3)  # the call's tensors; the extras follow
AXIS_SETS, ALL_AXES = (1 << LAYOUTS.index(name) for name in ("axis-sets", "all-axes"))


def store(to: Layout, result: Any, op: Op, is_index: bool) -> None:
    got, dtype, due = to_numpy(result), numpy_dtype(to.dtype), list(to.shape)
    if got.dtype.kind in "OUSb":
        raise WrongResultError(f"it returned {result!r:.200}, which is no array of numbers")
    if (got.dtype.kind in "iu") != (dtype.kind in "iu") and (is_index or dtype.kind not in "iu"):
        what = "indices" if is_index else "values"
        raise UsageError(f"for {op.name}, it must return {what}, and returned {got.dtype}")
    if [size for size in got.shape if size != 1] != [size for size in due if size != 1]:
        raise WrongResultError(f"it returned shape {list(got.shape)}, where {due} is due")
    out = np.frombuffer(memory_at(to.result, math.prod(due) * dtype.itemsize, WRITABLE), dtype)
    got = got.reshape(-1)
    out[:] = got
    if got.dtype == dtype or is_index or (op.is_arithmetic and dtype.kind not in "iu"):
        return
    is_lost = (out.astype(got.dtype) != got) & (got == got)
    if (
        op.name == "absmax" and dtype.kind == "i"
    ):  # the lowest integer's magnitude, which is not judged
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
    is_torchs = hasattr(result, "is_cuda")  # in a proof, its elements may not be read
    is_of_integers = (
        "int" in str(result.dtype) if is_torchs else to_numpy(result).dtype.kind in "iu"
    )
    return INDEX if is_of_integers and dtype.kind not in "iu" else VALUE


class Caller:
    def __init__(self, target: Target, worker: ctypes.CDLL, device: int) -> None:
        self.target = target
        self.arrays = Arrays(target.array, worker, device)
        self.keywords = [name for name in ("op", "stream") if target.wants(name)]

    def array(self, request: Request, which: int, is_copy: bool = False) -> Any:
        x = self.arrays.tensor(request, OF_X + which)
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
            request.scalar(i) for i, kind in enumerate(op.params) if kind != "implied"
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
        given = outputs_given(op, request.outputs, result, numpy_dtype(value.dtype))
        pair = result if isinstance(result, tuple) and len(result) == 2 else (result, result)
        for flag, which in ((VALUE, OF_VALUE), (INDEX, OF_INDEX)):
            if given & flag:
                if not request.is_symbolic:  # then the host may not read it
                    store(request.layout(which), pair[which], op, is_index=flag == INDEX)
                self.arrays.trace_result(request, which, pair[which])
        request.answer("outputs", given)
        if request.tidies:
            gc.collect()
