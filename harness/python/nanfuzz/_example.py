"""Writes a signature from an example of a function's arguments, by trying its reference.

Dims that are equal in the example are one size. A size varies, in steps of the smallest unit that
the reference takes, if the shapes of the results then follow a plain formula.
"""

import contextlib
import inspect
import keyword
import math
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from nanfuzz import _standalone
from nanfuzz._describe import UsageError, load_file
from nanfuzz._target import DTYPES, LONG_DTYPES

UNITS = (1, 2, 4, 8, 16, 32, 64, 128)
Shapes = list[tuple[int, ...]]


def is_tensor(x: Any) -> bool:
    return hasattr(x, "shape") and not isinstance(x, np.generic)


def dtype_of(x: Any) -> str:
    name = str(getattr(x, "dtype", "float64")).removeprefix("torch.")
    if name != "bool" and name not in LONG_DTYPES:
        raise UsageError(f"the example has a tensor of {name}, which nanfuzz lacks")
    return "bool" if name == "bool" else DTYPES[LONG_DTYPES.index(name)]


def is_float(dtype: str) -> bool:
    return dtype.startswith(("f", "bf"))


class Prober:
    """Finds the shapes of the reference's results for other sizes. PyTorch need not compute."""

    def __init__(self, reference: Any, example: Sequence[Any], element: str) -> None:
        self.example = example
        long_name = LONG_DTYPES[DTYPES.index(element)]
        is_torch = any(hasattr(x, "detach") for x in example)
        for self.device in ("meta", "cpu") if is_torch else ("cpu",):
            try:
                self.function = _standalone.as_function(
                    reference, "", long_name, long_name, self.device
                )
                self.results = self.run({})
                return
            except Exception as error:
                if self.device == "cpu":
                    raise UsageError(f"the reference fails on the example: {error!r}") from None

    def resized(self, x: Any, sizes: dict[int, int]) -> Any:
        if not is_tensor(x):
            return sizes.get(x, x) if type(x) is int else x
        shape = [sizes.get(size, size) for size in x.shape]
        if hasattr(x, "detach"):
            fill = 0.5 if x.is_floating_point() else 0
            return sys.modules["torch"].full(shape, fill, dtype=x.dtype, device=self.device)
        return np.full(shape, 0.5, x.dtype)

    def run(self, sizes: dict[int, int]) -> list[Any]:
        result = self.function(*(self.resized(x, sizes) for x in self.example))
        return list(result) if isinstance(result, tuple | list) else [result]

    def shapes(self, sizes: dict[int, int]) -> Shapes | None:
        with contextlib.suppress(Exception), np.errstate(all="ignore"):
            shapes = [tuple(np.shape(result)) for result in self.run(sizes)]
            if [len(shape) for shape in shapes] == [np.ndim(result) for result in self.results]:
                return shapes
        return None


