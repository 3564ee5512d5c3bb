"""The worker process of a Python target: `_worker.py QUESTION FILE [FUNCTION]`, or `work`."""

import ctypes
import dataclasses
import faulthandler
import json
import os
import sys
import traceback
import warnings
from pathlib import Path
from typing import Any, NoReturn

HERE = Path(__file__).resolve().parent
ANSWER_FD, MESSAGE_BYTES, LOAD_SECONDS = 3, 2048, 120
BAD_INPUT, CANNOT_TEST = 2, 3  # nf_exit
OK, UNSUPPORTED, OUT_OF_MEMORY, ERROR, UNMODELLED, MISUSED = 0, 1, 2, 3, 6, 8  # nf_ending
if sys.version_info < (3, 10):  # noqa: UP036 (it is the user's interpreter)
    version = sys.version.split()[0]
    need = "nanfuzz needs Python 3.10 or later; NANFUZZ_PYTHON names another"
    os.write(ANSWER_FD, f"{sys.executable} is Python {version}, and {need}".encode())
    sys.exit(CANNOT_TEST)
Load = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_int, ctypes.c_void_p
)
Reduce = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)


def is_usage(error: BaseException) -> bool:
    return type(error).__module__ == "nanfuzz._describe"  # which may be what failed to import


def is_unmodelled(error: BaseException) -> bool:
    return type(error).__module__.startswith("for_triton.")


def explain(error: BaseException) -> str:
    """The exception, then the last few places in the user's code that it came through."""
    if type(error).__module__.startswith(("nanfuzz.", "for_triton.")):
        return str(error)
    frames = [
        f
        for f in traceback.extract_tb(error.__traceback__)
        if not f.filename.startswith((str(HERE), "<frozen"))
    ]
    summary = "".join(traceback.format_exception_only(error)).strip()[:1000]
    return "\n".join(
        [summary, *(f"  at {f.filename}:{f.lineno}, in {f.name}" for f in frames[-3:])]
    )


def loading_failure(error: BaseException) -> tuple[int, str]:
    if isinstance(error, ImportError):
        return CANNOT_TEST, f"cannot load it: {sys.executable}: {error}"
    if is_unmodelled(error):
        return CANNOT_TEST, f"the CPU runner does not model {error}"
    return BAD_INPUT, "cannot load it: " * (not is_usage(error)) + explain(error)


def answer(question: str, path: str, function: str | None = None) -> NoReturn:
    os.set_inheritable(ANSWER_FD, False)
    faulthandler.dump_traceback_later(LOAD_SECONDS, exit=True)
    try:
        from nanfuzz import _describe, _example, _triton

        found: Any
        if question.startswith("example") and function:
            found = _example.signature_of_file(path, function, question.endswith("backward"))
        elif path.endswith(_triton.ENDING):
            found = [_triton.describe(path)]
        else:
            targets = _describe.load(path, function, "numpy" if "named" in question else None)
            found = [_describe.describe(target, path) for target in targets]
        status, text = 0, json.dumps(found)
    except BaseException as error:
        status, text = loading_failure(error)
    os.write(ANSWER_FD, text.encode(errors="replace"))
    os._exit(status)


def write_message(address: int, text: str) -> None:
    data = text.encode(errors="replace")[: MESSAGE_BYTES - 1] + b"\0"
    ctypes.memmove(address, data, len(data))


def ending_of(error: BaseException) -> int:
    if isinstance(error, SystemExit):
        os._exit(error.code if isinstance(error.code, int) else int(error.code is not None))
    if is_unmodelled(error):
        return UNMODELLED
    if isinstance(error, NotImplementedError):
        return UNSUPPORTED
    if (
        isinstance(error, MemoryError)
        or "OutOfMemory" in type(error).__name__
        or "RESOURCE_EXHAUSTED" in str(error)
    ):
        return OUT_OF_MEMORY
    return MISUSED if is_usage(error) else ERROR


def work() -> None:
    worker = ctypes.CDLL(str(HERE.parents[1] / "python-worker.so"))
    caller: Any = None

    def load(path: bytes, entry: bytes, device: int, message: int) -> int:
        nonlocal caller
        if device < 0:
            os.environ["JAX_PLATFORMS"] = "cpu"
        try:
            from nanfuzz import _call, _describe, _named, _request, _triton

            if os.fsdecode(path).endswith(_triton.ENDING):
                caller = _triton.Caller(os.fsdecode(path), worker, device)
                return 0
            name, setup = entry.decode(), _request.ask(worker, "setup")
            array = "torch" if setup["uses_torch"] or setup["is_backward"] else "numpy"
            function = name[1:] if name.startswith(":") else None
            targets = _describe.load(os.fsdecode(path), function, array * setup["takes_names"])
            target = next(t for t in targets if t.name == name)
            if setup["has_axis"]:
                target = dataclasses.replace(target, array="numpy")
            is_named = target.takes_names or setup["role"] != _named.TARGET
            caller = (_named.Caller if is_named else _call.Caller)(target, worker, device)
        except BaseException as error:
            status, text = loading_failure(error)
            write_message(message, text)
            return status
        return 0

    def reduce(call: int, message: int) -> int:
        try:
            caller(call)
        except BaseException as error:
            write_message(message, explain(error))
            return ending_of(error)
        return OK

    faulthandler.enable()
    warnings.simplefilter("ignore")
    worker.nf_python_serve(Load(load), Reduce(reduce))


if __name__ == "__main__":
    sys.path[0] = str(HERE.parent)  # this release's package, whichever is installed
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # two workers may share a GPU
    arguments, sys.argv[1:] = sys.argv[1:], []
    work() if arguments[0] == "work" else answer(*arguments)
