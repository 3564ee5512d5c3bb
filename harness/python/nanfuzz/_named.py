"""One call of a function that has a signature: a target, or its reference, --prepare or --check."""

import ctypes
import functools
import inspect
import sys
from typing import Any

import numpy as np

from nanfuzz import _runner, _standalone, _triton
from nanfuzz._describe import UsageError
from nanfuzz._request import (
    IS_BORROWED,
    IS_WIDE,
    USES_TF32,
    Arrays,
    Layout,
    Names,
    Request,
    Tensor,
    WrongResultError,
    ask,
    names_of,
    numpy_dtype,
    request_at,
    view,
)
from nanfuzz._target import LONG_DTYPES, Target

TARGET, REFERENCE, PREPARE, CHECK = -1, 0, 1, 2  # as nf_helper
POISON = 0xA5  # an output that holds it is declined


def as_numpy(result: Any, dtype: str) -> Any:
    """Floats that NumPy lacks come in their own bits if they are what is due, or else in f64."""
    if not hasattr(result, "detach"):
        return result if np.ma.isMaskedArray(result) else _standalone.to_numpy(result)
    import torch

    result = result.detach()
    if dtype.startswith(("bfloat", "float8")):
        bits = result.to(getattr(torch, dtype)).cpu()
        return bits.view(torch.uint16 if bits.element_size() == 2 else torch.uint8).numpy()
    is_narrow = result.is_floating_point() and result.element_size() < 4
    return (result.cpu().double() if is_narrow else result.cpu()).numpy()


def check_shape(to: Layout, shape: Any, name: str, wrong_shape: type[Exception]) -> None:
    if [size for size in shape if size != 1] != [size for size in to.shape if size != 1]:
        raise wrong_shape(
            f"for {name} it returned shape {list(shape)}, where {list(to.shape)} is due"
        )


def store_on_device(to: Layout, result: Any, name: str, output: Tensor) -> None:
    import torch

    is_foreign = hasattr(result, "__dlpack__") and not isinstance(result, torch.Tensor | np.ndarray)
    got = (torch.from_dlpack if is_foreign else torch.as_tensor)(result).detach()
    check_shape(to, got.shape, name, WrongResultError)
    out = torch.from_dlpack(output)
    is_rounded = got.is_floating_point() and not out.is_floating_point()
    out.copy_((got.round() if is_rounded else got).reshape(to.shape))


def store(to: Layout, result: Any, name: str, wrong_shape: type[Exception]) -> None:
    got = as_numpy(result, to.dtype)
    if got.dtype.kind in "OUSc":
        raise wrong_shape(f"for {name} it returned {result!r:.200}, which is no array of numbers")
    check_shape(to, got.shape, name, wrong_shape)
    is_bits = hasattr(result, "detach") and to.dtype.startswith(("bfloat", "float8"))
    out = view(to.result, got.dtype if is_bits else numpy_dtype(to.dtype), to.shape, to.strides)
    got = got.reshape(to.shape)
    declined = np.ma.getmask(got)
    got = np.ma.getdata(got)
    if out.dtype.kind in "iu" and got.dtype.kind not in "iub":
        got = np.rint(got.astype(np.float64))
        declined = declined | ~(np.abs(got) < 2.0**63)
    out[...] = got
    if declined.any():
        out[declined] = np.full(out.itemsize, POISON, np.uint8).view(out.dtype)[0]


def uses_tf32() -> bool:
    torch = sys.modules.get("torch")
    return _triton.uses_tf32 or bool(torch and torch.get_float32_matmul_precision() != "highest")


