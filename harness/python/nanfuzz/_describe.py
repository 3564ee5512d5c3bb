"""Loads the targets of a file, and describes them to the command as a C plug-in would be."""

import ast
import dataclasses
import functools
import importlib.util
import inspect
import json
from pathlib import Path
from typing import Any

from nanfuzz import _runner, _standalone
from nanfuzz._ops import all_ops
from nanfuzz._target import ARRAYS, LAYOUTS, Target, array_for, declared, flags, usual_layouts

# As in <nanfuzz/target.h>.
COMPILES_PER_SHAPE, FLOAT_COUNT, FIRST_INTEGER_BIT = 1 << 2, 6, 16
USES_TORCH, NEEDS_DEVICE = 1 << 8, 1 << 9  # as in target/complete.h


class UsageError(Exception):
    """A mistake in how nanfuzz is used. It is shown without a traceback."""


def load_file(path: str) -> Any:
    with _runner.loading(path):
        return _standalone.load_file(path)


def load(path: str, function: str | None, array: str | None = None) -> list[Target]:
    """The file's targets; or one target, named :FUNCTION, for a function that may be dotted.

    With an `array`, the function has a signature, and gets those unless it shows what it wants.
    """
    module = load_file(path)
    if function is None:
        if not declared:
            raise UsageError("it declares no nanfuzz.target, and a plain function is FILE:FUNCTION")
        return declared
    try:
        found: Any = functools.reduce(getattr, function.split("."), module)
    except AttributeError:
        raise UsageError(f"it has no {function}") from None
    for target in declared:
        if target.function is found:
            return [dataclasses.replace(target, name=f":{function}")]
    if not callable(found):
        raise UsageError(f"nanfuzz calls {function}, which is no function")
    if array:
        array = array_for(found, "torch" if _runner.is_needed() else array)
        return [Target(found, f":{function}", array, devices=ARRAYS[array][1], takes_names=True)]
    array = "torch" if _runner.is_needed() and array_for(found, "torch") == "torch" else "numpy"
    takes = flags("takes", usual_layouts(array, found), LAYOUTS)
    return [Target(found, f":{function}", array, takes=takes, devices=ARRAYS[array][1])]


@functools.cache
def lack_of_cuda(array: str) -> str:
    if array == "torch":
        return "" if _runner.has_gpu() else "this PyTorch sees no GPU"
    if array == "jax":
        plugins = any(importlib.util.find_spec(f"jax_cuda{major}_plugin") for major in (12, 13))
        return "" if plugins else "this JAX has no CUDA plug-in: pip install 'jax[cuda13]'"
    return ""


def why_not_on(target: Target, device: str) -> str:
    is_on_runner = device == "cpu" and target.array == "torch" and _runner.is_needed()
    if ("cuda" if is_on_runner else device) not in target.devices:
        return "it needs a GPU" if device == "cpu" else "it runs on the CPU only"
    return target.lack() or (lack_of_cuda(target.array) if device == "cuda" else "")


class WithoutAnnotations(ast.NodeTransformer):
    def generic_visit(self, node: Any) -> Any:
        if isinstance(node, ast.AnnAssign):
            node = ast.copy_location(
                ast.Assign([node.target], node.value or ast.Constant(None)), node
            )
        vars(node).update({key: None for key in ("annotation", "returns") if key in node._fields})
        return super().generic_visit(node)


def source_of(function: Any, name: str = "") -> str:
    """A function's source, without its annotations, which would need imports."""
    tree: Any = ast.parse(inspect.getsource(function))
    tree.body[0].name = name or function.__name__
    return f"\n\n{ast.unparse(WithoutAnnotations().visit(tree))}\n"


def source_of_arrays(array: str, top: str = "") -> str:
    maker = source_of(getattr(_standalone, f"{array}_array"), "repro_array")
    return "import numpy as np\n" + top + maker + source_of(_standalone.to_numpy)


def source_of_loader(path: str, is_plugin: bool = False) -> str:
    text = source_of(_standalone.load_file)
    if is_plugin or b"nanfuzz" in Path(path).read_bytes():
        text += (
            source_of(_standalone.stand_in_for_nanfuzz) + "\n\ntargets = stand_in_for_nanfuzz()\n"
        )
    return text + (
        "\n\ndef repro_module():\n"
        '    """Your file, so that a fix shows here; on another machine, the copy."""\n'
        f"    import os\n\n    path = {path!r}\n"
        f"    copy = os.path.join(os.path.dirname(__file__), 'source', {Path(path).name!r})\n"
        "    return load_file(path if os.path.exists(path) else copy)\n"
    )


def repro(target: Target, path: str) -> dict[str, str]:
    """The top of a script, and its call; nothing where there can be no script."""
    if target.array == "dlpack" or target.wants("stream") or target.repro_call == "":
        return {}
    head = source_of_arrays(target.array, target.repro_head)
    if target.takes_names:
        head += source_of(_standalone.name_results)
    if target.takes_names and target.array == "torch" and not target.repro_call:
        head += source_of(_standalone.with_gradients)
    if target.repro_call:
        return {"repro_head": head, "repro_call": target.repro_call}
    is_function = target.name.startswith(":")
    head += source_of_loader(path, not is_function) + "\n\nmodule = repro_module()\n"
    function = f"module.{target.name[1:]}" if is_function else f"targets[{target.name!r}]"
    if hasattr(target.function, "state_dict"):
        head += source_of(_standalone.construct) + source_of(_standalone.copy_of_module)
        head += source_of(_standalone.take_weights) + source_of(_standalone.as_function)
        name, device = "np.dtype(dtype).name", "arguments[0].device"
        function = f"as_function({function}, partner, {name}, {name}, {device})"
    return {
        "repro_head": head,
        "repro_call": f"{function}(*arguments{', op=op' * target.wants('op')})",
    }


def describe(target: Target, path: str) -> dict[str, Any]:
    contract = target.contract
    sizes = ("min_length", "max_length", "length_multiple", "min_rows", "max_rows")
    return {
        "name": target.name,
        "op_names": ",".join(op.name for i, op in enumerate(all_ops()) if target.ops >> i & 1)
        or None,
        "dtypes": target.dtypes % (1 << FLOAT_COUNT)
        | target.dtypes >> FLOAT_COUNT << FIRST_INTEGER_BIT,
        "takes": target.takes,
        "outputs": target.outputs,
        "params": target.params,
        "flags": COMPILES_PER_SHAPE * target.compiles_per_shape
        | (USES_TORCH | NEEDS_DEVICE * _runner.is_needed()) * (target.array == "torch"),
        **dict(zip(sizes, target.length + target.rows, strict=True)),
        "contract": contract
        if isinstance(contract, str)
        else json.dumps({"format": 1, **contract}),
        "summary": target.summary,
        "version": target.version,
        "not_on_cpu": why_not_on(target, "cpu"),
        "not_on_cuda": why_not_on(target, "cuda"),
        **repro(target, path),
    }
