"""The worker process of a Python target: `_worker.py QUESTION FILE [FUNCTION]`, or `work`."""

import contextlib
import ctypes
import dataclasses
import faulthandler
import functools
import json
import os
import sys
import time
import traceback
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

HERE = Path(__file__).resolve().parent
ANSWER_FD, PROGRESS_FD, MESSAGE_BYTES, LOAD_SECONDS = 3, 4, 2048, 120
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
Judge = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)


def is_usage(error: BaseException) -> bool:
    return type(error).__module__ == "nanfuzz._describe"  # which may be what failed to import


def is_unmodelled(error: BaseException) -> bool:
    return type(error).__name__ == "UnmodelledError"


def explain(error: BaseException) -> str:
    """The exception, then the last few places in the user's code that it came through."""
    if type(error).__module__.startswith(("nanfuzz.", "for_torch.")):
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


@contextlib.contextmanager
def announced(what: str) -> Iterator[None]:
    """A build does not count against the time that loading may take."""
    start = time.monotonic()
    faulthandler.cancel_dump_traceback_later()
    os.write(PROGRESS_FD, f"compiling {what}\n".encode() * bool(what))
    yield
    seconds = time.monotonic() - start
    os.write(PROGRESS_FD, f"compiled {what} in {seconds:.0f} s\n".encode() * bool(what))
    faulthandler.dump_traceback_later(LOAD_SECONDS, exit=True)


def answer(question: str, path: str, function: str | None = None) -> NoReturn:
    os.set_inheritable(ANSWER_FD, False)
    os.set_inheritable(PROGRESS_FD, False)
    faulthandler.dump_traceback_later(LOAD_SECONDS, exit=True)
    try:
        from nanfuzz import _describe, _problem, _runner, _statements

        _runner.builds.while_compiling = announced
        found: Any
        if question.startswith("example") and function:
            found = _problem.describe_problem(path, function, question.endswith("backward"))
        elif path.endswith(_statements.ENDING):
            found = [_statements.describe(path)]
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


def causes(error: BaseException | None) -> list[BaseException]:
    return [error, *causes(error.__cause__ or error.__context__)] if error else []


def as_triton_means_it(error: BaseException) -> BaseException:
    """It declines a shape that it has no room for, and what it cannot compile is no finding."""
    triton = sys.modules.get("triton")
    if not triton:
        return error
    skips = triton.OutOfResources, triton.compiler.errors.CompileTimeAssertionFailure
    if any(isinstance(e, skips) or "maximum tensor numel" in str(e) for e in causes(error)):
        return NotImplementedError()
    refusal = sys.modules["nanfuzz._describe"].UsageError(
        f"Triton refuses it: {str(error)[-1500:]}"
    )
    return refusal if isinstance(error, triton.TritonError) else error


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
    return MISUSED if is_usage(error) or type(error).__name__ == "BuildError" else ERROR


def work() -> None:
    worker = ctypes.CDLL(str(HERE.parents[1] / "python-worker.so"), ctypes.RTLD_GLOBAL)
    caller: Any = None

    def load(path: bytes, entry: bytes, device: int, message: int) -> int:
        nonlocal caller
        if device < 0:
            os.environ["JAX_PLATFORMS"] = "cpu"
        try:
            from nanfuzz import _call, _describe, _named, _request, _runner, _statements, _triton

            name, setup = entry.decode(), _request.ask(worker, "setup")
            if setup["on_runner"]:
                os.environ["CUDA_VISIBLE_DEVICES"] = ""
                _runner.start()
            _runner.imports.after_import("triton", functools.partial(_triton.watch, worker))
            if os.fsdecode(path).endswith(_statements.ENDING):
                caller = _statements.Caller(os.fsdecode(path), worker, device)
                return 0
            array = "torch" if setup["uses_torch"] or setup["is_backward"] else "numpy"
            function = name[1:] if name.startswith(":") else None
            targets = _describe.load(os.fsdecode(path), function, array * setup["takes_names"])
            target = next(t for t in targets if t.name == name)
            if setup["role"] == _named.PREPARE and function == "get_inputs":
                from nanfuzz._problem import as_preparer

                target = dataclasses.replace(target, function=as_preparer(target.function))
            if setup["has_axis"]:
                target = dataclasses.replace(target, array="numpy")
            is_named = target.takes_names or setup["role"] != _named.TARGET
            if is_named:
                caller = _named.Caller(target, worker, device, setup["role"])
            else:
                caller = _call.Caller(target, worker, device)
        except BaseException as error:
            status, text = loading_failure(error)
            write_message(message, text)
            return status
        return 0

    def reduce(call: int, message: int) -> int:
        runner = sys.modules["nanfuzz._runner"]
        try:
            with runner.gaps_told_apart(caller.arrays.has_cpu_tensors):
                if caller.arrays.on_runner:
                    runner.runner.begin(sys.modules["nanfuzz._request"].request_at(call).schedule)
                caller(call)
                if caller.arrays.on_runner:
                    runner.runner.raise_launch_error()
        except BaseException as raised:
            error = as_triton_means_it(raised)
            write_message(message, explain(error))
            return ending_of(error)
        return OK

    @functools.cache
    def device_judge() -> Any:
        from nanfuzz import _on_device

        return _on_device.Judge(worker)

    def judge(call: int, bound: int | None) -> None:
        """If it fails, the CPU judges the call."""
        with contextlib.suppress(Exception):
            device_judge().judge(call, bound) if bound else device_judge().keep_inputs()

    faulthandler.enable()
    warnings.simplefilter("ignore")
    worker.nf_python_serve(Load(load), Reduce(reduce), Judge(judge))


if __name__ == "__main__":
    sys.path[0] = str(HERE.parent)  # this release's package, whichever is installed
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # two workers may share a GPU
    arguments, sys.argv[1:] = sys.argv[1:], []
    work() if arguments[0] == "work" else answer(*arguments)