class Caller:
    def __init__(self, target: Target, worker: ctypes.CDLL, device: int, role: int) -> None:
        self.target, self.worker, self.device, self.role = target, worker, device, role
        self.setup = ask(worker, "setup")
        self.arrays = Arrays(target.array, worker, device)
        self.keywords = [name for name in ("op", "stream") if target.ops and target.wants(name)]
        self.takes_f64, self.has_own_result = True, False
        self.reference: Any = None
        self.function_for = functools.cache(self.make_function)
        if target.array == "torch" and self.role != TARGET:
            sys.modules["torch"].set_num_threads(1)
        elif target.array == "torch":
            sys.modules["torch"].backends.cudnn.allow_tf32 = False

    def make_function(self, dtype: str, rounded_to: str) -> Any:
        is_on_runner = self.arrays.on_runner and self.role == TARGET
        device = "cpu" if self.device < 0 and not is_on_runner else "cuda"
        function, partner = self.target.function, self.setup["partner"]
        return _standalone.as_function(function, partner, dtype, rounded_to, device)

    def call(self, request: Request, names: Names, inputs: dict[str, Any], dtype: str) -> Any:
        rounded_to = LONG_DTYPES[request.dtype if self.role == TARGET else request.target_dtype]
        function = self.function_for(dtype, rounded_to)
        if self.keywords:
            from nanfuzz._ops import all_ops

            given = {"op": all_ops()[request.op].name, "stream": request.stream}
            function = functools.partial(function, **{key: given[key] for key in self.keywords})
        if self.target.array == "torch" and self.role != TARGET and dtype.startswith("float"):
            sys.modules["torch"].set_default_dtype(getattr(sys.modules["torch"], dtype))
        try:
            if self.setup["is_backward"]:
                outputs = [names.names[place] for place in names.outputs]
                return _standalone.with_gradients(function, inputs, outputs)
            return function(*inputs.values())
        except TypeError:
            self.check_parameters(function, inputs)
            raise

    def check_parameters(self, function: Any, inputs: dict[str, Any]) -> None:
        given = [n for n in inputs if not (self.setup["is_backward"] and n.startswith("grad_"))]
        try:
            inspect.signature(getattr(function, "forward", function)).bind(*given)
        except TypeError as error:
            name = self.target.name.lstrip(":")
            raise UsageError(f"nanfuzz calls {name}({', '.join(given)}): {error}") from None
        except ValueError:  # a built-in with no signature
            pass

    def inputs(self, request: Request, names: Names) -> dict[str, Any]:
        """A --check gets an input that is written in place twice, as it was and as it is."""
        found: dict[str, Any] = {}
        for place in names.inputs:
            name = names.names[place] + "_after" * (names.names[place] in found)
            found[name] = self.arrays.argument(request, names, place)
        return found

    def call_in_some_precision(
        self, request: Request, names: Names, inputs: dict[str, Any], dtype: str
    ) -> tuple[Any, dict[str, Any]]:
        """PyTorch refuses to mix f64 with what a reference has cast to f32, so then all is f32."""
        if self.role == TARGET or self.target.array != "torch" or dtype != "float64":
            return self.call(request, names, inputs, dtype), inputs
        try:
            if self.takes_f64:
                return self.call(request, names, inputs, dtype), inputs
        except RuntimeError as error:
            if "ouble" not in str(error):
                raise
        self.takes_f64, f64 = False, sys.modules["torch"].float64
        inputs = {k: x.float() if getattr(x, "dtype", 0) == f64 else x for k, x in inputs.items()}
        return self.call(request, names, inputs, "float32"), inputs

    def name_results(self, result: Any, names: Names, inputs: dict[str, Any]) -> dict[str, Any]:
        outputs = [names.names[place] for place in names.outputs]
        if self.role == PREPARE and isinstance(result, tuple | list) and len(result) == len(inputs):
            named = dict(zip(inputs, result, strict=True))
            if changed := [n for n in inputs if n not in outputs and named[n] != inputs[n]]:
                raise UsageError(f"it changed {changed[0]}, and it may change only tensors")
            return named
        try:
            return _standalone.name_results(result, outputs, inputs)
        except ValueError as error:
            raise UsageError(str(error)) from None

    def results(
        self, request: Request, names: Names, inputs: dict[str, Any], dtype: str
    ) -> dict[str, Any]:
        result, inputs = self.call_in_some_precision(request, names, inputs, dtype)
        if self.role == CHECK and result is not None and not result:
            raise AssertionError(f"it returned {result!r}")
        return {} if self.role == CHECK else self.name_results(result, names, inputs)

    def reference_ops(self, request: Request, inputs: dict[str, Any]) -> Any:
        from nanfuzz._solution import OpRecorder

        path, _, name = self.setup["partner"].rpartition(":")
        dtype = LONG_DTYPES[request.dtype]
        if self.reference is None:
            self.reference = getattr(_standalone.load_file(path), name)
        device = "cpu" if self.device < 0 else "cuda"
        function = _standalone.as_function(
            self.reference, self.setup["partner"], dtype, dtype, device
        )
        with OpRecorder() as recorder:
            function(*inputs.values())
        return recorder.ops

    def target_results(self, request: Request, names: Names) -> tuple[dict[str, Any], int]:
        """With IS_BORROWED if a solution has left the work to PyTorch, or to its reference."""
        inputs, dtype = self.inputs(request, names), LONG_DTYPES[request.dtype]
        call = functools.partial(self.results, request, names, inputs, dtype)
        if self.role != TARGET or self.target.array != "torch" or request.is_traced:
            return call(), 0
        from nanfuzz import _solution

        sample = request.schedule.bit_count() % 8  # so that a case always is in it, or never
        if self.device >= 0 and sample in (1, 5) and "stream" not in self.keywords:
            # Recording waits for the stream, so the calls before this one stand for it.
            is_borrowed = self.setup["is_solution"] and not self.has_own_result
            tensors = list(inputs.values())
            results = _solution.call_behind_other_work(call, tensors, self.worker, sample == 5)
            return results, IS_BORROWED * is_borrowed
        if not self.setup["is_solution"]:
            return call(), 0
        self.function_for(dtype, dtype)  # so that making its weights is not recorded
        with _solution.OpRecorder() as recorder:
            results = call()
        has_kernels = _runner.uses_triton or bool(_runner.extensions) or _runner.uses_extensions
        is_borrowed = recorder.has_made([results[names.names[place]] for place in names.outputs])
        if is_borrowed and not has_kernels:
            is_borrowed = not self.reference_ops(request, inputs) - recorder.ops
        self.has_own_result |= not is_borrowed
        return results, IS_BORROWED * is_borrowed

    def __call__(self, address: int) -> None:
        request = request_at(address)
        names = names_of(self.worker, request.op)
        results, flags = self.target_results(request, names)
        if self.role == TARGET and self.device >= 0 and self.target.array == "torch":
            sys.modules["torch"].zeros(1, device="cuda")  # raises the error of a refused launch
        if self.role == CHECK:
            return
        flags |= USES_TF32 * (self.role == TARGET and uses_tf32())
        for place in names.outputs:
            name = names.names[place]
            if results[name] is None:  # a reference declines it, and a target leaves it unwritten
                continue
            if request.stays_on_device:
                output = self.arrays.tensors[place]
                store_on_device(request.layout(place), results[name], name, output)
                continue
            wrong_shape = WrongResultError if self.role == TARGET else UsageError
            store(request.layout(place), results[name], name, wrong_shape)
            self.arrays.trace_result(request, place, results[name])
            flags |= IS_WIDE * str(getattr(results[name], "dtype", "float64")).endswith("at64")
        request.answer("flags", flags)
        request.answer("outputs", 0)
