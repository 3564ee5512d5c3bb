"""A --call of a Python file: statements that launch Triton kernels, on a GPU or the CPU runner."""

import ctypes
import json
import sys
import traceback
from pathlib import Path
from typing import Any

from nanfuzz import _standalone
from nanfuzz._call import OF_INDEX, OF_VALUE, OF_X, Tensor, request_at
from nanfuzz._describe import UsageError, lack_of_cuda, source_of_arrays, source_of_loader
from nanfuzz._ops import INDEX, VALUE, all_ops
from nanfuzz._program import worker_library

ENDING = ".call"  # of the file in which the nanfuzz command leaves the call's settings
LARGEST_BLOCK = 1 << 16  # a larger one takes minutes to compile


class Statements:
    """The call and its file. The CPU runner is set up first: the file may query the device."""

    def __init__(self, path: str, on_runner: bool) -> None:
        self.settings = json.loads(Path(path).read_text())
        self.origin = self.settings["origin"]
        text = "\n" * (self.settings["line"] - 1) + self.settings["call"].strip()
        try:
            self.code = compile(text, self.origin, "exec")
        except SyntaxError as error:
            raise UsageError(f"{self.origin}:{error.lineno}: {error.msg}") from None
        import triton

        triton._utils.TRITON_MAX_TENSOR_NUMEL = LARGEST_BLOCK
        self.runner = None
        if on_runner:
            sys.path.append(str(worker_library().parent / "runner"))
            from for_triton.driver import Runner

            self.runner = Runner(worker_library())
        try:
            self.module = _standalone.load_file(self.settings["file"])
        except Exception as error:
            self.rule_out_gap(error)
            raise

    def rule_out_gap(self, error: Exception) -> None:
        if self.runner:
            from for_triton.errors import UnmodelledError, is_gap

            if is_gap(error):
                raise UnmodelledError(f"{type(error).__name__}: {error}") from None


def describe(path: str) -> dict[str, Any]:
    lack = lack_of_cuda("torch")
    settings = Statements(path, on_runner=bool(lack)).settings
    return {
        "name": "call",
        "version": f"Triton {sys.modules['triton'].__version__}",
        "not_on_cuda": lack,
        "repro_head": source_of_arrays("torch") + source_of_loader(settings["file"]) + "\n\n",
        "repro_call": repr(settings["call"].strip()),
    }


def causes(error: BaseException | None) -> list[BaseException]:
    return [error, *causes(error.__cause__ or error.__context__)] if error else []


class Caller(Statements):
    def __init__(self, path: str, worker: ctypes.CDLL, device: int) -> None:
        super().__init__(path, on_runner=device < 0)
        self.tensors = [Tensor(worker, device, which) for which in range(OF_X + 3)]

    def classify(self, error: Exception, shape: str) -> Exception:
        """Only what the user's own code raises is a finding."""
        import triton

        skips = triton.OutOfResources, triton.compiler.errors.CompileTimeAssertionFailure
        if any(isinstance(e, skips) or "maximum tensor numel" in str(e) for e in causes(error)):
            return NotImplementedError()
        if isinstance(error, triton.TritonError):
            return UsageError(f"Triton refuses it at {shape}: {str(error)[-1500:]}")
        frames = traceback.extract_tb(error.__traceback__)[1:]
        libraries = (triton.__path__[0], sys.modules["torch"].__path__[0])
        ours = (self.origin, "<string>", str(worker_library().parent), *libraries)
        if isinstance(
            error, (NameError, TypeError, AttributeError, KeyError, RuntimeError)
        ) and all(frame.filename.startswith(ours) for frame in frames):
            line = [f.lineno for f in frames if f.filename == self.origin][-1]
            return UsageError(f"{self.origin}:{line}: {type(error).__name__}: {error}")
        return error

    def __call__(self, address: int) -> None:
        import torch

        request = request_at(address)
        op = all_ops()[request.op]
        arrays = [torch.from_dlpack(t) for t in self.tensors[: OF_X + 1 + len(op.extras)]]
        params = [request.param(i, kind) for i, kind in enumerate(op.params)]
        x, outputs = arrays[OF_X], {"value": arrays[OF_VALUE], "index": arrays[OF_INDEX]}
        names = dict(vars(self.module), x=x, rows=request.rows, n=request.n, T=x.dtype)
        names.update(zip(op.names, arrays[OF_X + 1 :] + params, strict=True))
        names.update(outputs, is_max=bool(request.is_max))
        if self.runner:
            self.runner.begin(request.schedule)
        try:
            exec(self.code, names)
        except Exception as error:
            self.rule_out_gap(error)
            raise self.classify(error, f"rows = {request.rows}, n = {request.n}") from None
        for name, tensor in outputs.items():
            if names[name] is not tensor:
                raise UsageError(f"the call must fill `{name}`, as in `{name}[:] = ...`")
        if self.runner:
            judged = op.outputs & request.outputs or op.outputs
            bits = {"value": VALUE, "index": INDEX}
            needed = [x, *(tensor for name, tensor in outputs.items() if judged & bits[name])]
            has_gaps = not all(map(self.runner.has_seen, needed))
            ctypes.c_int64.from_address(address + 8).value = has_gaps
