"""The plug-in interface in Python: the twin of <nanfuzz/target.h>."""

import inspect
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from nanfuzz._ops import NAMED_SIZES, all_ops

# In the order of nf_dtype, and of the flags in target.h.
INTEGERS = [(sign, bits) for sign in ("", "u") for bits in (8, 16, 32, 64)]
DTYPES: tuple[str, ...] = ("f32", "f64", "f16", "bf16", "f8e4m3", "f8e5m2")
DTYPES += tuple(f"{sign or 'i'}{bits}" for sign, bits in INTEGERS)
LONG_DTYPES: tuple[str, ...] = (
    "float32",
    "float64",
    "float16",
    "bfloat16",
    "float8_e4m3fn",
    "float8_e5m2",
)
LONG_DTYPES += tuple(f"{sign}int{bits}" for sign, bits in INTEGERS)
LAYOUTS = (
    "any-axis",
    "axis-sets",
    "strided",
    "reversed",
    "broadcast",
    "unaligned",
    "empty",
    "all-axes",
)

Array = Literal["numpy", "torch", "cupy", "jax", "dlpack"]
Names = str | Iterable[str]
Function = TypeVar("Function", bound=Callable[..., Any])

# The layouts that each kind of array can have, and the devices that it can be on.
ARRAYS: dict[str, tuple[Sequence[str], Sequence[str]]] = {
    "numpy": (LAYOUTS, ["cpu"]),
    "torch": ([name for name in LAYOUTS if name != "reversed"], ["cpu", "cuda"]),
    "cupy": (LAYOUTS, ["cuda"]),
    "jax": (["any-axis", "axis-sets", "empty", "all-axes"], ["cpu", "cuda"]),
    "dlpack": (LAYOUTS, ["cpu", "cuda"]),
}


@dataclass(frozen=True)
class Target:
    function: Callable[..., Any]
    name: str
    array: str = "numpy"
    ops: int = 0  # none, for a plain function
    dtypes: int = 0
    takes: int = 0
    devices: Sequence[str] = ("cpu",)
    contract: str | Mapping[str, Any] = "numpy"
    summary: str = ""
    version: str = ""
    length: tuple[int, int, int] = (0, 0, 1)
    rows: tuple[int, int] = (0, 0)
    compiles_per_shape: bool = False
    repro_head: str = ""
    repro_call: str | None = None
    outputs: int = 0
    params: str = ""
    takes_names: bool = False  # it gets a signature's inputs
    lack: Callable[[], str] = str  # why it cannot run on this machine, if it cannot

    def wants(self, parameter: str) -> bool:
        try:
            found = inspect.signature(self.function).parameters.get(parameter)
            return found is not None and bool(self.ops or found.default is found.empty)
        except (TypeError, ValueError):  # a built-in with no signature
            return False


declared: list[Target] = []


def split(names: Names) -> list[str]:
    return [
        name.strip().lower() for name in (names.split(",") if isinstance(names, str) else names)
    ]


def flags(what: str, names: Names, vocabulary: Sequence[str]) -> int:
    chosen = {dict(zip(LONG_DTYPES, DTYPES, strict=True)).get(name, name) for name in split(names)}
    if unknown := chosen - set(vocabulary):
        raise ValueError(f"{what}: {sorted(unknown)[0]!r} is not one of: {', '.join(vocabulary)}")
    return sum(1 << vocabulary.index(name) for name in chosen)


def libraries_in(things: Iterable[Any]) -> set[str]:
    names = (x.__name__ if inspect.ismodule(x) else getattr(x, "__module__", "") for x in things)
    return {name.partition(".")[0] for name in names if isinstance(name, str)}


def array_for(function: Any, otherwise: str) -> str:
    """The arrays that a function works on, by what its own code names, or else its file."""
    function = getattr(function, "func", function)  # of a partial
    if hasattr(function, "state_dict") or hasattr(getattr(function, "__self__", 0), "backward"):
        return "torch"
    scope = getattr(function, "__globals__", {})
    if not scope:
        scope = getattr(sys.modules.get(getattr(function, "__module__", "")), "__dict__", {})
    used = getattr(getattr(function, "__code__", None), "co_names", ())
    own = libraries_in([function, *(scope[name] for name in used if name in scope)])
    for libraries in (own, libraries_in(scope.values())):
        if libraries & {"torch", "triton"}:
            return "torch"
        if "numpy" in libraries and libraries is own:
            return "numpy"
    return otherwise


def has_no_axis_by_default(function: Callable[..., Any]) -> bool:
    try:
        return [p.default for p in inspect.signature(function).parameters.values()][1:2] == [None]
    except (TypeError, ValueError):  # a built-in with no signature
        return False


def usual_layouts(array: str, function: Callable[..., Any]) -> list[str]:
    """What a function that declares nothing is given: one axis, and any strides.

    If its axis is None by default, it is given that too.
    """
    return [
        name
        for name in ARRAYS.get(array, ARRAYS["numpy"])[0]
        if name not in ("axis-sets", "unaligned", "empty")
        and (name != "all-axes" or has_no_axis_by_default(function))
    ]


def target(
    *,
    op: Names,
    name: str | None = None,
    dtype: Names = "f32",
    array: Array = "numpy",
    takes: Names = (),
    device: Names | None = None,
    contract: str | Mapping[str, Any] = "numpy",
    summary: str = "",
    version: str = "",
    min_length: int = 0,
    max_length: int = 0,
    length_multiple: int = 1,
    min_rows: int = 0,
    max_rows: int = 0,
    compiles_per_shape: bool = False,
    repro_head: str = "",
    repro_call: str | None = None,
    outputs: Names = (),
    params: Mapping[str, int | str] | None = None,
) -> Callable[[Function], Function]:
    """Declares `f(x, axis)` as a target, and leaves it as it is. docs/plugins.md has details."""
    flags("array", array, list(ARRAYS))
    layouts, devices = ARRAYS[array]
    flags(f"takes, for a {array} array", takes, layouts)
    flags(f"device, for a {array} array", device or devices, devices)
    ops, dtypes = flags("op", op, [each.name for each in all_ops()]), flags("dtype", dtype, DTYPES)
    if not (ops and dtypes):
        raise ValueError("a target needs an op and a dtype")

    def declare(function: Function) -> Function:
        declared.append(
            Target(
                function,
                name or function.__name__,
                array,
                ops,
                dtypes,
                flags("takes", takes, LAYOUTS),
                split(device or devices),
                contract,
                summary,
                version,
                (min_length, max_length, length_multiple),
                (min_rows, max_rows),
                compiles_per_shape,
                repro_head,
                repro_call,
                flags("outputs", outputs, ("value", "index")),
                " ".join(f"{key}={sizes}" for key, sizes in (params or {}).items()),
                any(ops >> i & 1 and each.form == NAMED_SIZES for i, each in enumerate(all_ops())),
            )
        )
        if ops & (ops - 1) and not declared[-1].wants("op"):
            raise TypeError(f"{declared.pop().name} has several ops, so it needs a parameter `op`")
        return function

    return declare
