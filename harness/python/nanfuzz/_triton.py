"""A --call of a Python file: statements that launch Triton kernels, on a GPU or the CPU runner."""

import ctypes
import json
import sys
import traceback
from pathlib import Path
from typing import Any

from nanfuzz import _standalone
from nanfuzz._describe import (
    USES_TORCH,
    UsageError,
    lack_of_cuda,
    source_of_arrays,
    source_of_loader,
)
from nanfuzz._named import Tf32Watch
from nanfuzz._ops import all_ops
from nanfuzz._program import worker_library
from nanfuzz._request import Arrays, names_of, request_at
from nanfuzz._target import LONG_DTYPES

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
        "flags": USES_TORCH,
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
        self.worker, self.arrays, self.tf32 = worker, Arrays("torch", worker, device), Tf32Watch()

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
        own, op = names_of(self.worker, request.op), all_ops()[request.op]
        values = [self.arrays.argument(request, own, place) for place in range(len(own.names))]
        outputs = {own.names[place]: values[place] for place in own.outputs}
        given = dict(zip(own.names, values, strict=True)) | outputs
        names = vars(self.module) | given | {"T": getattr(torch, LONG_DTYPES[request.dtype])}
        if "is_max" in given and not own.inputs:
            names["is_max"] = bool(given["is_max"])
        if self.runner:
            self.runner.begin(request.schedule)
        try:
            exec(self.code, names)
        except Exception as error:
            self.rule_out_gap(error)
            sizes = [f"{k} = {v}" for k, v in given.items() if type(v) is int and "_" not in k]
            raise self.classify(error, ", ".join(sizes)) from None
        for name, tensor in outputs.items():
            if names[name] is not tensor:
                raise UsageError(f"the call must fill `{name}`, as in `{name}[:] = ...`")
        request.answer("precision", self.tf32.flags())
        if own.inputs:
            request.answer("outputs", 0)
        if self.runner:
            judged = -1 if own.inputs else op.outputs & request.outputs or op.outputs
            needed = [tensor for bit, tensor in enumerate(outputs.values()) if judged >> bit & 1]
            needed += [] if own.inputs else [given["x"]]
            request.answer("has_gaps", not all(map(self.runner.has_seen, needed)))
