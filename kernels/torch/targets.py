"""PyTorch's reductions, eager and compiled. Each rule's source is the function's documentation."""

from collections.abc import Callable
from typing import Any

import nanfuzz
import torch
from nanfuzz._library import documented
from torch_families import DTYPES

SILENT = {"name": "torch-amax"}  # on NaN, and on the sign of a zero
FIRST = {
    "name": "torch-index",
    "ties": "first",
    "sources": {"ties": "torch.max, min, argmax and argmin: the index of the first one"},
}
PROPAGATES = {
    "name": "torch-aminmax",
    "nan": "propagate",
    "sources": {"nan": "torch.aminmax: NaN values are propagated"},
}
# Past its limit on recompiles, torch.compile would run eagerly, and not be tested.
NO_LIMIT = {"recompile_limit": 1 << 20, "accumulated_recompile_limit": 1 << 20}
COMPILE = {"dynamic": True, "fullgraph": True}


def declare(
    name: str,
    op: str,
    contract: Any,
    function: Callable[..., Any],
    call: str,
    axes: str = "any-axis",
) -> None:
    compiled: list[Callable[..., Any]] = []

    def run_eagerly(x: Any, axis: Any, op: str) -> Any:
        if axis == () and x.ndim:
            raise NotImplementedError  # to PyTorch, no dims means all of them
        return function(x, axis, op)

    def run_compiled(x: Any, axis: Any, op: str) -> Any:
        if not compiled:
            for key, value in NO_LIMIT.items():
                setattr(torch._dynamo.config, key, value)
            compiled.append(torch.compile(function, **COMPILE))
        return compiled[0](x, axis, op)

    common: dict[str, Any] = {
        "op": op,
        "dtype": DTYPES,
        "array": "torch",
        "contract": documented(contract),
        "version": f"PyTorch {torch.__version__}",
        "repro_head": "import torch\n",
    }
    nanfuzz.target(
        name=f"eager/{name}",
        takes=[axes, "strided", "broadcast", "unaligned"],
        summary=call,
        repro_call=call,
        **common,
    )(run_eagerly)
    nanfuzz.target(
        name=f"compiled/{name}",
        takes=["any-axis", "strided"],
        compiles_per_shape=True,
        summary=f"{call}, under torch.compile",
        repro_call=f"torch.compile(lambda x, axis, op: {call}, **{COMPILE})(x, axis, op)",
        **common,
    )(run_compiled)


declare(
    "amax",
    "max",
    SILENT,
    lambda x, axis, op: torch.amax(x, axis),
    "torch.amax(x, axis)",
    "axis-sets",
)
declare(
    "amin",
    "min",
    SILENT,
    lambda x, axis, op: torch.amin(x, axis),
    "torch.amin(x, axis)",
    "axis-sets",
)
declare("max", "maxloc", FIRST, lambda x, axis, op: torch.max(x, axis), "torch.max(x, axis)")
declare("min", "minloc", FIRST, lambda x, axis, op: torch.min(x, axis), "torch.min(x, axis)")
declare(
    "argmax", "argmax", FIRST, lambda x, axis, op: torch.argmax(x, axis), "torch.argmax(x, axis)"
)
declare(
    "argmin", "argmin", FIRST, lambda x, axis, op: torch.argmin(x, axis), "torch.argmin(x, axis)"
)
declare(
    "aminmax",
    "max,min",
    PROPAGATES,
    lambda x, axis, op: torch.aminmax(x, dim=axis)[int(op == "max")],
    'torch.aminmax(x, dim=axis)[int(op == "max")]',
)
