"""nanfuzz.check: fuzzes a function from a test. It runs in a worker, as any target does."""

import hashlib
import importlib.machinery
import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from nanfuzz import _runner
from nanfuzz._describe import UsageError
from nanfuzz._example import describe_example
from nanfuzz._program import environment, program
from nanfuzz._standalone import copy_of_module
from nanfuzz._target import Array, Names, array_for, declared, split, target, usual_layouts

PathLike = str | os.PathLike[str]


class FindingsError(AssertionError):
    """New findings. `result` is what `nanfuzz fuzz --json` prints."""

    def __init__(self, message: str, result: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.result = result or {}


class CannotTestError(RuntimeError):
    """The options are wrong, or nothing could be judged."""


def is_importable(module: Any) -> bool:
    """Whether a new process with this sys.path would find it under its name."""
    top = module.__name__.partition(".")[0]
    return top != "__main__" and (
        top in sys.builtin_module_names or bool(importlib.machinery.PathFinder.find_spec(top))
    )


def import_source(function: Callable[..., Any]) -> tuple[str, bool]:
    """Source that sets `function` in another process, and whether it does so by importing it."""
    module = sys.modules.get(getattr(function, "__module__", None) or "")
    name = getattr(function, "__qualname__", "")
    if module and is_importable(module) and getattr(module, name, None) is function:
        return f"from {module.__name__} import {name} as function\n", True
    import cloudpickle

    by_value = module and not is_importable(module) and module.__name__ != "__main__"
    if by_value:
        cloudpickle.register_pickle_by_value(module)
    try:
        loads = f"import pickle\n\nfunction = pickle.loads({cloudpickle.dumps(function)!r})\n"
        return _runner.source_of_extensions() + loads, False
    except Exception as error:
        raise CannotTestError(f"{function!r} cannot be sent to another process: {error}") from error
    finally:
        if by_value:
            cloudpickle.unregister_pickle_by_value(module)


def write_plugin(function: Callable[..., Any], out: Path, declaration: dict[str, Any]) -> str:
    """Writes a plug-in whose target has the same name in every run, for known findings."""
    target(**declaration)(function)  # so that a mistake is raised here
    declared.pop()
    source, has_source = import_source(function)
    declaration = declaration if has_source else {**declaration, "repro_call": ""}
    text = (
        f"# Written by nanfuzz.check.\nimport sys\n\nimport nanfuzz\n\nsys.path[:] = {sys.path!r}\n"
        f"{source}nanfuzz._target.declared.clear()  # those of the function's own module\n"
        f"nanfuzz.target(**{declaration!r})(function)\n"
    )
    return write_check(text, out)


def write_helper(function: Callable[..., Any], out: Path) -> str:
    text = f"import sys\n\nsys.path[:] = {sys.path!r}\n{import_source(function)[0]}"
    return f"{write_check(text, out)}:function"


def write_check(text: str, out: Path) -> str:
    folder = out / "checks" / hashlib.sha256(text.encode()).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f".draft-{os.getpid()}"
    draft.write_text(text, encoding="utf-8")
    return str(draft.rename(folder / "check.py"))


def share_weights(function: Any, reference: Any) -> tuple[Any, Any]:
    """Copies of two modules on the CPU, both with the reference's weights."""
    function, reference = (
        copy_of_module(each).cpu() if hasattr(each, "state_dict") else each
        for each in (function, reference)
    )
    if hasattr(function, "state_dict") and hasattr(reference, "state_dict"):
        own, given = function.state_dict(), reference.state_dict()
        names = list(given if given.keys() == own.keys() else own)  # or else by their order
        if [own[name].shape for name in names] != [weight.shape for weight in given.values()]:
            raise CannotTestError(
                f"the two modules cannot share weights: one has {list(own)}, and the other "
                f"{list(given)}, or their shapes differ"
            )
        function.load_state_dict(dict(zip(names, given.values(), strict=True)))
    return function, reference


def read_example(
    example: Sequence[Any], function: Any, reference: Any, is_backward: bool
) -> tuple[str, str]:
    if reference is None or not isinstance(example, tuple | list):
        raise CannotTestError("an example is a tuple of arguments, and needs a reference")
    try:
        return describe_example(reference, example, is_backward, function)[:2]
    except UsageError as error:
        raise CannotTestError(str(error)) from None


def explain(finding: dict[str, Any]) -> str:
    case = json.dumps(json.loads(Path(finding["case"]).read_text()))
    lines = {key: finding.get(key) for key in ("input", "expected", "got", "boundary")}
    lines["where"] = finding["where"] and "{file}:{line}: {what}".format(**finding["where"])
    lines["source"] = finding["where"] and finding["where"].get("text")
    lines["needs"] = ", ".join(finding["needs"])
    lines |= {"case": case if len(case) < 4000 else finding["case"], "repro": finding["repro"]}
    what = "{dtype}" if finding["op"] == "kernel" else "{op} {dtype}, contract {contract}"
    form = "{severity}  {kind}   {name}   " + what + ", on {device}"
    head = form.format(name=Path(finding["target"]).name, **finding)
    return "\n".join([head, *(f"  {key:9} {text}" for key, text in lines.items() if text)])


def run_command(words: list[str], options: dict[str, Any]) -> dict[str, Any]:
    __tracebackhide__ = True  # for pytest
    command = [str(program()), *words, "--json"]
    command += [f"--{key}={value}" for key, value in options.items() if value is not None]
    done = subprocess.run(
        command, capture_output=True, text=True, errors="replace", env=environment(), check=False
    )
    result: dict[str, Any] = json.loads(done.stdout or "{}")
    if done.returncode == 1 and result:
        texts = [explain(finding) for finding in result["findings"] if not finding["known"]]
        how = f"with seed {result['seed']}" if words[0] == "fuzz" else "on a case of the corpus"
        raise FindingsError("\n\n".join([f"nanfuzz, {how}:", *texts]), result)
    if done.returncode:
        raise CannotTestError(result.get("error") or done.stderr)
    return result


def check(
    function: Callable[..., Any],
    *,
    op: Names = (),
    signature: str | None = None,
    example: Sequence[Any] | None = None,
    name: str | None = None,
    contract: PathLike | Mapping[str, Any] = "numpy",
    time: float | str | None = None,
    dtype: Names = (),
    array: Array | None = None,
    takes: Names | None = None,
    device: str | None = None,
    length: int | str | None = None,
    rows: int | str | None = None,
    max_bytes: int | str | None = None,
    outputs: Names = (),
    params: Mapping[str, int | str] | None = None,
    reference: Callable[..., Any] | None = None,
    prepare: Callable[..., Any] | None = None,
    check: Callable[..., Any] | None = None,
    backward: bool = False,
    value_type: str | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    cases: int | None = None,
    seed: int | None = None,
    known: PathLike | None = None,
    corpus: PathLike | None = None,
    fail_on: str = "hazard",
    out: PathLike = "nanfuzz-out",
) -> dict[str, Any]:
    """Fuzzes `function` until its first new finding, for 5 s unless `time` or `cases` say.

    One of `op`, `signature` and `example` says how it is called. The cases in `corpus` come first.
    Raises FindingsError with the minimized case, or CannotTestError. Otherwise returns what
    `nanfuzz fuzz --json` prints. The options are those of the command and of `target`.
    """
    __tracebackhide__ = True  # for pytest
    if [bool(op), signature is not None, example is not None].count(True) != 1:
        raise CannotTestError("give one of op, signature and example")
    own = getattr(function, "func", function)  # of a partial
    own_name = getattr(own, "__name__", type(own).__name__ * hasattr(own, "state_dict"))
    function, reference = share_weights(function, reference)
    if example is not None:
        signature, own_dtype = read_example(example, function, reference, backward)
        dtype = dtype or own_dtype
        is_torch = any(hasattr(each, "detach") for each in example)
        array = array or ("torch" if is_torch else "numpy")
    usual = "torch" if backward or _runner.is_needed() else "numpy"
    kind: Any = array or ("numpy" if op else array_for(function, usual))
    name = re.sub(r"[^\w-]", "", name or own_name) or "function"
    declaration = {
        "name": name,
        "op": split(op) or ["kernel"],
        "dtype": split(dtype) or ["f32"],
        "array": kind,
        "takes": split(takes) if takes is not None else usual_layouts(kind, function) * bool(op),
        "contract": dict(contract) if isinstance(contract, Mapping) else "numpy",
        "outputs": split(outputs),
        "params": dict(params or {}),
    }
    options = {
        "contract": None if isinstance(contract, Mapping) else contract,
        "device": device,
        "length": length,
        "rows": rows,
        "max-bytes": max_bytes,
        "signature": signature,
        **{
            key: write_helper(helper, Path(out).resolve())
            for key, helper in {"reference": reference, "prepare": prepare, "check": check}.items()
            if helper is not None
        },
        "value-type": value_type,
        "rtol": rtol,
        "atol": atol,
        "known": known,
        "fail-on": fail_on,
        "out": out,
    }
    plugin = write_plugin(function, Path(out).resolve(), declaration)
    flags = ["--backward"] * backward
    if corpus is not None:
        run_command(["replay", plugin, os.path.abspath(corpus), *flags], options)
    options |= {"time": 5 if time is None and cases is None else time, "cases": cases, "seed": seed}
    return run_command(["fuzz", plugin, "--stop-on-first", *flags], options)
