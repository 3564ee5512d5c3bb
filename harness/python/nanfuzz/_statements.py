"""A --call of a Python file: statements that launch kernels, on a GPU or the CPU runner."""

import ctypes
import json
import sys
import traceback
from pathlib import Path
from typing import Any

from nanfuzz import _runner
from nanfuzz._describe import (
    NEEDS_DEVICE,
    USES_TORCH,
    UsageError,
    lack_of_cuda,
    load_file,
    source_of_arrays,
    source_of_loader,
)
from nanfuzz._named import uses_tf32
from nanfuzz._program import worker_library
from nanfuzz._request import USES_TF32, Arrays, names_of, request_at
from nanfuzz._target import LONG_DTYPES

ENDING = ".call"  # of the file in which the nanfuzz command leaves the call's settings


class Statements:
    """The call and its file."""

    def __init__(self, path: str) -> None:
        self.settings = json.loads(Path(path).read_text())
        self.origin = self.settings["origin"]
        text = "\n" * (self.settings["line"] - 1) + self.settings["call"].strip()
        try:
            self.code = compile(text, self.origin, "exec")
        except SyntaxError as error:
            raise UsageError(f"{self.origin}:{error.lineno}: {error.msg}") from None
        _runner.start()
        self.module = load_file(self.settings["file"])


def describe(path: str) -> dict[str, Any]:
    settings = Statements(path).settings
    library = sys.modules["triton" if _runner.uses_triton else "torch"]
    return {
        "name": "call",
        "flags": USES_TORCH | NEEDS_DEVICE,
        "version": f"{'Triton' if _runner.uses_triton else 'PyTorch'} {library.__version__}",
        "not_on_cuda": lack_of_cuda("torch"),
        "repro_head": source_of_arrays("torch") + source_of_loader(settings["file"]) + "\n\n",
        "repro_call": repr(settings["call"].strip()),
    }


class Caller(Statements):
    def __init__(self, path: str, worker: ctypes.CDLL, device: int) -> None:
        super().__init__(path)
        self.worker, self.arrays = worker, Arrays("torch", worker, device)

    def classify(self, error: Exception) -> Exception:
        """A mistake in the call itself is no finding."""
        frames = traceback.extract_tb(error.__traceback__)[1:]
        libraries = [sys.modules[n].__path__[0] for n in ("triton", "torch") if n in sys.modules]
        ours = (self.origin, "<string>", str(worker_library().parent), *libraries)
        is_ours = all(frame.filename.startswith(ours) for frame in frames)
        is_extensions = isinstance(error, RuntimeError) and _runner.extensions
        if is_ours and not is_extensions and not _runner.errors.is_gap(error):
            line = [f.lineno for f in frames if f.filename == self.origin][-1]
            return UsageError(f"{self.origin}:{line}: {type(error).__name__}: {error}")
        return error

    def __call__(self, address: int) -> None:
        import torch

        request = request_at(address)
        own = names_of(self.worker, request.op)
        values = [self.arrays.argument(request, own, place) for place in range(len(own.names))]
        outputs = {own.names[place]: values[place] for place in own.outputs}
        given = dict(zip(own.names, values, strict=True)) | outputs
        names = vars(self.module) | given | {"T": getattr(torch, LONG_DTYPES[request.dtype])}
        if "is_max" in given and not own.inputs:
            names["is_max"] = bool(given["is_max"])
        try:
            exec(self.code, names)
        except (NameError, TypeError, AttributeError, KeyError, RuntimeError) as error:
            raise self.classify(error) from None
        for name, tensor in outputs.items():
            if names[name] is not tensor:
                raise UsageError(f"the call must fill `{name}`, as in `{name}[:] = ...`")
        request.answer("flags", USES_TF32 * uses_tf32())
        if own.inputs:
            request.answer("outputs", 0)