def formulas(dim: int, own: dict[str, int]) -> Iterator[str]:
    """Ways in which a dim may follow from these sizes."""
    if len(own) != 1:
        factor = dim // math.prod(own.values())
        yield " * ".join([str(factor)] * (factor != 1 or not own) + list(own))
        return
    ((name, size),) = own.items()
    for factor in sorted({1, 2, 3, 4, dim // size} - {0}):
        rest = dim - factor * size
        yield f"{factor} * " * (factor > 1) + name + f" {'+-'[rest < 0]} {abs(rest)}" * (rest != 0)
    for divisor in (2, 3, 4, 8, 16, 32, 64, 128):
        for rest in range(dim * divisor - size, (dim + 1) * divisor - size):
            yield f"({name} {'+-'[rest < 0]} {abs(rest)}) / {divisor}"


def value_of(formula: str, sizes: dict[str, int]) -> int:
    return int(eval(formula.replace("/", "//"), {}, sizes))  # it is our own text


class Sizes:
    def __init__(self, prober: Prober, names: dict[int, str]) -> None:
        self.prober, self.names, self.units = prober, names, {}
        for size in names:
            units = (u for u in UNITS if size % u == 0 and prober.shapes({size: size + u}))
            if (unit := next(units, 0)) and prober.shapes({size: unit}):
                self.units[size] = unit

    def text(self, size: int) -> str:
        unit = self.units.get(size)
        return f"{unit} * " * (unit > 1) + self.names[size] if unit else str(size)

    def example(self) -> dict[str, int]:
        return {self.names[size]: size // unit for size, unit in self.units.items()}

    def result_dims(self) -> list[list[str]]:
        """A size that some dim follows in no plain way is made fixed."""
        example = self.example()
        trials = [
            (size, example | {self.names[size]: count}, self.prober.shapes({size: count * unit}))
            for size, unit in self.units.items()
            for count in (size // unit + 1, size // unit + 2, 2 * size // unit + 3)
        ]
        dims: list[list[str]] = []
        for i, result in enumerate(self.prober.results):
            dims.append([])
            for d, dim in enumerate(np.shape(result)):
                moving = {size for size, _, shapes in trials if not shapes or shapes[i][d] != dim}
                own = {self.names[size]: example[self.names[size]] for size in moving}
                fitting = (
                    formula
                    for formula in formulas(dim, dict(sorted(own.items())))
                    if all(s and value_of(formula, given) == s[i][d] for _, given, s in trials)
                )
                if not (formula := next(fitting, "")):
                    del self.units[min(moving)]
                    return self.result_dims()
                dims[-1].append(formula)
        return dims

    def domain(self, x: Any) -> str:
        """Integers that fit a size are taken to count along the smallest such."""
        values = np.unique(_standalone.to_numpy(x))
        singles = "".join(f" | {value}" for value in values[values < 0][:4])
        low, high = int(values[0]), int(values[-1])
        size = min((size for size in self.names if size >= high), default=0)
        if not size or singles.count("|") > 2:
            return f" in {low}..{high}"
        text = self.text(size)
        return (f" in {min(max(low, 0), 1)}..{text}" if high == size else f" in 0..{text} - 1") + (
            singles
        )


def argument_names(function: Any, count: int, taken: set[str]) -> list[str]:
    try:
        own = inspect.signature(getattr(function, "forward", function)).parameters
        names = [name for name, p in own.items() if p.kind <= p.POSITIONAL_OR_KEYWORD]
    except (TypeError, ValueError):
        names = []
    names = [name for name in names if name != "self"][:count]
    names += [f"a{i}" for i in range(len(names), count)]
    return [name[:24] + "_" * (name in taken or keyword.iskeyword(name)) for name in names]


def scalar_text(x: Any, sizes: Sizes) -> str:
    if isinstance(x, bool | np.bool_):
        return f"bool = {int(x)}"
    if isinstance(x, int | np.integer):
        return f"i64 = {sizes.text(int(x))}"
    if isinstance(x, float | np.floating):
        return f"f64 = {float(x)!r}"
    raise UsageError(
        f"the example holds {x!r:.80}, which is no tensor or number; bind it with functools.partial"
    )


def signature_of(reference: Any, example: Sequence[Any], is_backward: bool) -> tuple[str, str]:
    """The signature, and the dtype that its T stands for in the example."""
    tensors = [x for x in example if is_tensor(x)]
    if not tensors or any(0 in x.shape for x in tensors):
        raise UsageError("the example needs a tensor, and none may be empty")
    element = next((d for d in map(dtype_of, tensors) if is_float(d)), "f32")
    first = [size for size in next((x.shape for x in tensors if len(x.shape)), ())]
    order = dict.fromkeys([*first[-1:], *first, *(size for x in tensors for size in x.shape)])
    plain = ["n", "rows"] if len(set(first) - {1}) > 1 else ["n"]
    plain += [f"d{i}" for i in range(1, len(order) + 1)]
    prober = Prober(reference, example, element)
    sizes = Sizes(prober, dict(zip((size for size in order if size > 1), plain, strict=False)))
    result_dims = sizes.result_dims()
    names = argument_names(prober.function, len(example), {*plain, "T", "stream", "scratch"})

    inputs, gradients, upstream, outputs = [], [], [], []
    has_marks = any(getattr(x, "requires_grad", False) for x in tensors)
    for name, x in zip(names, example, strict=True):
        if not is_tensor(x):
            inputs.append(f"{name}: {scalar_text(x, sizes)}")
            continue
        dtype = dtype_of(x)
        text = f"{'T' if dtype == element else dtype}[{', '.join(map(sizes.text, x.shape))}]"
        inputs.append(f"{name}: {text}{sizes.domain(x) if dtype[0] in 'iu' else ''}")
        if is_float(dtype) and (not has_marks or x.requires_grad):
            gradients.append(f"grad_{name}: {text}")
    for i, (result, dims) in enumerate(zip(prober.results, result_dims, strict=True)):
        dtype, name = dtype_of(result), "result" + str(i) * (len(result_dims) > 1)
        outputs.append(f"{name}: {'T' if dtype in (element, 'f64') else dtype}[{', '.join(dims)}]")
        upstream += [f"grad_{outputs[-1]}"] * is_float(dtype)
    text = ", ".join(inputs + upstream * is_backward) + " -> "
    text += ", ".join(outputs + gradients * is_backward)
    given = ", ".join(f"{name} = {size}" for name, size in sizes.example().items())
    return text + f"; example {given}" * bool(given), element


def signature_of_file(path: str, function: str, is_backward: bool) -> dict[str, str]:
    """From get_inputs(), as KernelBench writes it; nothing if the file has none."""
    module = load_file(path)
    if not hasattr(module, "get_inputs"):
        return {}
    if not hasattr(module, function):
        raise UsageError(f"it has no {function}")
    example = []
    with contextlib.suppress(Exception), sys.modules["torch"].device("meta"):
        example = module.get_inputs()  # which may be gigabytes
    if not example or not all(x.is_floating_point() for x in example if is_tensor(x)):
        example = module.get_inputs()
    reference = _standalone.construct(getattr(module, function), module)
    signature, dtype = signature_of(reference, example, is_backward)
    return {"signature": signature, "dtype": dtype}
