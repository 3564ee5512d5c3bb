"""Decides when PyTorch's cuda:0 is the CPU runner: with no GPU, for code that needs CUDA."""

import builtins
import contextlib
import functools
import importlib.util
import json
import os
import re
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nanfuzz._program import worker_library

sys.path.append(str(worker_library().parent / "runner"))
from for_torch import builds, errors, imports

sys.path.pop()

__all__ = ["builds", "errors", "imports"]
EXTENSIONS = "torch.utils.cpp_extension"
MENTION = re.compile(rb"(?m)^\s*(import|from) +(triton\b|torch\.utils\b.*\bcpp_extension\b)")

runner: Any = None
# Of the code that has been loaded: whether it uses Triton or extensions, and what it has built.
uses_triton = uses_extensions = False
extensions: list[tuple[tuple[Any, ...], dict[str, Any]]] = []


@functools.cache
def has_gpu() -> bool:
    import torch

    return bool(torch.cuda.is_available())


def start() -> None:
    global runner
    if not runner and importlib.util.find_spec("torch") and not has_gpu():
        from for_torch.device import Runner

        runner = Runner(worker_library())


def has_cuda_source(arguments: tuple[Any, ...]) -> bool:
    return any(str(source).endswith((".cu", ".cuh")) for source in arguments[1])


def is_needed() -> bool:
    """An extension that is not built yet is taken to be for CUDA."""
    has_cuda = any(has_cuda_source(arguments) for arguments, _ in extensions)
    return uses_triton or has_cuda or (uses_extensions and not extensions)


def watch_builds(module: Any) -> None:
    """With no GPU, the first CUDA extension starts the runner."""
    usual = module._jit_compile

    def watched(*arguments: Any, **named: Any) -> Any:
        arguments = tuple(json.loads(json.dumps(arguments, default=os.path.abspath)))
        extensions.append((arguments, named))
        if has_cuda_source(arguments):
            start()
        if runner and has_cuda_source(arguments):
            built = sys.modules["for_torch.extensions"].load(*arguments, **named)
        else:
            with builds.while_compiling(""):
                built = usual(*arguments, **named)
        if not isinstance(built, str):  # so that pickle finds it, and its functions
            sys.modules.setdefault(arguments[0], built)
        return built

    module._jit_compile = watched


def note_import(name: str) -> None:
    global uses_triton, uses_extensions
    uses_triton |= name.partition(".")[0] == "triton"
    uses_extensions |= name == EXTENSIONS
    if uses_triton or uses_extensions:
        start()


@contextlib.contextmanager
def loading(path: str) -> Iterator[None]:
    """Starts the runner before the user's code can ask for a GPU."""
    usual = builtins.__import__

    def watched(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        importer = (globals or {}).get("__name__") or ""
        if not level and importer.partition(".")[0] not in ("torch", "triton", "for_torch"):
            is_of_extensions = name == "torch.utils" and "cpp_extension" in (fromlist or ())
            if is_of_extensions or name == EXTENSIONS or name.partition(".")[0] == "triton":
                note_import(EXTENSIONS if is_of_extensions else name)
        return usual(name, globals, locals, fromlist, level)

    for found in MENTION.finditer(Path(path).read_bytes()):
        note_import("triton" if found[2] == b"triton" else EXTENSIONS)
    builtins.__import__ = watched
    try:
        with gaps_told_apart():
            yield
    finally:
        builtins.__import__ = usual


@contextlib.contextmanager
def gaps_told_apart(has_cpu_tensors: bool = False) -> Iterator[None]:
    """What the stand-ins lack is no error of the user's."""
    try:
        yield
    except Exception as error:
        files = [frame.filename for frame in traceback.extract_tb(error.__traceback__)]
        if has_cpu_tensors and any("/triton/" in file for file in files):
            raise errors.UnmodelledError(
                "Triton that is first imported in a call; import it at the top of the file"
            ) from None
        if runner and errors.is_gap(error):
            raise errors.UnmodelledError(f"{type(error).__name__}: {error}") from None
        raise


def source_of_extensions() -> str:
    """Loads, in another process, the extensions that this one has built."""
    lines = [f"{EXTENSIONS}._jit_compile(*{given!r}, **{named!r})\n" for given, named in extensions]
    return f"import {EXTENSIONS}\n" * bool(lines) + "".join(lines)


imports.after_import(EXTENSIONS, watch_builds)
